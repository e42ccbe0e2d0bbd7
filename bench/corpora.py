"""Counting words: beside GloVe's vocab_count, in awkward corners, and at scale."""

import gzip
import shlex
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from bench.harness import W2V, Bench, Run, print_race, python, w2v
from w2vcli.files import open_output

_SHARDS = 1000
_COPIES = 10
_DISTINCT_WORDS = 20_000_000
_MEMORY = "256M"

_READ = """
from w2vcli.files import open_input
with open_input({!r}) as file:
    while file.read(1 << 19): pass
"""
_ENCODE = """
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.scan import scan_corpus
from w2vcli.resources import parse_size
with scan_corpus({!r}, ReadOptions(memory=parse_size({!r}), threads={})) as scan:
    scan.encode(scan.vocab(5))
"""


def run(bench: Bench) -> None:
    _beside_the_peer(bench)
    _corners(bench)
    _scale(bench)


def _beside_the_peer(bench: Bench) -> None:
    for language in ("en", "ko"):
        text = bench.corpus(language)
        runs = {"w2v vocab": _vocab(bench, text)}
        if "glove" in bench.peers:
            program = _quoted(bench.peers["glove"] / "vocab_count")
            runs["GloVe vocab_count"] = Run(f"{program} -min-count 5 -verbose 0 < {_quoted(text)}")
        print_race(f"Counting the words of {text.name}", bench.race(runs))


def _corners(bench: Bench) -> None:
    text = bench.corpus("en")
    zstd = _derived(bench, "en.txt.zst", lambda: _lines(text))
    gzipped = _derived(bench, "en.txt.gz", lambda: _lines(text))
    short = _derived(bench, "en-short-lines.txt", lambda: _in_threes(_lines(text)))
    endless = _derived(bench, "en-one-line.txt", lambda: (x[:-1] + b" " for x in _lines(text)))
    runs = {
        "plain file": _vocab(bench, text),
        "stdin": Run(f"cat {_quoted(text)} | {_quoted(W2V)} vocab - --threads {bench.threads}"),
        "zstd": _vocab(bench, zstd),
        "gzip": _vocab(bench, gzipped),
        f"{_SHARDS:,} gzip shards": _vocab(bench, _small_shards(bench, text)),
        "three-word lines": _vocab(bench, short),
        "one endless line": _vocab(bench, endless),
        "64 threads": w2v("vocab", text, "--threads", 64),
        "only starting the command": _vocab(bench, _derived(bench, "a.txt", lambda: [b"a " * 5])),
        "only reading the plain file": python(_READ.format(str(text))),
        "only reading zstd": python(_READ.format(str(zstd))),
        "only reading gzip": python(_READ.format(str(gzipped))),
    }
    print_race("`w2v vocab` on en.txt in other forms", bench.race(runs))

    korean = bench.corpus("ko")
    nfd = _derived(bench, "ko-nfd.txt", lambda: map(_decomposed, _lines(korean)))
    utf16 = _derived(
        bench, "ko-utf16.txt", lambda: (x.decode().encode("utf-16-le") for x in _lines(korean))
    )
    runs = {
        "plain file": _vocab(bench, korean),
        "decomposed (NFD)": _vocab(bench, nfd),
        "UTF-16": _vocab(bench, utf16, "--encoding", "utf-16-le"),
        "--lowercase": _vocab(bench, korean, "--lowercase"),
    }
    print_race("`w2v vocab` on ko.txt in other forms", bench.race(runs))


def _scale(bench: Bench) -> None:
    text = bench.corpus("en")
    tenth, distinct = (
        _derived(bench, f"distinct-{size}.txt", lambda size=size: _distinct_words(size))
        for size in (_DISTINCT_WORDS // 10, _DISTINCT_WORDS)
    )

    def encode(*sources: Path) -> Run:
        return python(_ENCODE.format(list(map(str, sources)), _MEMORY, bench.threads))

    def list_all(source: Path) -> Run:
        return _vocab(bench, source, "--min-count", 1, "--memory", _MEMORY)

    runs = {
        "count and encode en.txt": encode(text),
        f"count and encode {_COPIES} times en.txt": encode(*[text] * _COPIES),
        f"list {_DISTINCT_WORDS // 10:,} distinct words": list_all(tenth),
        f"list {_DISTINCT_WORDS:,} distinct words": list_all(distinct),
    }
    print_race(f"Large corpora under --memory {_MEMORY}", bench.race(runs))


def _vocab(bench: Bench, *args: object) -> Run:
    return w2v("vocab", *args, "--threads", bench.threads)


def _quoted(path: Path) -> str:
    return shlex.quote(str(path))


def _derived(bench: Bench, name: str, make: Callable[[], Iterable[bytes]]) -> Path:
    path = bench.work / name
    if not path.exists():
        with open_output(path) as file:
            for piece in make():
                file.write(piece)
    return path


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from file


def _in_threes(lines: Iterable[bytes]) -> Iterator[bytes]:
    for words in map(bytes.split, lines):
        yield b"".join(b" ".join(words[at : at + 3]) + b"\n" for at in range(0, len(words), 3))


def _decomposed(line: bytes) -> bytes:
    return unicodedata.normalize("NFD", line.decode()).encode()


def _distinct_words(size: int) -> Iterator[bytes]:
    for first in range(0, size, 1000):
        # An odd multiplier shuffles the numbers without merging any.
        yield b" ".join(b"w%x" % (n * 2654435761 % 2**32) for n in range(first, first + 1000))
        yield b"\n"


def _small_shards(bench: Bench, text: Path) -> Path:
    folder = bench.work / "en-shards"
    if not (folder / f"{_SHARDS - 1}.gz").exists():
        folder.mkdir(exist_ok=True)
        length = sum(1 for _ in _lines(text)) // _SHARDS + 1
        lines = _lines(text)
        for number in range(_SHARDS):
            (folder / f"{number}.gz").write_bytes(gzip.compress(b"".join(islice(lines, length)), 6))
    return folder
