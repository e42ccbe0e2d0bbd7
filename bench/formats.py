"""Loading and writing vector files, beside gensim."""

from pathlib import Path

import numpy as np

from bench.harness import Bench, Run, print_race, python, w2v
from w2vcli import formats
from w2vcli.model import Model
from w2vcli.vocab import Vocab

_GENSIM = "from gensim.models import KeyedVectors as K; "


def random_vectors(bench: Bench, rows: int, dim: int, suffix: str) -> Path:
    """A file of seeded vectors with Hangul keys, made once."""
    path = bench.work / f"random-{rows}x{dim}{suffix}"
    if not path.exists():
        random = np.random.default_rng(0)
        stems = random.integers(ord("가"), ord("힣"), rows).tolist()
        words = [
            chr(stem) + chr(ord("가") + row // 1000) + chr(ord("가") + row % 1000)
            for row, stem in enumerate(stems)
        ]
        vectors = random.standard_normal((rows, dim), np.float32)
        vectors *= 0.3
        formats.save(Model(Vocab(words), vectors), path)
    return path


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
