"""A matrix in a temporary file, for rows whose number is unknown until the last is made."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, Self, cast

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.files import StrPath
from w2vcli.files.writing import naming_failures
from w2vcli.model import Floats


@contextmanager
def spooled_matrix(dim: int, folder: StrPath | None) -> Iterator["SpooledMatrix"]:
    name = f"a temporary file in {folder or tempfile.gettempdir()}"
    with naming_failures(name):
        file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
    with file:
        yield SpooledMatrix(file, name, dim)


class SpooledMatrix:
    """As much of an array as the writers use. A memory map would count as the process's memory."""

    ndim, dtype, itemsize = 2, np.dtype(np.float32), 4

    def __init__(self, file: BinaryIO, name: str, dim: int) -> None:
        self.shape = 0, dim
        self._file, self._name = file, name

    def append(self, rows: Floats) -> None:
        left = np.ascontiguousarray(rows, np.float32).ravel().view(np.uint8).data
        with naming_failures(self._name):
            while left:
                left = left[self._file.write(left) :]
        self.shape = len(self) + len(rows), self.shape[1]

    def as_floats(self) -> Floats:
        return cast(Floats, self)

    def astype(self, dtype: Any, copy: bool) -> Self:
        return self

    @property
    def nbytes(self) -> int:
        return len(self) * self.shape[1] * self.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Floats:
        start, stop, _ = rows.indices(len(self))
        block = np.empty((stop - start, self.shape[1]), np.float32)
        offset = start * self.shape[1] * self.itemsize
        if block.size and os.preadv(self._file.fileno(), [block.data], offset) != block.nbytes:
            raise W2VError(f"{self._name} ended too soon")
        return block
