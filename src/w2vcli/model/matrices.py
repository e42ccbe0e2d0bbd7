"""What all users of a matrix share: its types, unit rows, and rows padded for the kernels."""

import mmap
from contextlib import suppress
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.parallel import row_blocks

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

_FLOATS_IN_A_CACHE_LINE = 16


def unit(vectors: Floats) -> Floats:
    """One vector, or each row of a matrix, at length 1. Zero vectors stay zero."""
    if vectors.ndim != 2:
        return unit(vectors.reshape(-1, vectors.shape[-1])).reshape(vectors.shape)
    scaled = np.empty(vectors.shape, np.float32)
    native.topk.normalize(plain_rows(vectors), scaled)
    return scaled


def is_plain(matrix: Floats) -> bool:
    """As the kernels read rows: float32, with any padding only between them."""
    return isinstance(matrix, np.ndarray) and matrix.dtype == np.float32 and matrix.strides[1] == 4


def plain_rows(matrix: Floats) -> Floats:
    return matrix if is_plain(matrix) else np.ascontiguousarray(matrix, np.float32)


def padded_width(dim: int) -> int:
    """Whole cache lines: vector loops need no remainder, and two rows never share a line."""
    return -(-dim // _FLOATS_IN_A_CACHE_LINE) * _FLOATS_IN_A_CACHE_LINE


def zero_rows(count: int, dim: int) -> Floats:
    """A `count` x `padded_width(dim)` matrix. Kernels keep the padding at zero."""
    shape = (count, padded_width(dim))
    pages = mmap.mmap(-1, max(4 * shape[0] * shape[1], 1), flags=mmap.MAP_PRIVATE)
    # Rows are visited at random, which misses the TLB on small pages. Only Linux takes the hint.
    with suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, np.float32, pages)


def random_rows(count: int, dim: int, bound: float, rng: "np.random.Generator") -> Floats:
    """`zero_rows` with the first `dim` columns uniform between `-bound` and `bound`."""
    rows = zero_rows(count, dim)
    for block in row_blocks(count, dim):
        uniform = rng.random(rows[block, :dim].shape, np.float32)
        rows[block, :dim] = (uniform - np.float32(0.5)) * np.float32(2 * bound)
    return rows
