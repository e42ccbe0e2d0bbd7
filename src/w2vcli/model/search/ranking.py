"""Exact top-k search, a block of rows at a time, so that the matrix is never copied."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.model.matrices import Floats, Ints, is_plain, plain_rows, unit
from w2vcli.model.quantized import QuantizedMatrix
from w2vcli.resources import usable_cpus

Keys: TypeAlias = NDArray[np.uint64]
"""Scores with their rows, a line a query, packed so that the best sorts last; see topk.pyx."""

# Up to this many vectors, reading the matrix is the whole cost, and BLAS would read it again.
_FEW_VECTORS = 12
# For BLAS, a block and its scores should still be in the cache when they are next read.
_BLOCK_FLOATS = 1 << 19
_SCORE_FLOATS = 1 << 20
_MIN_BLOCK_ROWS = 512
# For more vectors than this, decoding a quantised block once beats reading its codes for each.
_FEW_VECTORS_FOR_CODES = 8
_CODE_BLOCK_ROWS = 1 << 15
_COPIED_FLOATS = 1 << 17
# With fewer multiply-adds than this to do, a thread costs more to wake than it saves.
_THREAD_WORK = 1 << 24
# A helper that is awake already pays its way on far less.
_HELPER_FLOATS = 1 << 18
# Ctrl-C is heard between blocks.
_SHARED_FLOATS = 1 << 26
# BLAS has one thread count for the whole process, so searches that change it take turns.
_BLAS_LOCK = Lock()

_cpus = cache(usable_cpus)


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
    keys = best_keys(matrix, vectors, k, combinations, cosine, False, threads)
    shape = len(keys), min(k, len(matrix))
    best = Ranking(np.empty(shape, np.int64), np.empty(shape, np.float32))
    native.topk.decode(keys, *best)
    return best


def best_keys(
    matrix: Floats,
    vectors: Floats,
    k: int,
    combinations: Combinations | None,
    cosine: bool,
    skip_zeros: bool,
    threads: int | None = None,
) -> Keys:
    """As `rank`, but packed and sorted, with the `k` best at the end of each line."""
    (rows, dim), count = matrix.shape, len(vectors)
    vectors = unit(vectors) if cosine else np.ascontiguousarray(vectors, np.float32)
    shape = count if combinations is None else len(combinations.starts) - 1, min(k, rows)
    if 0 in shape:
        return np.zeros(shape, np.uint64)
    search = _Search(vectors, combinations, cosine, skip_zeros, shape)
    threads = threads or _cpus()
    if isinstance(matrix, QuantizedMatrix) and count <= _FEW_VECTORS_FOR_CODES:
        keys = search.by_codes(matrix, threads)
    elif count > _FEW_VECTORS and rows * dim * count > _THREAD_WORK:
        keys = search.by_blas(matrix, threads)
    else:
        keys = search.directly(matrix, threads)
    keys.sort()
    return keys


@dataclass(slots=True)
class _Search:
    """Three ways to fill the same heaps. Each gives those of all its threads, side by side."""

    vectors: Floats
    combinations: Combinations | None
    cosine: bool
    skip_zeros: bool
    shape: tuple[int, int]

    def directly(self, matrix: Floats, threads: int) -> Keys:
        kernel, (rows, dim), (queries, k) = native.topk, matrix.shape, self.shape
        step = (_SHARED_FLOATS if is_plain(matrix) else _COPIED_FLOATS) // dim or 1
        threads = min(threads, min(rows, step) * dim // _HELPER_FLOATS) or 1
        heaps = np.zeros((queries, threads * k), np.uint64)
        query = self.vectors, self.combinations, self.cosine, self.skip_zeros
        for start in range(0, rows, step):
            block = plain_rows(matrix[start : start + step])
            for _ in range(kernel.reserve_helpers(threads - 1)):
                _pool().submit(kernel.serve)
            kernel.scan(block, start, *query, heaps, threads)
        return heaps

    def by_blas(self, matrix: Floats, threads: int) -> Keys:
        (rows, dim), count = matrix.shape, len(self.vectors)
        step = (_BLOCK_FLOATS if is_plain(matrix) else _COPIED_FLOATS) // dim
        step = min(max(min(step, _SCORE_FLOATS // count), _MIN_BLOCK_ROWS), rows)

        def score(part: slice, products: Floats, scales: Floats) -> None:
            block = plain_rows(matrix[part])
            np.matmul(self.vectors, block.T, out=products[:, : len(block)])
            native.topk.row_scales(block, self.cosine, scales)

        with _one_blas_thread():
            return self._offer(score, rows, step, min(threads, rows * dim * count // _THREAD_WORK))

    def by_codes(self, matrix: QuantizedMatrix, threads: int) -> Keys:
        """Score quantised rows without decoding them."""
        weights, rows = matrix.weights_of(self.vectors), len(matrix)

        def score(part: slice, products: Floats, scales: Floats) -> None:
            codes = matrix.codes[part]
            native.codes.multiply(codes, *weights, products)
            scales[: len(codes)] = (matrix.unit_scales if self.cosine else matrix.scales)[part]

        step = min(rows, _CODE_BLOCK_ROWS)
        return self._offer(score, rows, step, min(threads, rows // step))

    def _offer(
        self, score: Callable[[slice, Floats, Floats], None], rows: int, step: int, threads: int
    ) -> Keys:
        """`score` writes the products and scales of `step` rows at a time."""
        kernel = native.topk
        # The spare columns keep the stride off a power of two, where rows share cache sets.
        width = step + -step % kernel.COLUMN_MULTIPLE + 16

        def scan(starts: Iterable[int]) -> Keys:
            heaps, scales = np.zeros(self.shape, np.uint64), np.zeros(width, np.float32)
            products = np.zeros((len(self.vectors), width), np.float32)
            for start in starts:
                score(slice(start, start + step), products, scales)
                size = min(step, rows - start)
                kernel.offer(
                    products, scales, start, size, self.combinations, self.skip_zeros, heaps
                )
            return heaps

        starts = range(0, rows, step)
        threads = min(threads, len(starts))
        return _share_out(scan, starts, threads) if threads > 1 else scan(starts)


def _share_out(scan: Callable[[Iterable[int]], Keys], starts: range, threads: int) -> Keys:
    """Each thread takes the next block that is left, so one that wakes late delays nothing."""
    left = iter(starts)
    helpers = [_pool().submit(scan, left) for _ in range(threads - 1)]
    try:
        own = scan(left)
    finally:
        for _ in left:  # After Ctrl-C, the others find nothing more to do.
            pass
    return np.hstack([own, *(helper.result() for helper in helpers if not helper.cancel())])


@cache
def _pool() -> ThreadPoolExecutor:
    """Kept between searches, since starting a thread takes as long as scanning a small model."""
    return ThreadPoolExecutor(_cpus(), "w2v-search")


os.register_at_fork(after_in_child=_pool.cache_clear)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS's own threads wait for each other at every block, which a busy machine makes slow."""
    with _BLAS_LOCK, _blas().limit(limits=1):
        yield


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
