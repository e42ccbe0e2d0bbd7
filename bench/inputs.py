"""Inputs that the topics make from the corpora, or from a seed. Each is made once."""

import gzip
import subprocess
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from bench.harness import W2V, Bench
from w2vcli import Model, save
from w2vcli.files import open_output
from w2vcli.vocab import Vocab

SHARDS = 1000


def random_vectors(bench: Bench, rows: int, dim: int, suffix: str) -> Path:
    """A file of seeded vectors with Hangul keys."""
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
        save(Model(Vocab(words), vectors), path)
    return path


def english_forms(bench: Bench) -> dict[str, Path]:
    """The English corpus, in each awkward form."""
    text = bench.corpus("en")
    return {
        "plain file": text,
        "zstd": derived(bench, "en.txt.zst", lambda: lines(text)),
        "gzip": derived(bench, "en.txt.gz", lambda: lines(text)),
        f"{SHARDS:,} gzip shards": small_shards(bench, text),
        "three-word lines": derived(bench, "en-short-lines.txt", lambda: in_threes(lines(text))),
        "one endless line": derived(
            bench, "en-one-line.txt", lambda: (line[:-1] + b" " for line in lines(text))
        ),
    }


def derived(bench: Bench, name: str, make: Callable[[], Iterable[bytes]]) -> Path:
    path = bench.work / name
    if not path.exists():
        with open_output(path) as file:
            for piece in make():
                file.write(piece)
    return path


def trained(bench: Bench, name: str, corpus: Path, *options: str) -> str:
    if not (bench.work / name).exists():
        subprocess.run([W2V, "train", corpus, "-q", "-o", bench.work / name, *options], check=True)
    return name


def lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def in_threes(text: Iterable[bytes]) -> Iterator[bytes]:
    for words in map(bytes.split, text):
        yield b"".join(b" ".join(words[at : at + 3]) + b"\n" for at in range(0, len(words), 3))


def decomposed(line: bytes) -> bytes:
    return unicodedata.normalize("NFD", line.decode()).encode()


def distinct_words(size: int) -> Iterator[bytes]:
    for first in range(0, size, 1000):
        # An odd multiplier shuffles the numbers without merging any.
        yield b" ".join(b"w%x" % (n * 2654435761 % 2**32) for n in range(first, first + 1000))
        yield b"\n"


def small_shards(bench: Bench, text: Path) -> Path:
    folder = bench.work / "en-shards"
    if not (folder / f"{SHARDS - 1}.gz").exists():
        folder.mkdir(exist_ok=True)
        length = sum(1 for _ in lines(text)) // SHARDS + 1
        rest = lines(text)
        for number in range(SHARDS):
            (folder / f"{number}.gz").write_bytes(gzip.compress(b"".join(islice(rest, length)), 6))
    return folder


def first_lines(bench: Bench, count: int) -> Path:
    """Of the English corpus, at about 60 tokens each."""
    return derived(bench, f"en-{count}-lines.txt", lambda: islice(lines(bench.corpus("en")), count))


def million_words(bench: Bench) -> Path:
    """Each word once, among others drawn by Zipf's law."""

    def make() -> Iterator[bytes]:
        rng, size = np.random.default_rng(0), 1_000_000
        words = (size ** rng.random(17 * size)).astype(int) - 1
        words[:size] = np.arange(size)
        for line in rng.permutation(words).reshape(-1, 50).tolist():
            yield (" ".join(map("w{}".format, line)) + "\n").encode()

    return derived(bench, "million-words.txt", make)


def film_reviews(bench: Bench) -> Path:
    """IMDB's, as lower-case words."""

    def make() -> Iterator[bytes]:
        source = ["tokenize", bench.data / "labelled/imdb.tsv.zst", "--field", "document"]
        words = subprocess.check_output([W2V, *source, "--tokenizer", "words", "--lowercase", "-q"])
        yield words.replace(b" br br ", b" ")

    return derived(bench, "imdb-words.txt", make)


def morphemes(bench: Bench) -> Path:
    """The Korean corpus through MeCab."""
    folder = bench.work / "ko-mecab"
    if not folder.exists():
        source = ["tokenize", bench.corpus("ko"), "--tokenizer", "mecab"]
        subprocess.check_call([W2V, *source, "-o", folder, "-q"])
    return folder
