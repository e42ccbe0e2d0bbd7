"""Which files make up a corpus, and which part of each a process reads."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, input_name, is_standard_stream, open_input

_DESKTOP_LITTER = {"Thumbs.db", "desktop.ini"}
_COMPRESSION_RATIO = 3  # Typical of text. It only balances shares.


class Shard(NamedTuple):
    """A file, or the part of it between two fractions of its length."""

    path: StrPath
    start: float = 0.0
    stop: float = 1.0

    @property
    def is_whole(self) -> bool:
        return self.start == 0 and self.stop == 1


def list_files(sources: Iterable[StrPath]) -> list[StrPath]:
    """`sources` with each folder replaced by the files under it, by name, hidden ones aside."""
    files: list[StrPath] = []
    for source in sources:
        if is_standard_stream(source) or not stat.S_ISDIR(_status(source).st_mode):
            files.append(source)
        elif found := list(_walk(Path(source), set())):
            files += found
        else:
            raise W2VError(f"{source}: the folder holds no files; hidden ones are not read")
    if not files:
        raise UsageError("no corpus was given; name files, folders or - for stdin")
    if sum(map(is_standard_stream, files)) > 1:
        raise UsageError("stdin can be read only once, and - is given twice")
    for path in files:  # Not hours into the job.
        if not is_standard_stream(path) and not os.access(path, os.R_OK):
            raise W2VError(f"{path}: cannot read: Permission denied")
    return files


def is_regular(path: StrPath) -> bool:
    """Whether the file can be read twice, as a pipe cannot."""
    return not is_standard_stream(path) and stat.S_ISREG(_status(path).st_mode)


def plain_size(path: StrPath) -> int | None:
    """None where the length of the text is unknown until it has been read."""
    if not is_regular(path):
        return None
    with open_input(path) as stream:
        return _status(path).st_size if stream.seekable() else None


def take_share(files: list[StrPath], rank: int, ranks: int) -> list[Shard]:
    """Lay the files end to end, cut them into `ranks` equal stretches, and give one."""
    if ranks == 1:
        return [Shard(path) for path in files]
    weights = [_weight(path) for path in files]
    start, stop = (sum(weights) * cut // ranks for cut in (rank, rank + 1))
    shards = []
    for path, weight in zip(files, weights, strict=True):
        if max(start, 0) < min(stop, weight):
            shards.append(Shard(path, max(start, 0) / weight, min(stop, weight) / weight))
        start, stop = start - weight, stop - weight
    return shards


def _weight(path: StrPath) -> int:
    if not is_regular(path):
        raise UsageError(
            f"{input_name(path)}: several processes cannot share a pipe; save the text to files"
        )
    return plain_size(path) or _status(path).st_size * _COMPRESSION_RATIO


def _walk(folder: Path, enclosing: set[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in enclosing:  # A link back to where we came from.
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
