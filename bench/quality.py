"""The presets' scores, on what they were tuned on and on text and items that they were not."""

import subprocess
from pathlib import Path

import numpy as np

from bench.harness import ANALOGIES, BASKET, PAIRS, W2V, Bench, cells, print_table
from bench.inputs import film_reviews, first_lines, morphemes

KOREAN = {"WS-353": "eval/ko/ws353_korean.csv", "Analogies": "eval/ko/kor_analogy_semantic.txt"}
_OPTIONS = ["--preset fast", "--subwords char", "--preset best"]


def run(bench: Bench) -> None:
    english, rows = bench.corpus("en"), []
    others = {"IMDB": film_reviews(bench), "100,000 tokens": first_lines(bench, 1500)}
    halves = _second_halves(bench)
    for options in _OPTIONS:
        files = [train(bench, english, options, seed) for seed in range(1, 1 + bench.repeats)]
        scores = [
            [*bench.basket(file), _semantic(bench, file), bench.basket(file, halves)[-1]]
            for file in files
        ]
        elsewhere = [bench.basket(train(bench, text, options))[-1] for text in others.values()]
        rows.append([options, *cells([*np.mean(scores, axis=0), *elsewhere])])
    columns = ["", *BASKET, "Google, semantic", "Untuned halves", *others]
    print_table(f"English, mean of {bench.repeats} seeds", columns, rows)

    seeds, korean = range(1, 1 + bench.repeats), morphemes(bench)
    files = [train(bench, korean, "--preset best", seed) for seed in seeds]
    scores = [bench.scores(file, *KOREAN.values()) for file in files]
    row = ["--preset best", *cells(np.mean(scores, axis=0))]
    print_table(f"Korean morphemes, mean of {bench.repeats} seeds", ["", *KOREAN], [row])


def train(bench: Bench, corpus: Path, options: str, seed: int = 1) -> Path:
    file = bench.work / f"{corpus.stem}-{options.split()[-1]}-{seed}.w2v"
    command = [W2V, "train", corpus, *options.split(), "--seed", seed, "--threads", bench.threads]
    subprocess.check_call(list(map(str, [*command, "-q", "-o", file])))
    return file


def _semantic(bench: Bench, vectors: Path) -> float:
    questions = (bench.data / "eval/en" / ANALOGIES["Google"]).read_text()
    semantic = bench.work / "semantic.txt"
    semantic.write_text(questions[: questions.index(": gram")])
    return bench.scores(vectors, semantic, option="--limit=30000")[0]


def _second_halves(bench: Bench) -> Path:
    """Every second item of each set. The defaults were chosen on the others."""
    folder = bench.work / "halves"
    folder.mkdir(exist_ok=True)
    for name in (ANALOGIES | PAIRS).values():
        lines = (bench.data / "eval/en" / name).read_text().splitlines(keepends=True)
        (folder / name).write_text("".join([line for line in lines if line[0] not in ":#"][1::2]))
    return folder
