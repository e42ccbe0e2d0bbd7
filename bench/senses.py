"""Sense training beside plain training, and both on similarity in context."""

from bench.harness import Bench, print_race, w2v

_SENSES = {"one vector a word": 1, "--senses 3": 3}


def run(bench: Bench) -> None:
    train = ["train", bench.corpus("en"), "--threads", bench.threads, "-q"]
    runs = {name: w2v(*train, "--senses", k, "-o", f"senses{k}.bin") for name, k in _SENSES.items()}
    timings = bench.race(runs)
    sets = "eval/en/scws-ratings.txt", "eval/en/men3000.txt"
    cells = {
        name: [f"{score:.3f}" for score in bench.scores(f"senses{k}.bin", *sets)]
        for name, k in _SENSES.items()
    }
    print_race("Word senses, skip-gram on en-wiki", timings, ["SCWS", "MEN"], cells)
