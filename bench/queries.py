"""Queries and evaluation, beside gensim."""

import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from bench.harness import W2V, Bench, Run, print_race, print_table, python, w2v
from bench.inputs import random_vectors
from w2vcli import load

_WORDS, _DIM, _QUERIES = 500_000, 300, 2000
_SMALL_WORDS = 1000


def run(bench: Bench) -> None:
    trained = bench.work / "analogies.bin"
    if not trained.exists():
        subprocess.run([W2V, "train", bench.corpus("en"), "-q", "-o", trained], check=True)
    calls = _time_calls(trained)
    _race_queries(bench)

    questions = bench.data / "eval/en/questions-words.txt"
    score = _gensim(trained, f"v.evaluate_word_analogies('{questions}')")
    timings = bench.race({"w2v": w2v("eval", trained, questions), "gensim": score})
    shape = "{:,} x {}".format(*load(trained).vectors.shape)
    print_race(f"Google analogies, {shape}", timings)
    print_table(f"Python calls in a loop, {shape}", ["", "w2v, µs", "gensim, µs", "Ratio"], calls)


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


def _time_calls(path: Path) -> list[list[str]]:
    from gensim.models import KeyedVectors

    ours, theirs = load(path), KeyedVectors.load_word2vec_format(path, binary=True)
    theirs.fill_norms()
    # As often as they occur in text, by Zipf's law.
    rows = len(ours) ** np.random.default_rng(0).random(100_000) - 1
    words = [ours.words[int(row)] for row in rows]
    calls = {
        "model[word]": (words, ours.__getitem__, theirs.__getitem__),
        "similarity": (
            words,
            lambda word: ours.similarity(word, words[0]),
            lambda word: theirs.similarity(word, words[0]),
        ),
        "neighbours": (words[:500], ours.neighbours, theirs.most_similar),
    }
    table = []
    for name, (asked, *functions) in calls.items():
        our, their = (_microseconds(function, asked) for function in functions)
        table.append([name, f"{our:.2f}", f"{their:.2f}", f"{their / our:.1f}x"])
    return table


def _microseconds(function: Callable[[str], object], words: Sequence[str]) -> float:
    started = time.perf_counter()
    for word in words:
        function(word)
    return (time.perf_counter() - started) / len(words) * 1e6
