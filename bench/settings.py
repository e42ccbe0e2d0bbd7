"""Whether skip-gram's lead holds at other settings. One epoch, since the peers are slow."""

from bench.harness import Bench, print_table, w2v
from bench.training import USUAL, arguments, peers

_CASES = {
    "dim 50": ("en", {"dim": 50}),
    "dim 300": ("en", {"dim": 300}),
    "neg 15": ("en", {"neg": 15}),
    "window 10": ("en", {"window": 10}),
    "Korean": ("ko", {}),
}


def run(bench: Bench) -> None:
    rows, names = [], []
    for case, (language, change) in _CASES.items():
        corpus, options = bench.corpus(language), USUAL | {"epochs": 1} | change
        others = peers(bench, corpus, options)
        timings = bench.race({"w2v": w2v(*arguments(bench, corpus, options, "w2v")), **others})
        ours, *theirs = (timing.seconds for timing in timings.values())
        rows.append([case, f"{ours:.2f}", *(f"{time:.1f} ({time / ours:.1f}x)" for time in theirs)])
        names = list(timings)
    print_table("Skip-gram at other settings, one epoch, seconds", ["", *names], rows)
