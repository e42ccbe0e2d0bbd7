"""Reading text out of tables, JSON and wiki dumps, beside the libraries and tools that do so."""

import bz2
import csv
import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from bench.harness import Bench, Run, print_race, python, w2v
from bench.inputs import derived
from w2vcli.files import read_lines

_TABLES = {"short reviews": ("nsmc-train", 40), "long reviews": ("imdb", 5)}
_DUMP_COPIES = 4

_OURS = """
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.records import read_records
for _ in read_records([{!r}], ReadOptions(field="document", threads={})): pass
"""
_CSV = "import csv\nfor _ in csv.reader(open({!r}, newline='', encoding='utf-8'), %r): pass"
_PEERS = {
    ".csv": ("csv", _CSV % "excel"),
    ".tsv": ("csv", _CSV % "excel-tab"),
    ".jsonl": ("json", "import json\nfor line in open({!r}, encoding='utf-8'): json.loads(line)"),
    ".parquet": ("pyarrow", "import pyarrow.parquet as pq\npq.ParquetFile({!r}).read()"),
}
_GENSIM = """
from gensim.corpora import WikiCorpus
for _ in WikiCorpus({!r}, processes={}, dictionary={{}}).get_texts(): pass
"""


def run(bench: Bench) -> None:
    columns(bench)
    dump(bench)


def columns(bench: Bench) -> None:
    for title, (name, copies) in _TABLES.items():
        for suffix, (library, code) in _PEERS.items():
            path = _table(bench, name, copies, suffix)
            runs = {
                f"`{library}` reads the file": python(code.format(str(path))),
                "w2v reads the column": python(_OURS.format(str(path), bench.threads)),
            }
            size = path.stat().st_size / 1e6
            print_race(f"A column of {title}, {suffix}, {size:.0f} MB", bench.race(runs))


def dump(bench: Bench) -> None:
    text = bz2.decompress((bench.data / "dumps/enwiki-sample.xml.bz2").read_bytes())
    first, last = text.index(b"<page>"), text.rindex(b"</page>") + len(b"</page>\n")
    pieces = [text[:first], *[text[first:last]] * _DUMP_COPIES, text[last:]]
    path = derived(bench, "dump.xml.bz2", lambda: pieces)
    runs = {"w2v tokenize": w2v("tokenize", path, "--threads", bench.threads)}
    if find_spec("wikiextractor"):
        options = ["-o", "-", "-q", "--no-templates", "--processes", bench.threads]
        runs["wikiextractor"] = Run(
            [sys.executable, "-m", "wikiextractor.WikiExtractor", path, *options]
        )
    if find_spec("gensim"):
        runs["gensim WikiCorpus"] = python(_GENSIM.format(str(path), bench.threads))
    runs["only unpacking it"] = python(f"import bz2\nbz2.open({str(path)!r}).read()")
    print_race(f"A dump of {sum(map(len, pieces)) / 1e6:.0f} MB of XML, in bzip2", bench.race(runs))


def _table(bench: Bench, name: str, copies: int, suffix: str) -> Path:
    path = bench.work / f"{name}{suffix}"
    if path.exists():
        return path
    lines = read_lines(bench.data / f"labelled/{name}.tsv.zst")
    header, *rows = (line.rstrip("\n").split("\t") for line in lines)
    if suffix == ".jsonl":
        return derived(bench, path.name, lambda: _json_lines(header, rows * copies))
    if suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        cells = dict(zip(header, map(list, zip(*rows * copies, strict=True)), strict=True))
        pq.write_table(pa.table(cells), path, use_dictionary=False)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            dialect = "excel" if suffix == ".csv" else "excel-tab"
            csv.writer(file, dialect, lineterminator="\n").writerows([header, *rows * copies])
    return path


def _json_lines(header: list[str], rows: list[list[str]]) -> Iterator[bytes]:
    for row in rows:
        yield json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False).encode() + b"\n"
