"""Loading and writing vector files, beside gensim."""

from pathlib import Path

from bench.harness import Bench, Run, print_race, python, w2v
from bench.inputs import random_vectors

_GENSIM = "from gensim.models import KeyedVectors as K; "


def run(bench: Bench) -> None:
    text, binary = (random_vectors(bench, 270_000, 100, suffix) for suffix in (".txt", ".bin"))
    loads = {
        "w2v": _load(text),
        "gensim": python(f"{_GENSIM}K.load_word2vec_format({str(text)!r})"),
    }
    print_race("Load 270,000 x 100 text", bench.race(loads))

    read = f"{_GENSIM}K.load_word2vec_format({str(binary)!r}, binary=True)"
    writes = {
        "w2v export": w2v("export", binary, "-o", "exported.txt"),
        "gensim": python(f"{read}.save_word2vec_format('exported-gensim.txt')"),
    }
    print_race("Write 270,000 x 100 text, from a binary file", bench.race(writes))


def _load(path: Path) -> Run:
    return python(f"from w2vcli.formats import load; load({str(path)!r})")
