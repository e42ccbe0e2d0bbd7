"""Basket against seconds, for our presets and each peer at its own defaults, as `chart.png`."""

from matplotlib.figure import Figure

from bench.glove import stanford
from bench.harness import BASKET, Bench, Run, cells, print_race, w2v
from bench.inputs import first_lines
from bench.training import USUAL, output_of, peers

_LINES = 75_000
"""A quarter of the English corpus, since the peers are slow."""


def run(bench: Bench) -> None:
    corpus, threads = first_lines(bench, _LINES), bench.threads
    runs = {}
    for preset in ("classic", "fast", "best"):
        name = f"w2v {preset}"
        options = "--preset", preset, "--threads", threads
        runs[name] = w2v("train", corpus, *options, "-o", output_of(name))
    runs |= peers(bench, corpus, USUAL)
    files = {name: output_of(name) for name in runs}
    if fasttext := bench.peers.get("fasttext"):
        options = "-input", corpus, "-output", "fasttext", "-thread", threads
        runs["fastText"], files["fastText"] = Run([fasttext, "skipgram", *options]), "fasttext.vec"
    if folder := bench.peers.get("glove"):
        runs["GloVe"], files["GloVe"] = stanford(folder, corpus, threads), "stanford.txt"
    timings = bench.race(runs)
    scores = {name: bench.basket(file) for name, file in files.items()}
    print_race("A quarter of English", timings, BASKET, {k: cells(v) for k, v in scores.items()})
    _draw(bench, {name: (timings[name].seconds, scores[name][-1]) for name in runs})


def _draw(bench: Bench, points: dict[str, tuple[float, float]]) -> None:
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        axes.scatter(*point, s=55, color="tab:blue" if name.startswith("w2v") else "dimgray")
        axes.annotate(name, point, xytext=(0, 8), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel=f"Seconds on {bench.threads} cores", ylabel="Mean of eight sets")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.12)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(bench.work / "chart.png")
