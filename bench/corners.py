"""Training in awkward corners and at scale. One epoch, so that reading and writing weigh in."""

from bench.harness import W2V, Bench, Run, print_race, python, w2v
from bench.inputs import english_forms, million_words


def run(bench: Bench) -> None:
    options = ["--epochs", "1", "--threads", str(bench.threads), "-o", "corner.bin"]
    forms = english_forms(bench)
    text = forms["plain file"]
    wide = million_words(bench)
    runs = {name: w2v("train", path, *options) for name, path in forms.items()} | {
        "stdin": Run(f"cat {text.name} | '{W2V}' train - {' '.join(options)}"),
        "Python API": python(
            f"import w2vcli; w2vcli.train({text.name!r}, epochs=1, threads={bench.threads})"
        ),
        "Python API, lists of words": python(
            f"import w2vcli; w2vcli.train(map(str.split, open({text.name!r})), "
            f"epochs=1, threads={bench.threads})"
        ),
        "only making those lists": python(f"for line in open({text.name!r}): line.split()"),
        "64 threads": w2v("train", text, *options, "--threads", 64),
        "a million-word vocabulary": w2v("train", wide, *options, "--min-count", 1),
        "--memory 256M": w2v("train", text, *options, "--memory", "256M"),
        "the same, ten times the text": w2v(
            "train", *[text] * 10, *options, "--memory", "256M", "--min-count", 50
        ),
    }
    print_race("`w2v train --epochs 1` on English in other forms", bench.race(runs))
