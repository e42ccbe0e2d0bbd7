"""Python calls in a loop, beside gensim's, on small and large models."""

import time
from collections.abc import Callable, Sequence
from statistics import median

import numpy as np

from bench.harness import Bench, print_table
from bench.inputs import random_vectors, trained
from w2vcli import Model, load

_SECONDS_A_CALL = 0.2
# BLAS's threads spin for a while after a call, and would take a core from the next contender.
_PAUSE_SECONDS = 0.15

Call = Callable[[str], object]


def run(bench: Bench) -> None:
    english = bench.work / trained(bench, "en.bin", bench.corpus("en"))
    models = [load(english, limit=limit) for limit in (1000, 10_000, None)]
    models.append(load(random_vectors(bench, 500_000, 300, ".w2v")))
    columns = list(map(_time_calls, models))
    print_table(
        "Microseconds a call: w2v, and gensim's time as a multiple",
        ["", *("{:,} x {}".format(*model.vectors.shape) for model in models)],
        [[name, *(column[name] for column in columns)] for name in columns[0]],
    )


def _time_calls(ours: Model) -> dict[str, str]:
    from gensim.models import KeyedVectors

    theirs = KeyedVectors(ours.dim)
    theirs.add_vectors(ours.words, ours.vectors)
    theirs.fill_norms()
    # As often as they occur in text, by Zipf's law.
    rows = len(ours) ** np.random.default_rng(0).random(10_000) - 1
    words = [ours.words[int(row)] for row in rows]
    a, b, c = ours.words[100:103]
    text, vector = " ".join(words[:16]), ours[a]
    for word in words[:1000]:  # As with `fill_norms`, what is done only once is not timed.
        ours.embed(word)
    calls: dict[str, tuple[Call, Call]] = {
        "model[word]": (ours.__getitem__, theirs.__getitem__),
        "word in model": (ours.__contains__, theirs.__contains__),
        "similarity": (lambda w: ours.similarity(w, a), lambda w: theirs.similarity(w, a)),
        "odd_one_out": (
            lambda w: ours.odd_one_out([w, a, b, c]),
            lambda w: theirs.doesnt_match([w, a, b, c]),
        ),
        "embed, one sentence": (
            lambda w: ours.embed(f"{w} {text}"),
            lambda w: theirs.get_mean_vector(f"{w} {text}".split(), pre_normalize=False),
        ),
        "neighbours": (ours.neighbours, theirs.most_similar),
        "of a vector": (lambda _: ours.neighbours(vector), lambda _: theirs.most_similar(vector)),
        "of an expression": (
            lambda w: ours.neighbours(f"{w} - {a} + {b}"),
            lambda w: theirs.most_similar([w, b], [a]),
        ),
        "by 3CosMul": (
            lambda w: ours.neighbours(f"{w} - {a} + {b}", method="mul"),
            lambda w: theirs.most_similar_cosmul([w, b], [a]),
        ),
        "k=1000": (lambda w: ours.neighbours(w, 1000), lambda w: theirs.most_similar(w, topn=1000)),
    }
    cells = {}
    for name, functions in calls.items():
        our, their = (_microseconds(function, words) for function in functions)
        cells[name] = f"{our:,.{1 if our < 100 else 0}f} ({their / our:.1f}x)"
    return cells


def _microseconds(function: Call, words: Sequence[str]) -> float:
    """The median over runs of calls, each of which takes a millisecond or more."""
    function(words[0])
    time.sleep(_PAUSE_SECONDS)
    times: list[float] = []
    count, done, end = 1, 0, time.perf_counter() + _SECONDS_A_CALL
    while time.perf_counter() < end or len(times) < 3:
        run = [words[(done + n) % len(words)] for n in range(count)]
        started = time.perf_counter()
        for word in run:
            function(word)
        seconds, done = time.perf_counter() - started, done + count
        if seconds < 1e-3:
            count *= 2
        else:
            times.append(seconds / count * 1e6)
    return median(times)
