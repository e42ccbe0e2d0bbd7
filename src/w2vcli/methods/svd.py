"""Word vectors from the leading singular vectors of a weighted co-occurrence matrix."""

import itertools
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from w2vcli.corpus.spill import Stored
from w2vcli.errors import W2VError
from w2vcli.methods.registry import Method, Problem
from w2vcli.methods.weighting import weighted_bands
from w2vcli.model import Floats, Objective, Weights
from w2vcli.native.gram_product import add_gram_product
from w2vcli.progress import Progress, Status
from w2vcli.resources import load_scipy_blas
from w2vcli.settings import Settings

_TOLERANCE = 1e-3  # Of each eigenvalue. A tighter one changes no score.
_MATRICES_IN_MEMORY = 6  # Of the model's size: the solver's basis, its workspace and the result.


def factor(problem: Problem) -> Weights:
    """For a matrix near U S V', the input vectors are U S^p and the output vectors V S^p."""
    corpus, settings, options, progress, *_ = problem
    size, dim = len(corpus.vocab), settings.dim
    if dim >= size:
        raise W2VError(
            f"an SVD needs more words than dimensions, and has {size:,} words for --dim {dim}; "
            "lower --dim or --min-count, or use more text"
        )
    precision = _precision(settings)
    dtype = precision.dtype
    load_scipy_blas()
    bands = weighted_bands(corpus, settings, options, progress)
    # Between its calls, BLAS's own threads would spin on the cores that the products need.
    with ThreadPoolExecutor(options.threads) as pool, threadpool_limits(1):
        matrix = _Matrix(bands, size, pool, options.threads)
        right = _right_vectors(matrix, dim, dtype, settings.seed, progress)
        left = matrix.times(right)
    del bands, matrix

    singular = np.sqrt(np.einsum("ij,ij->j", left, left, dtype=np.float64))
    # Past the matrix's rank there is only rounding noise, which a low power would magnify.
    real = singular > singular.max() * np.sqrt(precision.eps)
    scales = np.where(real, singular**settings.singular_power, 0)
    left *= scales / np.where(real, singular, 1)
    right *= scales
    return Weights(left, right, objective=Objective("svd"))


def _precision(settings: Settings) -> "np.finfo[Any]":
    """The solver sees squared singular values. Those of raw counts span too much for float32."""
    return np.finfo(np.float64 if settings.weighting == "raw" else np.float32)


def _memory(words: int, settings: Settings, threads: int) -> int:
    return (_MATRICES_IN_MEMORY * settings.dim + threads) * words * _precision(settings).bits // 8


METHOD = Method(factor, _memory, refuses=("init", "validate", "checkpoint", "log"))


class _Matrix:
    """A square sparse matrix, whose bands may be on disk, multiplied on several threads."""

    def __init__(self, bands: list[Stored], size: int, pool: Executor, threads: int) -> None:
        self.size = size
        self._bands = bands
        self._shares = [bands[first::threads] for first in range(min(threads, len(bands)))]
        self._pool = pool

    def gram_times(self, vector: NDArray[Any]) -> NDArray[Any]:
        def product(share: list[Stored]) -> NDArray[Any]:
            total = np.zeros_like(vector)
            for stored in share:
                _, starts, columns, values = stored()
                add_gram_product(starts, columns, values, vector, total)
            return total

        return sum(self._pool.map(product, self._shares), np.zeros_like(vector))

    def times(self, dense: Floats) -> Floats:
        product = np.empty_like(dense)

        def fill(stored: Stored) -> None:
            rows, starts, columns, values = stored()
            product[rows] = csr_array((values, columns, starts), (len(rows), self.size)) @ dense

        list(self._pool.map(fill, self._bands))
        return product


def _right_vectors(
    matrix: _Matrix, dim: int, dtype: DTypeLike, seed: int, progress: Progress
) -> Floats:
    """The leading eigenvectors of A'A, by ARPACK, as columns from the largest down."""
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    steps = itertools.count(1)

    def step(vector: NDArray[Any]) -> NDArray[Any]:
        progress(Status("Factoring", next(steps), None, "steps"))
        return matrix.gram_times(vector)

    gram = LinearOperator((matrix.size, matrix.size), step, dtype=dtype)
    try:
        _, vectors = eigsh(gram, dim, tol=_TOLERANCE, rng=seed)
    except ArpackError as error:
        raise W2VError(f"the SVD failed ({error}); try another --seed or a lower --dim") from error
    return np.ascontiguousarray(vectors[:, ::-1], np.float32)
