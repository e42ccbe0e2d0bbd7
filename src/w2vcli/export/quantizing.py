"""Choosing the codes of a quantised matrix, so that each row keeps its length and direction."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.model import Floats
from w2vcli.model.matrices import unit
from w2vcli.model.quantized import QuantizedMatrix, row_bytes
from w2vcli.parallel import row_blocks, run_all

_SAMPLE_VALUES = 1 << 18
# How many standard deviations the levels may span on each side of a column's mean.
_SPANS = (1.2, 1.5, 2, 2.5, 3, 4, 6, 10, 1000)
# A row is rounded at each of these lengths, and keeps the codes that turn it least.
_GAINS = (1, 0.8, 0.9, 1.1, 1.2)


def quantize(matrix: Floats, bits: int) -> QuantizedMatrix:
    rows, dim = matrix.shape
    sample = matrix[np.arange(0, rows, -(-rows * dim // _SAMPLE_VALUES))]
    levels = _choose_levels(unit(sample[sample.any(axis=1)] if sample.any() else sample), bits)
    codes, scales = np.empty((rows, row_bytes(dim, bits)), np.uint8), np.empty(rows, np.float32)

    def fill(block: slice) -> None:
        values = np.asarray(matrix[block])
        directions = unit(values)
        trials = np.array([_round(directions * gain, levels, bits) for gain in _GAINS])
        best = _cosines(trials, levels, directions).argmax(axis=0)
        chosen = trials[best, np.arange(len(best))]
        lengths = np.vecdot(values, directions)
        scales[block] = lengths / _lengths(levels[0] + levels[1] * chosen)
        codes[block] = _pack(chosen.astype(np.uint8), bits)

    run_all(fill, row_blocks(rows, dim, 1 << 15))
    return QuantizedMatrix(codes, scales, levels, bits)


def _choose_levels(directions: Floats, bits: int) -> Floats:
    """Each column's lowest level and step. Wide levels round coarsely, and narrow ones clip."""
    mean, deviation = directions.mean(axis=0), directions.std(axis=0)
    least, most = directions.min(axis=0), directions.max(axis=0)

    def spanning(span: float) -> Floats:
        low = np.maximum(mean - span * deviation, least)
        high = np.minimum(mean + span * deviation, most)
        return np.array([low, np.maximum(high - low, 1e-6) / (2**bits - 1)], np.float32)

    def fit(levels: Floats) -> float:
        return float(_cosines(_round(directions, levels, bits), levels, directions).mean())

    return max(map(spanning, _SPANS), key=fit)


def _round(values: Floats, levels: Floats, bits: int) -> Floats:
    return np.asarray(np.rint((values - levels[0]) / levels[1]).clip(0, 2**bits - 1))


def _cosines(codes: Floats, levels: Floats, directions: Floats) -> Floats:
    decoded = levels[0] + levels[1] * codes
    return np.asarray(np.vecdot(decoded, directions) / _lengths(decoded))


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.maximum(np.sqrt(np.vecdot(rows, rows)), 1e-20))


def _pack(codes: NDArray[np.uint8], bits: int) -> NDArray[np.uint8]:
    rows, dim = codes.shape
    packed = np.zeros((rows, width := row_bytes(dim, bits)), np.uint8)
    for plane, first in enumerate(range(0, dim, width)):
        columns = codes[:, first : first + width]
        packed[:, : columns.shape[1]] |= columns << plane * bits
    return packed
