"""Exact top-k search, a block of rows at a time, so that the matrix is never copied."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from threading import Event, Lock
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.native import load_kernel
from w2vcli.resources import usable_cpus

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]

# A block and its scores are read twice, and should still be in the cache the second time.
_BLOCK_FLOATS = 1 << 19
_SCORE_FLOATS = 1 << 20
_MIN_BLOCK_ROWS = 512
# Below this many multiply-adds, starting threads costs more than it saves.
_THREADED_WORK = 1 << 24
# BLAS has one thread count for the whole process, so searches that change it take turns.
_BLAS_LOCK = Lock()


class Combinations(NamedTuple):
    """Query q combines the vectors `terms[starts[q]:starts[q + 1]]`, each with its weight."""

    starts: Ints
    terms: Ints
    weights: Floats
    multiply: bool = False
    """Combine by 3CosMul, which reads only the sign of a weight, instead of by a weighted sum."""


class Ranking(NamedTuple):
    """A line a query, best first. Of rows with equal scores, the earliest comes first."""

    rows: Ints
    scores: Floats


def inverse_lengths(vectors: Floats) -> Floats:
    """0 for a zero vector, which makes its cosine with anything 0 instead of NaN."""
    with np.errstate(over="ignore", under="ignore", divide="ignore"):
        squares = np.vecdot(vectors, vectors)
        inverses: Floats = 1 / np.sqrt(squares)
    # Squares leave the range of float32 long before the vectors do.
    if (extreme := np.flatnonzero((squares < 1e-30) | (squares > 1e30))).size:
        lengths = np.linalg.norm(vectors[extreme].astype(np.float64), axis=1)
        inverses[extreme] = 1 / np.where(lengths > 1e-37, lengths, np.inf)
    return inverses


def unit(vectors: Floats) -> Floats:
    """One vector, or each row of a matrix, at length 1. Zero vectors stay zero."""
    rows = np.atleast_2d(vectors)
    return (rows * inverse_lengths(rows)[:, None]).reshape(vectors.shape)


def rank(
    matrix: Floats,
    vectors: Floats,
    k: int,
    combinations: Combinations | None = None,
    *,
    cosine: bool = True,
    threads: int | None = None,
) -> Ranking:
    """The `k` best rows of `matrix` for each of `vectors`, or for each combination of them.

    Each vector meets the matrix once, however many combinations it takes part in.
    """
    if combinations is None:
        each = np.arange(len(vectors) + 1)
        combinations = Combinations(each, each[:-1], np.ones(len(vectors), np.float32))
    vectors = np.asarray(vectors, np.float32)
    search = _Search(unit(vectors) if cosine else vectors, combinations, k, cosine, Event())
    threads = min(threads or usable_cpus(), matrix.size * len(vectors) // _THREADED_WORK)
    edges = np.linspace(0, len(matrix), max(threads, 1) + 1).astype(int).tolist()
    if threads <= 1:
        parts = [search.scan(matrix, *edges)]
    else:
        with _BLAS_LOCK, _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
            try:
                parts = list(pool.map(lambda span: search.scan(matrix, *span), pairwise(edges)))
            finally:
                search.abandoned.set()
    rows, scores = map(np.hstack, zip(*parts, strict=True))
    order = np.lexsort((rows, -scores))[:, :k]
    return Ranking(np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1))


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Search(NamedTuple):
    vectors: Floats
    combinations: Combinations
    k: int
    cosine: bool
    abandoned: Event
    """Set when the caller is interrupted, so that it need not wait for the scans to end."""

    def scan(self, matrix: Floats, start: int, stop: int) -> Ranking:
        """The best rows from `start` to `stop`, in no order."""
        kernel = load_kernel("topk")
        shape = len(self.combinations.starts) - 1, min(self.k, stop - start)
        best = Ranking(np.full(shape, -1, np.int64), np.full(shape, -np.inf, np.float32))
        if not best.rows.size:
            return best
        step = min(_BLOCK_FLOATS // matrix.shape[1], _SCORE_FLOATS // len(self.vectors))
        step = min(max(step, _MIN_BLOCK_ROWS), stop - start)
        width = -(-step // kernel.COLUMN_MULTIPLE) * kernel.COLUMN_MULTIPLE
        # The spare columns keep the stride off a power of two, where rows share cache sets.
        dots = np.zeros((len(self.vectors), width + 16), np.float32)
        scales = np.ones(width, np.float32)
        for first in range(start, stop, width):
            if self.abandoned.is_set():
                break
            block = matrix[first : min(first + width, stop)]
            rows = len(block)
            np.matmul(self.vectors, block.T, out=dots[:, :rows])
            if self.cosine:
                scales[:rows] = inverse_lengths(block)
            kernel.keep_best(dots, scales, first, rows, *self.combinations, best.scores, best.rows)
        return best
