"""Queries and evaluation, beside gensim."""

import numpy as np

from bench.harness import W2V, Bench, Run, print_race, python, w2v
from bench.inputs import random_vectors, trained
from w2vcli import load

_WORDS, _DIM, _QUERIES = 500_000, 300, 2000
_SMALL_WORDS, _ALL_WORDS = 1000, 50_000


def run(bench: Bench) -> None:
    vectors = bench.work / trained(bench, "en.bin", bench.corpus("en"))
    _race_queries(bench)

    questions = bench.data / "eval/en/questions-words.txt"
    score = _gensim(vectors, f"v.evaluate_word_analogies('{questions}')")
    timings = bench.race({"w2v": w2v("eval", vectors, questions), "gensim": score})
    shape = "{:,} x {}".format(*load(vectors).vectors.shape)
    print_race(f"Google analogies, {shape}", timings)

    loop = f"""for word in v.index_to_key[:{_ALL_WORDS}]:
        print(v.most_similar(word, topn=20, restrict_vocab={_ALL_WORDS}))"""
    runs = {
        "w2v": w2v("query", vectors, "--all", "-k", 20, "--limit", _ALL_WORDS),
        "gensim": _gensim(vectors, loop),
    }
    print_race(f"The top 20 of each of {_ALL_WORDS:,} words", bench.race(runs))


def _race_queries(bench: Bench) -> None:
    """Exact search does the same work whatever the vectors mean, so they are random."""
    small = random_vectors(bench, _SMALL_WORDS, _DIM, ".bin")
    word = load(small).words[7]
    runs = {"w2v": w2v("query", small, word), "gensim": _gensim(small, f"v.most_similar({word!r})")}
    print_race(f"One query, {_SMALL_WORDS:,} x {_DIM}", bench.race(runs))

    full, binary = (random_vectors(bench, _WORDS, _DIM, suffix) for suffix in (".w2v", ".bin"))
    words = np.random.default_rng(1).choice(load(full).words, _QUERIES, replace=False).tolist()
    runs = {
        "w2v, .w2v": w2v("query", full, words[0]),
        "w2v, binary": w2v("query", binary, words[0]),
        "gensim, binary": _gensim(binary, f"v.most_similar({words[0]!r})"),
    }
    print_race(f"One query, {_WORDS:,} x {_DIM}", bench.race(runs))

    (bench.work / "queries.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    loop = "for line in open('queries.txt'): print(v.most_similar(line.strip()))"
    runs = {
        "w2v, binary": Run(f"exec '{W2V}' query {binary.name} < queries.txt"),
        "gensim, binary": _gensim(binary, loop),
    }
    print_race(f"{_QUERIES:,} queries, {_WORDS:,} x {_DIM}", bench.race(runs))


def _gensim(path: object, code: str) -> Run:
    return python(
        "from gensim.models import KeyedVectors\n"
        f"v = KeyedVectors.load_word2vec_format('{path}', binary=True)\n{code}"
    )
