"""Every way of making vectors, on one corpus, by time, memory and score."""

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from bench.harness import BASKET, Bench, print_race, w2v

RAW = "--model svd --weighting raw --distance flat --window 5"
REPAIRS = ["--cap 10", "--stop-words stop-words.txt", "--distance linear"]

_METHODS = {
    "Skip-gram": "--model skipgram",
    "CBOW": "--model cbow",
    "GloVe": "--model glove",
    "PPMI SVD": "--model svd",
    "Repaired SVD": " ".join([RAW, *REPAIRS]),
    "Raw SVD": RAW,
}


def run(bench: Bench) -> None:
    compare(bench, "Methods, English, dim 100", _METHODS)


def compare(bench: Bench, title: str, options: dict[str, str]) -> None:
    """Race `w2v train` with each set of options, and score what it wrote."""
    (bench.work / "stop-words.txt").write_text("\n".join(sorted(ENGLISH_STOP_WORDS)))
    train = ["train", bench.corpus("en"), "--threads", bench.threads]
    files = {name: f"method-{number}.bin" for number, name in enumerate(options)}
    runs = {name: w2v(*train, *options[name].split(), "-o", files[name]) for name in options}
    timings = bench.race(runs)
    print_race(title, timings, BASKET, {name: bench.basket_cells(files[name]) for name in options})
