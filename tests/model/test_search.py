"""Exact search against NumPy, on every instruction set."""

import os
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest

from w2vcli import Model
from w2vcli.model.matrices import unit
from w2vcli.model.search.expressions import parse_plainly
from w2vcli.model.search.ranking import Combinations, rank
from w2vcli.vocab import Vocab


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def cosines(vectors, matrix):
    a, b = (x / np.linalg.norm(x.astype(float), axis=1, keepdims=True) for x in (vectors, matrix))
    return a @ b.T


def assert_best(ranking, scores, k, tolerance=1e-5):
    """The scores are the k highest and belong to their rows; near ties may fall either way."""
    close = {"rtol": tolerance, "atol": tolerance}
    np.testing.assert_allclose(ranking.scores, -np.sort(-scores)[:, :k], **close)
    np.testing.assert_allclose(ranking.scores, np.take_along_axis(scores, ranking.rows, 1), **close)
    assert all(len(set(rows)) == len(rows) for rows in ranking.rows.tolist())


@pytest.mark.parametrize("dim", [1, 3, 8, 16, 17, 100, 300])
@pytest.mark.parametrize(("rows", "queries", "k"), [(1, 1, 5), (131, 3, 131), (1027, 20, 7)])
def test_awkward_sizes(isa, dim, rows, queries, k):
    matrix, vectors = normal(rows, dim), normal(queries, dim, seed=1)
    assert_best(rank(matrix, vectors, k), cosines(vectors, matrix), k)
    assert_best(rank(matrix, vectors, k, cosine=False), vectors @ matrix.T.astype(float), k, 1e-4)


@pytest.mark.parametrize("queries", [2, 30])
@pytest.mark.parametrize("threads", [1, 3])
def test_many_blocks_and_threads(isa, queries, threads):
    matrix, vectors = normal(60_001, 140), normal(queries, 140, seed=1)
    vectors[:2] = matrix[0], matrix[-1]
    assert_best(rank(matrix, vectors, 10, threads=threads), cosines(vectors, matrix), 10)


@pytest.mark.parametrize("multiply", [False, True])
def test_combinations(isa, multiply):
    matrix, vectors = normal(700, 20), normal(4, 20, seed=1)
    signs = np.array([-1, 1, 1, 1, 1, -1], np.float32)
    queries = Combinations(np.array([0, 3, 4, 6]), np.array([0, 1, 2, 3, 0, 3]), signs, multiply)
    a, b, c, d = cosines(vectors, matrix)
    expected = [b - a + c, d, a - d]
    if multiply:
        a, b, c, d = ((1 + x) / 2 for x in (a, b, c, d))
        expected = [b * c / (a + 1e-6), d / (1 + 1e-6), a / (d + 1e-6)]
    assert_best(rank(matrix, vectors, 9, queries), np.array(expected), 9)


def test_of_equal_rows_the_earliest_come_first(isa):
    matrix = np.tile(np.eye(20, dtype=np.float32), (50, 1))
    assert rank(matrix, matrix[3:4], 5).rows.tolist() == [[3, 23, 43, 63, 83]]


@pytest.mark.parametrize(
    "view", [lambda m: m[:, :17], lambda m: m[::2, ::2], np.asfortranarray, np.float64]
)
def test_any_memory_layout(isa, view):
    matrix = view(normal(200, 32))
    assert_best(rank(matrix, matrix[:2], 4), cosines(matrix[:2], matrix), 4)


def test_lengths_whose_squares_leave_float32(isa):
    plain = normal(40, 24)
    matrix = plain * np.geomspace(1e-30, 1e30, 40, dtype=np.float32)[:, None]
    assert_best(rank(matrix, matrix[[0, -1]], 40), cosines(plain[[0, -1]], plain), 40)


def test_a_zero_vector_gives_no_nan(isa):
    matrix = normal(6, 20)
    matrix[2] = 0
    assert not unit(matrix)[2].any()
    best = rank(matrix, matrix[1:3], 6)
    assert best.scores[0][best.rows[0] == 2] == 0
    assert not best.scores[1].any()


@pytest.mark.parametrize("queries", [1, 50])
def test_the_matrix_is_not_copied(queries):
    matrix = np.ones((100_000, 100), np.float32)
    tracemalloc.start()
    rank(matrix, matrix[:queries], 10, threads=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 4


@pytest.mark.parametrize("options", [{}, {"metric": "dot"}, {"method": "mul"}])
@pytest.mark.parametrize("queries", [1, 30])
def test_a_zero_row_is_no_neighbour(isa, options, queries):
    matrix = normal(6000, 100)
    matrix[5:] = 0
    model = Model(Vocab(["same"] * 6000), matrix)
    for found in model.neighbours_batch([-matrix[0]] * queries, **options):
        assert len(found) == 5


def test_a_plain_expression_is_read_as_any_other():
    model = Model(Vocab(["a", "b", "-", "c"]), normal(4, 5))
    for tokens in product(["a", "b", "-", "+"], repeat=3):
        if plain := parse_plainly(text := " ".join(tokens), model.vocab.row):
            assert [(model.words[row], sign) for row, sign in zip(*plain, strict=True)] == (
                model.parse(text)
            )
    assert parse_plainly("a - b + c", model.vocab.row) == ([0, 1, 3], [1, -1, 1])


def test_callers_share_the_helpers_and_a_forked_child_needs_none():
    matrix = np.tile(normal(50, 100), (200, 1))

    def is_right(query):
        rows = rank(matrix, matrix[query % 50, None], 3, threads=3).rows
        return rows.tolist() == [[query % 50 + 50 * n for n in range(3)]]

    with ThreadPoolExecutor(3) as callers:
        assert all(callers.map(is_right, range(600)))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        if not (child := os.fork()):
            os._exit(not is_right(7))
    assert os.waitpid(child, 0)[1] == 0
