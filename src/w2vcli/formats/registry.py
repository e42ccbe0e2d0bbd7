"""Every vector format. A new one is a module of this package and an entry in `FORMATS`.

A module that is read has `read(source, limit)`, and `recognises(source)` unless its entry has a
`magic`. One that is written has `write(model, *files)`, and may refuse early with
`check_settings(settings)` and `check_words(vocab)`. This file needs no NumPy, so that options can
import it.
"""

import importlib
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from w2vcli.errors import UsageError
from w2vcli.files import StrPath, is_standard_stream, plain_suffix


class Entry(NamedTuple):
    suffixes: tuple[str, ...] = ()
    """Empty if it is only read."""
    magic: bytes | None = None
    """A pattern for the first bytes, which spares other files the import of its module."""
    word_list: str | None = None
    """The suffix of a second file, which holds the words."""
    needs_option: bool = False
    """Whether its suffixes stand for another format, unless `--format` is given."""
    holds_weights: bool = False
    """Whether it keeps the trained matrices and the n-grams, beside the vectors."""
    needs_distinct_keys: bool = False
    """Whether other programs find its rows by key alone, so that none may repeat or be empty."""


# A file is read as the first of these that recognises it.
FORMATS = {
    "w2v": Entry((".w2v",), magic=rb'.{4}\0{4}\{\s*"', holds_weights=True),
    "fasttext": Entry((".bin",), magic=rb"\xba\x16\x4f\x2f", needs_option=True, holds_weights=True),
    "npy": Entry((".npy",), magic=rb"\x93NUMPY", word_list=".words.txt"),
    "text": Entry((".txt", ".vec"), needs_distinct_keys=True),
    "binary": Entry((".bin",), needs_distinct_keys=True),
    "dl4j": Entry(),
    "projector": Entry((".tsv",), word_list=".words.tsv"),
    "table": Entry(),
    "glove": Entry((".txt", ".vec"), needs_option=True, needs_distinct_keys=True),
}
_WRITTEN = tuple(name for name, entry in FORMATS.items() if entry.suffixes)
_SUFFIXES = {
    suffix: name
    for name, entry in FORMATS.items()
    for suffix in entry.suffixes
    if not entry.needs_option
}

if TYPE_CHECKING:
    Format: TypeAlias = str
else:
    Format = Literal[_WRITTEN]


def module_of(format: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{format}")


def format_for(path: StrPath, format: str | None = None) -> Format:
    """`format` if given, or else the one that the suffix stands for. Stdout gets text."""
    if format is not None:
        if format not in _WRITTEN:
            raise UsageError(f"no format is named {format!r}; use {', '.join(_WRITTEN)}")
        return format
    if is_standard_stream(path):
        return "text"
    if found := _SUFFIXES.get(plain_suffix(path)):
        return found
    raise UsageError(
        f"{path}: the name does not tell the format; "
        f"end it in one of {', '.join(_SUFFIXES)}, or give --format"
    )


def formats_for(paths: Sequence[StrPath], format: str | None = None) -> list[Format]:
    """Among several outputs, `format` is not for one whose suffix stands for another kind."""
    if format is None or len(paths) < 2:
        return [format_for(path, format) for path in paths]
    fitting = FORMATS[format_for(paths[0], format)].suffixes
    fits = [suffix in fitting or suffix not in _SUFFIXES for suffix in map(plain_suffix, paths)]
    if not any(fits):
        raise UsageError(f"--format {format} suits none of the outputs' suffixes; leave it out")
    return [
        format_for(path, format if fit else None) for path, fit in zip(paths, fits, strict=True)
    ]


def output_files(path: StrPath, format: str | None = None) -> list[StrPath]:
    """The files that saving to `path` writes: itself, and for some formats a word list."""
    format = format_for(path, format)
    if not (word_list := FORMATS[format].word_list):
        return [path]
    if is_standard_stream(path):
        raise UsageError(f"{format} is two files, so it cannot go to stdout; name a file")
    path = Path(path)
    compression = path.suffix if path.suffix.lower() != plain_suffix(path) else ""
    stem = Path(path.name.removesuffix(compression)).stem
    return [path, path.parent / f"{stem}{word_list}{compression}"]
