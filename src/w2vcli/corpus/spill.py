"""Keeping arrays for later: in memory up to a budget, and in a temporary file beyond it."""

import errno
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

_MOST_BYTES = 1 << 30  # Some systems refuse 2 GiB in one call.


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
        self._size = 0
        self._lock = threading.Lock()

    def keep(self, array: NDArray[Any]) -> Kept:
        with self._lock:
            if array.nbytes <= self._room:
                self._room -= array.nbytes
                return array
            offset, self._size = self._size, self._size + array.nbytes
        self._write(offset, array)
        return _OnDisk(self, offset, array.dtype, len(array))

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

    def _write(self, offset: int, array: NDArray[Any]) -> None:
        try:
            with self._lock:
                if not self._file:
                    self._file = tempfile.TemporaryFile(buffering=0, dir=self._tmp_dir)  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
            self._move(os.pwritev, offset, array)
        except OSError as error:
            raise self._error("write", error) from error

    def _read(self, offset: int, array: NDArray[Any]) -> None:
        try:
            self._move(os.preadv, offset, array)
        except OSError as error:
            raise self._error("read back", error) from error

    def _move(self, call: Callable[..., int], offset: int, array: NDArray[Any]) -> None:
        """A system call may move only a part. Ids left unread would send kernels out of bounds."""
        assert self._file
        pending = array.view(np.uint8).data
        while pending:
            if not (moved := call(self._file.fileno(), [pending[:_MOST_BYTES]], offset)):
                raise OSError(errno.EIO, "it is cut short")
            pending, offset = pending[moved:], offset + moved

    def _error(self, action: str, error: OSError) -> W2VError:
        return W2VError(
            f"{self._tmp_dir or tempfile.gettempdir()}: cannot {action} a temporary file: "
            f"{error.strerror}; choose another --tmp-dir, or raise --memory"
        )


@dataclass(frozen=True, slots=True)
class _OnDisk:
    store: SpillStore
    offset: int
    dtype: np.dtype[Any]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice, /) -> NDArray[Any]:
        wanted = range(self.length)[span]
        array = np.empty(len(wanted), self.dtype)
        self.store._read(self.offset + wanted.start * array.itemsize, array)
        return array
