"""The second file of a format that keeps its matrix and its words apart."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from w2vcli.files import StrPath, is_standard_stream, open_input
from w2vcli.formats.registry import output_files
from w2vcli.formats.source import Source


def find(source: Source, format: str, other_names: Sequence[str] = ()) -> Path:
    """The word list beside the matrix."""
    remedy = "give a file that has both"
    if not is_standard_stream(source.path):
        usual = Path(output_files(source.path, format)[1])
        for path in [usual, *map(usual.with_name, other_names)]:
            if path.is_file():
                return path
        remedy = f"list them in {usual.name}, a word a line, or {remedy}"
    kind = "NumPy matrix" if format == "npy" else "matrix of numbers"
    raise source.error(f"this is a {kind}, and there are no words; {remedy}")


def read_lines(path: StrPath) -> list[str]:
    """A key a line. Bytes that are not UTF-8 are kept, as they are in any vector file."""
    with open_input(path) as file:
        text = file.read().decode("utf-8-sig", "surrogateescape")
    # Keys may hold what str.splitlines takes for a line end.
    lines = re.split("\r\n|\r|\n", text)
    return lines if lines[-1] else lines[:-1]


def check_length(source: Source, path: Path, words: int, rows: int) -> None:
    if words != rows:
        raise source.error(f"it has {rows:,} rows, but {path} has {words:,} words for them")


def write_lines(file: BinaryIO, lines: Iterable[str]) -> None:
    file.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))
