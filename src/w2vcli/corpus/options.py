"""How a corpus is read."""

import codecs
import math
import os
from dataclasses import dataclass
from pathlib import Path

from w2vcli.errors import UsageError
from w2vcli.files import StrPath, check_encoding
from w2vcli.options import option
from w2vcli.resources import MAX_THREADS, parse_size, usable_cpus, usable_memory

READING = "Reading the corpus"


def _size(size: int | str) -> int:
    return parse_size(size) if isinstance(size, str) else size


def _writable_folder(path: str) -> Path:
    if not (Path(path).is_dir() and os.access(path, os.W_OK)):
        raise UsageError(f"--tmp-dir {path} is not a folder that can be written to")
    return Path(path)


# fmt: off
@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    field: str | None = option(
        None, "The text's column or field in CSV, TSV, Parquet or JSON. A number counts columns "
        "from 1; a dotted path goes through lists.", READING, metavar="NAME")
    plain: bool = option(False, "Read lines of text, whatever the file looks like.", READING)
    encoding: str = option(
        "utf-8", "The text's encoding, such as cp949.", READING, metavar="NAME")
    lowercase: bool = option(False, "Fold text to lower case.", READING)
    skip_invalid: bool = option(
        False, "Drop and count tokens with broken bytes, instead of stopping.", READING)
    memory: int | str | None = option(
        None, "Memory for counts and encoded text, such as 2G; the rest goes to disk.", READING,
        metavar="SIZE", shown="a quarter of the machine's", parse=_size, range=(0, math.inf))
    tmp_dir: StrPath | None = option(
        None, "Where what exceeds --memory goes.", READING, metavar="DIR", parse=_writable_folder)
    threads: int = option(0, "Worker threads.", shown="the usable CPUs", range=(1, MAX_THREADS))
    # fmt: on

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if self.field == "":
            raise UsageError("--field is empty; give a name or a column's number")
        if self.field and self.plain:
            raise UsageError("--field has no use with --plain: a line of text has no fields")
        object.__setattr__(self, "threads", self.threads or usable_cpus())

    @property
    def budget(self) -> int:
        """Bytes for `w2vcli.budget` to divide. The default leaves most to the model."""
        return usable_memory() // 4 if self.memory is None else _size(self.memory)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")
