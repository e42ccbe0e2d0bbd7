"""Keeping arrays for later: in memory up to a budget, and in a temporary file beyond it."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.files import StrPath

Stored: TypeAlias = Callable[[], tuple[NDArray[Any], ...]]
"""Gives back the arrays, which the caller must not change."""

_READ_BYTES = 1 << 30  # One system call moves less than 2 GiB.


class Kept(Protocol):
    """A flat array, in memory or on disk. Slicing it gives the values."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> NDArray[Any]: ...


class SpillStore:
    """Safe to share among threads. The file has no name, so even a killed job leaves nothing.

    It lasts until `close`, or else as long as anything that is kept in it.
    """

    def __init__(self, budget: int, tmp_dir: StrPath | None) -> None:
        self._room = budget
        self._tmp_dir = tmp_dir
        self._file: BinaryIO | None = None
        self._lock = threading.Lock()

    def keep(self, array: NDArray[Any]) -> Kept:
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                return array
            return _OnDisk(self, self._append(array), array.dtype, len(array))

    def put(self, *arrays: NDArray[Any]) -> Stored:
        kept = [self.keep(array) for array in arrays]
        return lambda: tuple(array[:] for array in kept)

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append(self, array: NDArray[Any]) -> int:
        try:
            if not self._file:
                self._file = tempfile.TemporaryFile(buffering=0, dir=self._tmp_dir)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.tell()
            pending = array.view(np.uint8).data
            while pending:
                pending = pending[self._file.write(pending) :]
        except OSError as error:
            raise W2VError(
                f"{self._tmp_dir or tempfile.gettempdir()}: cannot write a temporary file: "
                f"{error.strerror}; choose another --tmp-dir, or raise --memory"
            ) from error
        return offset

    def _read(self, offset: int, array: NDArray[Any]) -> None:
        assert self._file
        raw = array.view(np.uint8).data
        for start in range(0, len(raw), _READ_BYTES):
            os.preadv(self._file.fileno(), [raw[start : start + _READ_BYTES]], offset + start)


@dataclass(frozen=True, slots=True)
class _OnDisk:
    shelf: SpillStore
    offset: int
    dtype: np.dtype[Any]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice, /) -> NDArray[Any]:
        wanted = range(self.length)[span]
        array = np.empty(len(wanted), self.dtype)
        self.shelf._read(self.offset + wanted.start * array.itemsize, array)
        return array
