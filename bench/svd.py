"""What each repair and weighting does for the SVD."""

from dataclasses import replace

from bench.counting import RAW, REPAIRS, compare
from bench.harness import Bench

_PPMI = ["--distance flat", "--smoothing 1", "--shift 5", "--singular-power 1"]


def run(bench: Bench) -> None:
    options = {
        "raw": RAW,
        **{f"raw, {repair}": f"{RAW} {repair}" for repair in REPAIRS},
        "raw, all three": " ".join([RAW, *REPAIRS]),
        "log": "--model svd --weighting log",
        "ppmi": "--model svd",
        **{f"ppmi, {change}": f"--model svd {change}" for change in _PPMI},
    }
    compare(replace(bench, repeats=1), "SVD weightings, English, dim 100", options)
