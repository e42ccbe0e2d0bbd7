"""`compare`: whether it finds planted words and nothing between two seeds, and its time."""

from itertools import islice

import w2vcli
from bench.harness import Bench, print_race, print_table, w2v
from bench.inputs import derived, lines, random_vectors, trained

# Neither these lines nor these words had a part in designing the score.
FIRST_LINE = 150_000
PAIRS = b"church planet", b"film army", b"doctor bridge", b"winter piano", b"coffee soldier"
SWAPS = {a: b for pair in map(bytes.split, PAIRS) for a, b in (pair, pair[::-1])}


def run(bench: Bench) -> None:
    text = bench.corpus("en")
    first = derived(bench, "en-half.txt", lambda: islice(lines(text), FIRST_LINE, None, 2))
    second = derived(
        bench, "en-planted.txt", lambda: map(plant, islice(lines(text), FIRST_LINE + 1, None, 2))
    )
    old = trained(bench, "en-half-1.w2v", first, "--threads", "1")
    others = {
        "Another seed": trained(bench, "en-half-2.w2v", first, "--threads", "1", "--seed", "2"),
        "Other lines, ten words swapped": trained(
            bench, "en-planted.w2v", second, "--threads", "1"
        ),
        "--init on those other lines": trained(
            bench, "en-updated.w2v", second, "--threads", "1", "--init", old
        ),
    }
    rows = []
    for name, new in others.items():
        found = w2vcli.compare(w2vcli.load(bench.work / old), w2vcli.load(bench.work / new))
        summary, changes = found.summary(), found.changes(10)
        planted = sum(change.word.encode() in SWAPS for change in changes)
        measures = summary.cosine, summary.overlap, changes[0].score
        rows.append([name, *(f"{value:.2f}" for value in measures), summary.outliers, planted])
    header = ["", "Cosine", "Overlap", "Top score", "Outliers", "Swapped among the top ten"]
    print_table("Models of four million tokens of English", header, rows)

    large = random_vectors(bench, 1_000_000, 100, ".w2v")
    runs = {
        "compare": w2v("compare", old, "en-planted.w2v"),
        "compare --summary": w2v("compare", old, "en-planted.w2v", "--summary"),
        "compare, a million words": w2v("compare", large, large),
    }
    print_race("Comparing two models", bench.race(runs))


def plant(line: bytes) -> bytes:
    return b" ".join(SWAPS.get(word, word) for word in line.split()) + b"\n"
