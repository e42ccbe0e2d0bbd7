"""The defaults beside classic word2vec's settings, on Korean and on a small corpus."""

from itertools import islice

from bench.harness import Bench, print_race, w2v
from bench.inputs import derived, lines
from bench.korean import COLUMNS, quality

_OPTIONS = {"defaults": "", "classic": "--epochs 5 --lr 0.025 --sample 1e-3 --matrix input"}


def run(bench: Bench) -> None:
    small = derived(bench, "en-3000-lines.txt", lambda: islice(lines(bench.corpus("en")), 3000))
    for title, corpus, columns, score in [
        ("Raw Korean", bench.corpus("ko"), COLUMNS, lambda file: quality(bench, file)),
        ("3,000 lines of English", small, ["Analogies", "MEN"], bench.english_quality),
    ]:
        runs = {
            name: w2v(
                "train", corpus, "--threads", bench.threads, *flags.split(), "-o", f"{name}.bin"
            )
            for name, flags in _OPTIONS.items()
        }
        timings = bench.race(runs)
        print_race(title, timings, columns, {name: score(f"{name}.bin") for name in runs})
