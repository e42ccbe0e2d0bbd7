"""Which files make up a corpus, and which part of each a process reads."""

import os
import stat
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, TypeAlias

from w2vcli.corpus.sentences import Sentences
from w2vcli.corpus.shards import shard_files
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, check_one_stdin, input_name, is_standard_stream, open_input

Source: TypeAlias = StrPath | Sentences

_DESKTOP_LITTER = {"Thumbs.db", "desktop.ini"}
_COMPRESSION_RATIO = 3  # Typical of text. It only balances shares.


class FilePart(NamedTuple):
    """A file, or the part of it between two fractions of its length."""

    path: StrPath
    start: float = 0.0
    stop: float = 1.0

    @property
    def is_whole(self) -> bool:
        return self.start == 0 and self.stop == 1

    def split(self, parts: int) -> list["FilePart"]:
        step = (self.stop - self.start) / parts
        cuts = [*(self.start + step * part for part in range(parts)), self.stop]
        return [FilePart(self.path, start, stop) for start, stop in pairwise(cuts)]


def list_files(sources: Iterable[Source]) -> list[StrPath]:
    """The files that are really read: a folder gives those under it, by name, hidden ones aside.

    A file that is reached twice, by a link or by overlapping folders, is read once. Only giving
    the same path again repeats it.
    """
    sources = list(sources)
    if not sources:
        raise UsageError("no corpus was given; name files, folders or - for stdin")
    files: list[StrPath] = []
    first_reached_by: dict[object, str] = {}
    for source in sources:
        if not isinstance(source, Sentences):
            name = os.path.normpath(source)
            for identity, path in _files_of(source).items():
                if first_reached_by.setdefault(identity, name) == name:
                    files.append(path)
    check_one_stdin(files)
    for path in files:  # Not hours into the job.
        if not is_standard_stream(path) and not os.access(path, os.R_OK):
            raise W2VError(f"{path}: cannot read: Permission denied")
    return files


def corpus_name(sources: Iterable[Source]) -> str:
    """For messages."""
    if not (files := list_files(sources)):
        return Sentences.name
    return input_name(files[0]) + (f" and {len(files) - 1:,} more" if files[1:] else "")


def is_regular(path: StrPath) -> bool:
    """Whether the file can be read twice, as a pipe cannot."""
    return not is_standard_stream(path) and stat.S_ISREG(_status(path).st_mode)


def take_share(files: list[StrPath], rank: int, ranks: int) -> list[FilePart]:
    """Lay the files end to end, cut them into `ranks` equal stretches, and give one."""
    if ranks == 1:
        return [FilePart(path) for path in files]
    weights = [_weight(path) for path in files]
    start, stop = (sum(weights) * cut // ranks for cut in (rank, rank + 1))
    parts = []
    for path, weight in zip(files, weights, strict=True):
        if max(start, 0) < min(stop, weight):
            parts.append(FilePart(path, max(start, 0) / weight, min(stop, weight) / weight))
        start, stop = start - weight, stop - weight
    return parts


def _weight(path: StrPath) -> int:
    if not is_regular(path):
        raise UsageError(
            f"{input_name(path)}: several processes cannot share a pipe; save the text to files"
        )
    with open_input(path) as stream:
        return _status(path).st_size * (1 if stream.seekable() else _COMPRESSION_RATIO)


def _files_of(source: StrPath) -> dict[object, StrPath]:
    """Each file once, by its device and inode."""
    if is_standard_stream(source):
        return {"-": source}
    is_folder = stat.S_ISDIR(_status(source).st_mode)
    files: dict[object, StrPath] = {}
    for path in _walk(Path(source), set()) if is_folder else [source]:
        status = _status(path)
        # Some network file systems have no inode numbers.
        files.setdefault((status.st_dev, status.st_ino or os.path.realpath(path)), path)
    if not files:
        raise W2VError(f"{source}: the folder holds no files; hidden ones are not read")
    return files


def _walk(folder: Path, enclosing: set[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in enclosing:  # A link back to where we came from.
        return
    if shards := shard_files(folder):  # Whatever lies beside them is no part of the corpus.
        yield from shards
        return
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError as error:
        raise W2VError(f"{folder}: cannot read: {error.strerror}") from error
    for name in names:
        if name.startswith(".") or name in _DESKTOP_LITTER:
            continue
        if stat.S_ISDIR(_status(folder / name).st_mode):
            yield from _walk(folder / name, enclosing | {real})
        else:
            yield folder / name


def _status(path: StrPath) -> os.stat_result:
    try:
        return os.stat(path)  # noqa: PTH116 - Path("") would be the current folder.
    except OSError as error:
        raise W2VError(f"{path}: cannot read: {error.strerror}") from error
