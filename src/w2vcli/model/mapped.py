"""Matrices that stay in their file: checked when first read, and refused once it is overwritten."""

import os
import weakref
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.native.mapping import Mapping
from w2vcli.parallel import run_all

BLOCK_BYTES = 1 << 20
_BLOCKS_A_TASK = 64

BlockCheck: TypeAlias = Callable[[NDArray[np.uint8], int], None]
"""Takes all of a file's bytes and the number of a block, and raises if that block is damaged."""


class MappedFile(Mapping):
    def __init__(self, name: str, descriptor: int, size: int) -> None:
        super().__init__(descriptor, size)
        self._name = name
        self._descriptor = os.dup(descriptor)
        weakref.finalize(self, os.close, self._descriptor)
        self._written = os.fstat(descriptor).st_mtime_ns
        self._start, _ = byte_bounds(self.data)
        self._unchecked = bytearray([True]) * -(-size // BLOCK_BYTES)
        self.check_block: BlockCheck = lambda data, block: None
        """Set by the reader of the file's format."""

    @property
    def data(self) -> NDArray[np.uint8]:
        return np.frombuffer(memoryview(self), np.uint8)

    def check_unchanged(self) -> None:
        if self.changed():
            raise W2VError(
                f"{self._name} was overwritten while it was open; open it again, and next time "
                "replace it with mv, not cp"
            )

    def check(self, array: NDArray[Any], rows: NDArray[np.integer] | None = None) -> None:
        """Check the blocks that hold `array`, or just these rows of it, unless that was done."""
        self.check_unchanged()
        unchecked = np.frombuffer(self._unchecked, bool)
        if (written := os.fstat(self._descriptor).st_mtime_ns) != self._written:
            self._written, unchecked[:] = written, True
        span = self.blocks_of(array)
        if not self.needs_check(span):
            return
        blocks = np.arange(*span)
        if rows is not None and len(rows) < len(blocks) and array[0].nbytes <= BLOCK_BYTES:
            starts = self._offset(array) + rows.clip(0).astype(np.int64) * array.strides[0]
            ends = starts + array[0].nbytes - 1
            blocks = np.array(list({*(np.append(starts, ends) // BLOCK_BYTES).tolist()}), int)
        try:
            check_blocks(self.check_block, self.data, blocks[unchecked[blocks]].tolist())
        finally:
            self.check_unchanged()  # If so, that is the cause of any damage.
        unchecked[blocks] = False

    def blocks_of(self, array: NDArray[Any]) -> tuple[int, int]:
        start, stop = (address - self._start for address in byte_bounds(array))
        return start // BLOCK_BYTES, -(-stop // BLOCK_BYTES)

    def needs_check(self, blocks: tuple[int, int]) -> bool:
        return self.changed() or self._unchecked.find(True, *blocks) >= 0

    def _offset(self, array: NDArray[Any]) -> int:
        return byte_bounds(array)[0] - self._start


def check_blocks(check: BlockCheck, data: NDArray[np.uint8], blocks: list[int]) -> None:
    def check_some(start: int) -> None:
        for block in blocks[start : start + _BLOCKS_A_TASK]:
            check(data, block)

    run_all(check_some, range(0, len(blocks), _BLOCKS_A_TASK))


def file_of(array: Any) -> MappedFile | None:
    """The file that an array is a view of."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.obj if isinstance(array, memoryview) else array.base
    return array if isinstance(array, MappedFile) else None


def checked(array: NDArray[Any], rows: NDArray[np.integer] | None = None) -> NDArray[Any]:
    """`array`, once its bytes, or those of these rows, are known to be the ones that were saved."""
    if file := file_of(array):
        file.check(array, rows)
    return array


class CheckedMatrix:
    """A dataclass field that gives its matrix `checked`, so that no user of it can forget to."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, matrix: NDArray[np.float32]) -> None:
        vars(instance)[self._name] = _Placed(matrix)

    def __get__(self, instance: object, owner: type | None = None) -> NDArray[np.float32]:
        if instance is None:
            raise AttributeError(self._name)  # The field has no default.
        placed: _Placed = instance.__dict__[self._name]
        if placed.file and placed.file.needs_check(placed.blocks):
            placed.file.check(placed.matrix)
        return placed.matrix


class _Placed:
    """A matrix, and where in a file it is."""

    def __init__(self, matrix: NDArray[np.float32]) -> None:
        self.matrix, self.file = matrix, file_of(matrix)
        self.blocks = self.file.blocks_of(matrix) if self.file else (0, 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Placed, (checked(self.matrix),)


def checked_row(owner: object, name: str, row: int) -> NDArray[np.float32]:
    """One row of such a field, without the cost of checking all the others."""
    placed: _Placed = vars(owner)[name]
    values: NDArray[np.float32] = placed.matrix[row]
    return checked(values) if placed.file and placed.file.needs_check(placed.blocks) else values


def check_files(*owners: object) -> None:
    """Raise if the file of such a field of any of these has been overwritten."""
    for owner in filter(None, owners):
        for value in tuple(vars(owner).values()):
            if type(value) is _Placed and value.file:
                value.file.check_unchanged()


def unchecked(instance: object, name: str) -> NDArray[np.float32]:
    """Such a field as it is, for its shape or to check only a part of it."""
    placed: _Placed = vars(instance)[name]
    return placed.matrix
