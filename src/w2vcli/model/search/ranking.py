"""Exact top-k search, a block of rows at a time, so that the matrix is never copied."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.resources import usable_cpus

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]

# Up to this many vectors, reading the matrix is the whole cost, and BLAS would read it again.
_FEW_VECTORS = 12
# For BLAS, a block and its scores should still be in the cache when they are next read.
_BLOCK_FLOATS = 1 << 19
_SCORE_FLOATS = 1 << 20
_MIN_BLOCK_ROWS = 512
_MAX_BLOCK_ROWS = 1 << 14
# With fewer multiply-adds than this to do, a thread costs more to start than it saves.
_THREAD_WORK = 1 << 25
# BLAS has one thread count for the whole process, so searches that change it take turns.
_BLAS_LOCK = Lock()

_cpus = cache(usable_cpus)
_NOTHING = np.empty((0, 0), np.float32)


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


def unit(vectors: Floats) -> Floats:
    """One vector, or each row of a matrix, at length 1. Zero vectors stay zero."""
    rows = _plain_rows(vectors.reshape(-1, vectors.shape[-1]))
    scales = np.empty(len(rows), np.float32)
    native.topk.measure(rows, _NOTHING, _NOTHING, scales)
    return (rows * scales[:, None]).reshape(vectors.shape)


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
    vectors = np.ascontiguousarray(vectors, np.float32)
    search = _Search(matrix, unit(vectors) if cosine else vectors, combinations, k, cosine)
    work = matrix.size * max(len(vectors), _FEW_VECTORS)
    threads = min(threads or _cpus(), work // _THREAD_WORK)
    with _one_blas_thread() if search.uses_blas else nullcontext():
        rows, scores = search.share_out(threads) if threads > 1 else search.scan(0, len(matrix))
    best = np.arange(len(rows))[:, None], np.lexsort((rows, -scores))[:, :k]
    return Ranking(rows[best], scores[best])


def _plain_rows(matrix: Floats) -> Floats:
    """As the kernel reads them: float32, with any padding only between the rows."""
    usable = matrix.dtype == np.float32 and matrix.strides[1] == matrix.itemsize
    return matrix if usable else np.ascontiguousarray(matrix, np.float32)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS's own threads wait for each other at every block, which a busy machine makes slow."""
    with _BLAS_LOCK, _blas().limit(limits=1):
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@dataclass
class _Search:
    matrix: Floats
    vectors: Floats
    combinations: Combinations
    k: int
    cosine: bool
    abandoned: bool = False
    """Set when the caller is interrupted, so that it need not wait for the scans to end."""

    @property
    def uses_blas(self) -> bool:
        count = len(self.vectors)
        return count > _FEW_VECTORS and count * self.matrix.size > _THREAD_WORK

    def share_out(self, threads: int) -> Ranking:
        """The best rows of each thread's part, in no order."""
        first, *others = pairwise(len(self.matrix) * n // threads for n in range(threads + 1))
        with ThreadPoolExecutor(len(others)) as pool:
            try:
                scans = [pool.submit(self.scan, *span) for span in others]
                parts = [self.scan(*first), *(scan.result() for scan in scans)]
            finally:
                self.abandoned = True
        return Ranking(*map(np.hstack, zip(*parts, strict=True)))

    def scan(self, start: int, stop: int) -> Ranking:
        """The best rows from `start` to `stop`, in no order."""
        kernel, vectors = native.topk, self.vectors
        shape = len(self.combinations.starts) - 1, min(self.k, stop - start)
        best = Ranking(np.full(shape, -1, np.int64), np.full(shape, -np.inf, np.float32))
        if not best.rows.size:
            return best
        step = min(self._block_rows(), stop - start)
        width = -(-step // kernel.COLUMN_MULTIPLE) * kernel.COLUMN_MULTIPLE
        # The spare columns keep the stride off a power of two, where rows share cache sets.
        dots = np.zeros((len(vectors), width + 16), np.float32)
        inverse_lengths = np.zeros(width, np.float32)
        scales = inverse_lengths if self.cosine else np.ones(width, np.float32)
        for first in range(start, stop, width):
            if self.abandoned:
                break
            block = _plain_rows(self.matrix[first : min(first + width, stop)])
            rows = len(block)
            kernel.measure(block, _NOTHING if self.uses_blas else vectors, dots, inverse_lengths)
            if self.uses_blas:
                np.matmul(vectors, block.T, out=dots[:, :rows])
            kernel.keep_best(dots, scales, first, rows, *self.combinations, best.scores, best.rows)
        return best

    def _block_rows(self) -> int:
        count, dim = self.vectors.shape
        if not self.uses_blas:
            return _MAX_BLOCK_ROWS
        return int(max(min(_BLOCK_FLOATS // dim, _SCORE_FLOATS // count), _MIN_BLOCK_ROWS))
