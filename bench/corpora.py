"""Counting words: beside GloVe's vocab_count, in awkward corners, and at scale."""

import shlex
from pathlib import Path

from bench.harness import W2V, Bench, Run, print_race, python, w2v
from bench.inputs import decomposed, derived, distinct_words, english_forms, lines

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
    forms = english_forms(bench)
    text, zstd, gzipped = (forms[name] for name in ("plain file", "zstd", "gzip"))
    runs = {name: _vocab(bench, path) for name, path in forms.items()} | {
        "stdin": Run(f"cat {_quoted(text)} | {_quoted(W2V)} vocab - --threads {bench.threads}"),
        "64 threads": w2v("vocab", text, "--threads", 64),
        "only starting the command": _vocab(bench, derived(bench, "a.txt", lambda: [b"a " * 5])),
        "only reading the plain file": python(_READ.format(str(text))),
        "only reading zstd": python(_READ.format(str(zstd))),
        "only reading gzip": python(_READ.format(str(gzipped))),
    }
    print_race("`w2v vocab` on en.txt in other forms", bench.race(runs))

    korean = bench.corpus("ko")
    nfd = derived(bench, "ko-nfd.txt", lambda: map(decomposed, lines(korean)))
    utf16 = derived(
        bench, "ko-utf16.txt", lambda: (x.decode().encode("utf-16-le") for x in lines(korean))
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
        derived(bench, f"distinct-{size}.txt", lambda size=size: distinct_words(size))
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
