"""How files are named in calls and in messages."""

import os
from typing import TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]


def is_standard_stream(path: StrPath) -> bool:
    return os.fspath(path) == "-"


def input_name(path: StrPath) -> str:
    return "stdin" if is_standard_stream(path) else os.fspath(path)
