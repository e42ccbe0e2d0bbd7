"""Training beside an earlier `w2v`, the peer `previous`. Each has its own rate and `--matrix`."""

from bench.harness import W2V, Bench, Run, cells, print_table
from bench.inputs import film_reviews, million_words
from bench.korean import SETS

_SAME = "--window 5 --sample 1e-3"


def run(bench: Bench) -> None:
    if "previous" not in bench.peers:
        print("previous: skipped; it needs --peer previous=PATH")
        return
    english, korean, wide = bench.corpus("en"), bench.corpus("ko"), million_words(bench)
    cases = {
        "Skip-gram, 5 epochs": (english, "--epochs 5"),
        "dim 300, 2 epochs": (english, "--dim 300 --epochs 2"),
        "CBOW, 5 epochs": (english, "--model cbow --epochs 5"),
        "Hierarchical softmax, 1 epoch": (english, "--loss hierarchical --epochs 1"),
        "Subwords, 1 epoch": (english, "--subwords char --epochs 1"),
        "IMDB, 10 epochs": (film_reviews(bench), "--epochs 10"),
        "Raw Korean, 3 epochs": (korean, "--epochs 3"),
        "A million words, 1 epoch": (wide, "--epochs 1 --min-count 1"),
    }
    programs, rows = {"now.bin": W2V, "before.bin": bench.peers["previous"]}, []
    for name, (corpus, options) in cases.items():
        arguments = ["train", corpus, *f"{_SAME} {options}".split(), "--threads", bench.threads]
        runs = {file: Run([program, *arguments, "-o", file]) for file, program in programs.items()}
        now, before = (timing.seconds for timing in bench.race(runs).values())
        scores = ["", ""]
        if corpus == korean:
            scores = cells(bench.scores(file, SETS[0])[0] for file in programs)
        elif corpus != wide:
            scores = cells(bench.basket(file)[-1] for file in programs)
        rows.append([name, f"{now:.2f}", f"{before:.2f}", f"{before / now:.2f}x", *scores])
    columns = ["", "Seconds", "Before", "Ratio", "Basket or Korean WS-353", "Before"]
    print_table(f"Beside the earlier w2v, {_SAME}", columns, rows)
