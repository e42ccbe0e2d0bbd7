"""Queries and evaluation, beside gensim."""

import subprocess
from pathlib import Path

import numpy as np

from bench.harness import W2V, Bench, Run, print_race, python, w2v
from w2vcli.formats import load, save
from w2vcli.model import Model
from w2vcli.vocab import Vocab

_WORDS, _DIM, _QUERIES = 500_000, 300, 2000
_GENSIM = "from gensim.models import KeyedVectors as K; v = K.load_word2vec_format"


def run(bench: Bench) -> None:
    _write_random_vectors(bench.work / "search.bin", bench.work / "search.w2v")
    gensim = f"{_GENSIM}('search.bin', binary=True)\n"
    timings = bench.race(
        {
            "w2v, .w2v": w2v("query", "search.w2v", "word7"),
            "w2v, binary": w2v("query", "search.bin", "word7"),
            "gensim, binary": python(f"{gensim}print(v.most_similar('word7'))"),
        }
    )
    print_race(f"One query, {_WORDS:,} x {_DIM}", timings)

    rows = np.random.default_rng(1).choice(_WORDS, _QUERIES, replace=False)
    (bench.work / "queries.txt").write_text("".join(f"word{row}\n" for row in rows))
    loop = "for line in open('queries.txt'): print(v.most_similar(line.strip()))"
    timings = bench.race(
        {
            "w2v, binary": Run(f"exec '{W2V}' query search.bin < queries.txt"),
            "gensim, binary": python(gensim + loop),
        }
    )
    print_race(f"{_QUERIES:,} queries, {_WORDS:,} x {_DIM}", timings)

    trained = bench.work / "analogies.bin"
    if not trained.exists():
        subprocess.run([W2V, "train", bench.corpus("en"), "-q", "-o", trained], check=True)
    questions = bench.data / "eval/en/questions-words.txt"
    score = f"{_GENSIM}('{trained}', binary=True); v.evaluate_word_analogies('{questions}')"
    timings = bench.race({"w2v": w2v("eval", trained, questions), "gensim": python(score)})
    model = load(trained)
    print_race(f"Google analogies, {len(model):,} x {model.dim}", timings)


def _write_random_vectors(*paths: Path) -> None:
    if not all(path.exists() for path in paths):
        vectors = np.random.default_rng(0).standard_normal((_WORDS, _DIM), np.float32)
        model = Model(Vocab([f"word{row}" for row in range(_WORDS)]), vectors)
        for path in paths:
            save(model, path)
