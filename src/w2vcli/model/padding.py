"""Matrices whose rows are whole cache lines, as the kernels take them."""

import mmap
from contextlib import suppress

import numpy as np

from w2vcli.model.search.ranking import Floats

_FLOATS_IN_A_CACHE_LINE = 16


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
