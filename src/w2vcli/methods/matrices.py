"""Matrices laid out for the kernels."""

import mmap
from contextlib import suppress

import numpy as np

from w2vcli.model import Floats

_FLOATS_IN_A_CACHE_LINE = 16
_ROWS_AT_A_TIME = 4096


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


def random_rows(count: int, dim: int, reach: float, rng: np.random.Generator) -> Floats:
    """`zero_rows` with the first `dim` columns uniform between `-reach` and `reach`."""
    rows = zero_rows(count, dim)
    for start in range(0, count, _ROWS_AT_A_TIME):
        block = rows[start : start + _ROWS_AT_A_TIME, :dim]
        block[:] = (rng.random(block.shape, np.float32) - np.float32(0.5)) * np.float32(2 * reach)
    return rows
