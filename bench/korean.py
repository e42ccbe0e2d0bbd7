"""Korean: subwords beside fastText, on raw text."""

from itertools import islice

from bench.harness import Bench, Run, cells, print_race, w2v
from bench.inputs import derived, lines

SETS = "eval/ko/ws353_korean.csv", "eval/ko/word_analogy_korean.txt"
COLUMNS = ["Korean WS-353", "Analogies"]
_STEP = 10


def run(bench: Bench) -> None:
    """On a tenth of the lines, since fastText is slow."""
    corpus = derived(
        bench, "ko-slice.txt", lambda: islice(lines(bench.corpus("ko")), 0, None, _STEP)
    )
    options = "--epochs", 5, "--threads", bench.threads
    runs, models = {}, {}
    for scheme in ("jamo", "char"):
        name = f"w2v --subwords {scheme}"
        models[name] = f"ko-{scheme}.w2v"
        runs[name] = w2v("train", corpus, "--subwords", scheme, "-o", models[name], *options)
    if fasttext := bench.peers.get("fasttext"):
        flags = f"-dim 100 -epoch 5 -minn 1 -maxn 4 -thread {bench.threads}".split()
        models["fastText"] = "ko-fasttext.bin"
        runs["fastText"] = Run(
            [fasttext, "skipgram", "-input", corpus, "-output", "ko-fasttext", *flags]
        )
    timings = bench.race(runs)
    after = {
        name: [
            f"{(bench.work / model).stat().st_size / 1e6:.0f}",
            *cells(bench.scores(model, *SETS)),
        ]
        for name, model in models.items()
    }
    print_race("Subwords on raw Korean", timings, ["Model MB", *COLUMNS], after)
