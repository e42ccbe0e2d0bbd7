"""GloVe beside Stanford's four tools. The peer `glove` is the folder that holds them."""

import shlex
from pathlib import Path

from bench.harness import BASKET, Bench, Run, print_race, w2v

_AS_STANFORD = "--dim 100 --window 15 --distance harmonic --x-max 10 --epochs 15"


def run(bench: Bench) -> None:
    corpus = bench.corpus("en")
    train = ["train", corpus, "--model", "glove", "--threads", bench.threads]
    options = {
        "w2v": _AS_STANFORD,
        "w2v, --memory 256M": f"{_AS_STANFORD} --memory 256M",
        "w2v, its defaults": "",
    }
    files = {name: f"glove-{number}.txt" for number, name in enumerate(options)}
    runs = {name: w2v(*train, *options[name].split(), "-o", files[name]) for name in options}
    if "glove" in bench.peers:
        runs["Stanford"] = stanford(bench.peers["glove"], corpus, bench.threads)
        files["Stanford"] = "stanford.txt"
    timings = bench.race(runs)
    for temporary in bench.work.glob("stanford-*"):
        temporary.unlink()
    scores = {name: bench.basket_cells(file) for name, file in files.items()}
    print_race(f"GloVe, English, {_AS_STANFORD}", timings, BASKET, scores)


def stanford(folder: Path, corpus: Path, threads: int) -> Run:
    """The steps of its `demo.sh`, from text to the sum of both matrices."""
    tools, text = shlex.quote(str(folder)), shlex.quote(str(corpus))
    vocab = "-vocab-file stanford-vocab"
    steps = [
        f"vocab_count -min-count 5 < {text} > stanford-vocab",
        f"cooccur -memory 4 {vocab} -window-size 15 < {text} > stanford-pairs",
        "shuffle -memory 4 < stanford-pairs > stanford-shuffled",
        f"glove -input-file stanford-shuffled {vocab} -save-file stanford -threads {threads} "
        "-vector-size 100 -x-max 10 -iter 15",
    ]
    return Run(" && ".join(f"{tools}/{step}" for step in steps))
