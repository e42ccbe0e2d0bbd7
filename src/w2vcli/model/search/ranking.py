"""Exact top-k search, a block of rows at a time, so that the matrix is never copied."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from threading import Lock
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.model.quantized import QuantizedMatrix
from w2vcli.resources import usable_cpus

Floats: TypeAlias = NDArray[np.float32]
Ints: TypeAlias = NDArray[np.int64]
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
_DECODED_FLOATS = 1 << 17
# With fewer multiply-adds than this to do, a thread costs more to wake than it saves.
_THREAD_WORK = 1 << 24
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


def unit(vectors: Floats) -> Floats:
    """One vector, or each row of a matrix, at length 1. Zero vectors stay zero."""
    if vectors.ndim != 2:
        return unit(vectors.reshape(-1, vectors.shape[-1])).reshape(vectors.shape)
    scaled = np.empty(vectors.shape, np.float32)
    native.topk.normalize(_plain_rows(vectors), scaled)
    return scaled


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
    kernel, (rows, dim), count = native.topk, matrix.shape, len(vectors)
    vectors = unit(vectors) if cosine else np.ascontiguousarray(vectors, np.float32)
    shape = count if combinations is None else len(combinations.starts) - 1, min(k, rows)
    if 0 in shape:
        return np.zeros(shape, np.uint64)
    is_quantized = isinstance(matrix, QuantizedMatrix)
    if is_quantized and count <= _FEW_VECTORS_FOR_CODES:
        scan_codes = partial(
            _scan_codes,
            cast(QuantizedMatrix, matrix),
            vectors,
            combinations,
            cosine,
            skip_zeros,
            shape,
        )
        threads = min(threads or _cpus(), rows // _CODE_BLOCK_ROWS)
        return _sorted_keys(scan_codes, range(0, rows, _CODE_BLOCK_ROWS), threads)
    work = rows * dim * max(count, _FEW_VECTORS)
    uses_blas = count > _FEW_VECTORS and work > _THREAD_WORK
    step = (_DECODED_FLOATS if is_quantized else _BLOCK_FLOATS) // dim or 1
    if uses_blas:
        step = min(max(min(step, _SCORE_FLOATS // count), _MIN_BLOCK_ROWS), rows)
        step = -(-step // kernel.COLUMN_MULTIPLE) * kernel.COLUMN_MULTIPLE

    def scan(starts: Iterable[int]) -> Keys:
        heaps = np.zeros(shape, np.uint64)
        # The spare columns keep the stride off a power of two, where rows share cache sets.
        products = np.zeros((count, step + 16), np.float32) if uses_blas else None
        for start in starts:
            block = _plain_rows(matrix[start : start + step])
            if products is not None:
                np.matmul(vectors, block.T, out=products[:, : len(block)])
            kernel.scan(block, start, vectors, combinations, cosine, skip_zeros, heaps, products)
        return heaps

    starts = range(0, rows, step)
    threads = min(threads or _cpus(), work // _THREAD_WORK, len(starts))
    if not uses_blas:
        return _sorted_keys(scan, starts, threads)
    with _one_blas_thread():
        return _sorted_keys(scan, starts, threads)


def _scan_codes(
    matrix: QuantizedMatrix,
    vectors: Floats,
    combinations: Combinations | None,
    cosine: bool,
    skip_zeros: bool,
    shape: tuple[int, int],
    starts: Iterable[int],
) -> Keys:
    """Score quantised rows without decoding them."""
    heaps, weights = np.zeros(shape, np.uint64), matrix.weights_of(vectors)
    width = min(len(matrix), _CODE_BLOCK_ROWS) + native.topk.COLUMN_MULTIPLE
    products, scales = np.zeros((len(vectors), width), np.float32), np.zeros(width, np.float32)
    for start in starts:
        codes = matrix.codes[block := slice(start, start + _CODE_BLOCK_ROWS)]
        native.codes.multiply(codes, *weights, products)
        scales[: len(codes)] = (matrix.unit_scales if cosine else matrix.scales)[block]
        native.topk.offer(products, scales, start, len(codes), combinations, skip_zeros, heaps)
    return heaps


def _sorted_keys(scan: Callable[[Iterable[int]], Keys], starts: range, threads: int) -> Keys:
    keys = _share_out(scan, starts, threads) if threads > 1 else scan(starts)
    keys.sort()
    return keys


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


def _plain_rows(matrix: Floats) -> Floats:
    """As the kernel reads them: float32, with any padding only between the rows."""
    matrix = np.asarray(matrix)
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
