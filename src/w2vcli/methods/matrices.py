"""Matrices laid out for the kernels."""

import numpy as np

from w2vcli.model import Floats
from w2vcli.model.padding import padded_width as padded_width
from w2vcli.model.padding import zero_rows as zero_rows

_ROWS_AT_A_TIME = 4096


def random_rows(count: int, dim: int, reach: float, rng: np.random.Generator) -> Floats:
    """`zero_rows` with the first `dim` columns uniform between `-reach` and `reach`."""
    rows = zero_rows(count, dim)
    for start in range(0, count, _ROWS_AT_A_TIME):
        block = rows[start : start + _ROWS_AT_A_TIME, :dim]
        block[:] = (rng.random(block.shape, np.float32) - np.float32(0.5)) * np.float32(2 * reach)
    return rows
