"""Writing and checking big matrices a block at a time, whatever their strides."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from w2vcli.parallel import row_blocks


class Writable(Protocol):
    def write(self, data: Any, /) -> object: ...


def write_array(file: Writable, array: NDArray[Any]) -> None:
    """The values in row order, little-endian."""
    array = array if array.ndim else array[None]
    for block in row_blocks(len(array), array[:1].size):
        file.write(np.ascontiguousarray(array[block], array.dtype.newbyteorder("<")).ravel().data)


def first_non_finite_row(matrix: NDArray[np.float32]) -> int | None:
    for block in row_blocks(len(matrix), matrix[:1].size):
        if not (finite := np.isfinite(matrix[block])).all():
            return int(block.start + finite.reshape(len(finite), -1).all(axis=1).argmin())
    return None


def same_bits(first: NDArray[np.float32], second: NDArray[np.float32]) -> bool:
    return first is second or (
        first.shape == second.shape
        and all(
            first[rows].tobytes() == second[rows].tobytes() for rows in row_blocks(*first.shape)
        )
    )
