"""How files and encodings are named in calls and in messages."""

import os
from collections.abc import Iterable
from typing import TypeAlias

from w2vcli.errors import UsageError

StrPath: TypeAlias = str | os.PathLike[str]


def is_standard_stream(path: StrPath) -> bool:
    return os.fspath(path) == "-"


def check_one_stdin(inputs: Iterable[StrPath | None]) -> None:
    if sum(path is not None and is_standard_stream(path) for path in inputs) > 1:
        raise UsageError("stdin can be read only once; name a file for the other input")


def check_encoding(name: str) -> None:
    try:
        "a".encode(name)  # Unlike a lookup, this refuses codecs such as base64.
    except (LookupError, ValueError):
        raise UsageError(
            f"--encoding {name!r} is unknown; try utf-8, cp949, utf-16 or latin-1"
        ) from None


def input_name(path: StrPath) -> str:
    return "stdin" if is_standard_stream(path) else os.fspath(path)
