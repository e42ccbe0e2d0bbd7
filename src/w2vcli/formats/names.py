"""The formats' names, suffixes and files. Needs no NumPy, so that options can import it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias, cast, get_args

from w2vcli.errors import UsageError
from w2vcli.files import StrPath, is_standard_stream, plain_suffix

Format: TypeAlias = Literal["binary", "text", "glove", "fasttext", "w2v", "npy", "projector"]

_SUFFIXES: dict[str, Format] = {
    ".bin": "binary",
    ".txt": "text",
    ".vec": "text",
    ".w2v": "w2v",
    ".npy": "npy",
    ".tsv": "projector",
}
_SHARES_SUFFIX_WITH = {"fasttext": "binary", "glove": "text"}
_WORD_LISTS = {"npy": ".words.txt", "projector": ".words.tsv"}


def format_for(path: StrPath, format: str | None = None) -> Format:
    """`format` if given, or else the one that the suffix stands for. Stdout gets text."""
    if format is not None:
        if format not in get_args(Format):
            raise UsageError(f"no format is named {format!r}; use {', '.join(get_args(Format))}")
        return cast(Format, format)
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
    fitting = (None, format, _SHARES_SUFFIX_WITH.get(format))
    fits = [_SUFFIXES.get(plain_suffix(path)) in fitting for path in paths]
    if not any(fits):
        raise UsageError(f"--format {format} suits none of the outputs' suffixes; leave it out")
    return [
        format_for(path, format if fit else None) for path, fit in zip(paths, fits, strict=True)
    ]


def output_files(path: StrPath, format: str | None = None) -> list[StrPath]:
    """The files that saving to `path` writes: itself, and for some formats a word list."""
    format = format_for(path, format)
    if format not in _WORD_LISTS:
        return [path]
    if is_standard_stream(path):
        raise UsageError(f"{format} is two files, so it cannot go to stdout; name a file")
    path = Path(path)
    compression = path.suffix if path.suffix.lower() != plain_suffix(path) else ""
    stem = Path(path.name.removesuffix(compression)).stem
    return [path, path.parent / f"{stem}{_WORD_LISTS[format]}{compression}"]
