"""Making sure, before the work starts, that a job's outputs can be written and harm nothing."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.names import StrPath, input_name, is_standard_stream
from w2vcli.files.replacing import job_lock, partial_file, real_path
from w2vcli.files.writing import descriptor_of, is_stream, naming_failures

_FileId = tuple[int, int]


@contextmanager
def reserve_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> Iterator[None]:
    """`check_outputs`, and then refuse every other job that names one of them, until the end."""
    outputs = list(outputs)
    check_outputs(outputs, inputs)
    with ExitStack() as locks:
        for output in outputs:
            if not is_stream(output):
                with naming_failures(output):
                    locks.enter_context(job_lock(real_path(output)))
        yield


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse outputs that are unwritable, repeated or also inputs. Inputs may be folders."""
    read = _Inputs(inputs)
    seen: set[_FileId | Path] = set()
    for output in outputs:
        with naming_failures(output):
            descriptor = descriptor_of(output)
            place = _check_file(output, read) if descriptor is None else _check_open(descriptor)
        if place is None:
            continue
        if place in seen:
            raise UsageError(f"{output} is named as two outputs; give each its own file")
        seen.add(place)
        if source := read.files.get(place):
            name = "stdout" if is_standard_stream(output) else output
            alias = "" if source == os.fspath(output) else f", as {source}"
            raise UsageError(f"{name} is also an input{alias}; choose another output")


def _check_open(descriptor: int) -> _FileId:
    os.write(descriptor, b"")
    status = os.fstat(descriptor)
    # One terminal or pipe may well serve as both stdout and stderr.
    return _file_id(status) if stat.S_ISREG(status.st_mode) else (-1, descriptor)


def _check_file(output: StrPath, read: "_Inputs") -> _FileId | Path | None:
    """What tells this output from others. None for a device, which any number may share."""
    target = real_path(output)
    if is_stream(output):
        return None if target.is_char_device() else target
    if target.is_dir():
        raise W2VError(f"{output}: cannot write: it is a folder; name a file")
    place = _file_id(target.stat()) if target.exists() else target
    if place in read.files:
        return place
    for parent in filter(Path.exists, target.parents):
        if folder := read.folders.get(_file_id(parent.stat())):
            raise UsageError(
                f"{output} is in the folder {folder}, so it is also an input of the next run; "
                "choose an output outside it"
            )
    if target.exists() and not os.access(target, os.W_OK):
        raise W2VError(f"{output}: cannot write: the file is read-only")
    with partial_file(target):
        return place


class _Inputs:
    """The name of every file and folder that the inputs lead to, through links too."""

    def __init__(self, inputs: Iterable[StrPath]) -> None:
        self.files: dict[_FileId | Path, str] = {}
        self.folders: dict[_FileId, str] = {}
        for path in inputs:
            self._add(path)

    def _add(self, path: StrPath) -> None:
        with suppress(OSError):  # Its reader will report an input that cannot be read.
            status = os.fstat(0) if is_standard_stream(path) else Path(path).stat()
            if stat.S_ISREG(status.st_mode):
                self.files.setdefault(_file_id(status), input_name(path))
            elif stat.S_ISDIR(status.st_mode) and _file_id(status) not in self.folders:
                self.folders[_file_id(status)] = os.fspath(path)
                for entry in Path(path).iterdir():
                    if not entry.name.startswith("."):
                        self._add(entry)


def _file_id(status: os.stat_result) -> _FileId:
    return status.st_dev, status.st_ino
