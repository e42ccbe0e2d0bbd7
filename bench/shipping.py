"""`export` and `plot`: what small models lose, and the time of each on small and large inputs."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

import w2vcli
from bench.harness import Bench, print_race, print_table, w2v
from bench.inputs import derived, random_vectors, trained

SIZES = {"10 MB": 10_000_000, "5 MB": 5_000_000}


def run(bench: Bench) -> None:
    if find_spec("mecab_ko"):
        small_models(bench)
    exports(bench)


def small_models(bench: Bench) -> None:
    options = "--tokenizer", "mecab", "--subwords", "jamo", "--epochs", "5"
    files = {"Whole": trained(bench, "ko-mecab-jamo.w2v", bench.corpus("ko"), *options)}
    files |= {name: f"ko-{size}.w2v" for name, size in SIZES.items()}
    runs = {
        name: w2v("export", files["Whole"], "-o", files[name], "--max-size", size)
        for name, size in SIZES.items()
    }
    print_race("export --max-size", bench.race(runs))

    whole, rows = w2vcli.load(bench.work / files["Whole"]), []
    text = (bench.data / "sentences/korsts-test.tsv").read_text("utf-8")
    tokens = set(whole.with_tokenizer("mecab").tokenize(text))
    unseen = sorted(token for token in tokens if token not in whole)
    for name, file in files.items():
        model = w2vcli.load(bench.work / file)
        sets = "eval/ko/ws353_korean.csv", "sentences/korsts-test.tsv"
        scores = [f"{score:.3f}" for score in bench.scores(file, *sets)]
        made = model.compose(unseen)
        cosine = np.mean(list(map(whole.similarity, made, whole.compose(unseen))))
        overlap = w2vcli.compare(whole, model).summary().overlap
        size = (bench.work / file).stat().st_size / 1e6
        cells = f"{size:.1f}", f"{len(model):,}", *scores, f"{overlap:.2f}"
        rows.append([name, *cells, f"{made.any(axis=1).mean():.0%}", f"{cosine:.2f}"])
    header = ["MB", "Words", "WS-353", "KorSTS", "Overlap", "Unseen with a vector", "Their cosine"]
    print_table("Small Korean models", ["", *header], rows)
    queries = {name: w2v("query", file, "학교", "김치찌개집") for name, file in files.items()}
    print_race("Querying a known and an unseen word", bench.race(queries))


def exports(bench: Bench) -> None:
    for rows in (10_000, 1_000_000):
        source = random_vectors(bench, rows, 100, ".w2v")
        words = w2vcli.load(source).words
        runs = {
            "export to .npy": w2v("export", source, "-o", "out.npy"),
            "--words, a tenth": w2v(
                "export", source, "-o", "out.npy", "--words", listed(bench, words)
            ),
            "--dim 50": w2v("export", source, "-o", "out.npy", "--dim", 50),
            "--classes 100": w2v("export", source, "-o", "classes.txt", "--classes", 100),
            "--max-size, 50 bytes a word": w2v(
                "export", source, "-o", "out.w2v", "--max-size", 50 * rows
            ),
        }
        if find_spec("matplotlib"):
            runs["plot, 44 labels"] = w2v("plot", source, *words[:4], "-o", "out.png")
            runs["plot, 1,100 labels"] = w2v("plot", source, *words[:100], "-o", "out.png")
        print_race(f"{rows:,} words of 100 dimensions", bench.race(runs))


def listed(bench: Bench, words: list[str]) -> Path:
    return derived(bench, f"tenth-{len(words)}.txt", lambda: ["\n".join(words[::10]).encode()])
