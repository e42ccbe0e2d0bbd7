"""Time and quality by the number of threads.

The peer `interleave` is a program that runs a command with its threads taking turns every few
microseconds. It shows what many cores would do to the vectors, but nothing of the time.
"""

import subprocess
from statistics import mean

from bench.harness import BASKET, W2V, Bench, cells, print_race, print_table, w2v
from bench.inputs import first_lines, morphemes

_THREADS = [1, 2, 4, 8, 16, 32, 64, 128]
_METHODS = [
    "--model cbow --epochs 2",
    "--model cbow --combine sum --epochs 2",
    "--loss hierarchical --epochs 1",
    "--subwords char --epochs 1",
    "--preset best --epochs 1",
    "--model glove --epochs 2",
]
_KOREAN = ["ws353_korean.csv", "kor_ws353.csv", "kor_analogy_semantic.txt"]


def run(bench: Bench) -> None:
    english = bench.corpus("en")
    long_run = [*[english] * 4, "--min-count", 20, "--epochs", 1]
    counts = sorted({*(count for count in _THREADS if count < bench.threads), bench.threads})
    runs = {
        str(count): w2v("train", *long_run, "--threads", count, "-o", f"threads-{count}.bin")
        for count in reversed(counts)
    }
    timings = bench.race(runs)
    scores = {name: bench.basket_cells(f"threads-{name}.bin") for name in runs}
    print_race("Skip-gram on real cores, four times English, one epoch", timings, BASKET, scores)
    if "interleave" not in bench.peers:
        return

    def row(name: str, arguments: list[object], counts: list[int]) -> list[str]:
        return [name, *cells(_interleaved(bench, arguments, count) for count in counts)]

    print_table("Interleaved", ["", *map(str, _THREADS)], [row("Skip-gram", long_run, _THREADS)])
    cases: dict[str, list[object]] = {method: [english, *method.split()] for method in _METHODS}
    cases["A million tokens"] = [first_lines(bench, 20_000)]
    cases["Korean morphemes"] = [morphemes(bench), "--epochs", 1]
    rows = (row(name, arguments, [1, 16, 128]) for name, arguments in cases.items())
    print_table("Interleaved", ["", "1", "16", "128"], rows)


def _interleaved(bench: Bench, arguments: list[object], threads: int) -> float:
    file = bench.work / "interleaved.bin"
    command = [bench.peers["interleave"], W2V, "train", *arguments, "--threads", threads]
    subprocess.check_call(list(map(str, [*command, "-q", "-o", file])))
    if arguments[0] == morphemes(bench):
        return mean(bench.scores(file, *(f"eval/ko/{name}" for name in _KOREAN)))
    return bench.basket(file)[-1]
