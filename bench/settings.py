"""Whether skip-gram's lead holds at other settings. One epoch, since the peers are slow."""

from bench.harness import Bench, w2v
from bench.training import USUAL, arguments, peers, race

_CHANGES = {"dim": (50, 300), "neg": (15,), "window": (10,)}


def run(bench: Bench) -> None:
    corpus = bench.corpus("en")
    for option, values in _CHANGES.items():
        for value in values:
            options = USUAL | {"epochs": 1, option: value}
            runs = {"w2v": w2v(*arguments(bench, corpus, options, "w2v"))}
            race(bench, f"One epoch, {option} {value}", runs | peers(bench, corpus, options))
