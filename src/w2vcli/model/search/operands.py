"""Queries whose words have been looked up, and the rows that answer them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.model.search.ranking import Combinations, Floats, rank, unit


class Operands(NamedTuple):
    vectors: Floats
    signs: list[int]
    rows: set[int]
    """The query's own words, which are no answer to it."""

    def total(self, cosine: bool) -> Floats:
        """Under the cosine, words weigh alike and only the total's direction means anything."""
        if self.signs == [1]:
            return np.asarray(self.vectors[0])
        vectors = unit(self.vectors) if cosine else self.vectors
        return np.asarray(np.array(self.signs, np.float32) @ vectors)


def nearest(
    matrix: Floats, queries: Sequence[Operands], k: int, *, cosine: bool, multiply: bool
) -> Iterator[list[tuple[int, float]]]:
    """For each query, its `k` best rows and their scores."""
    if multiply:
        vectors = np.concatenate([query.vectors for query in queries])
        starts = np.cumsum([0, *(len(query.signs) for query in queries)])
        signs = np.array([sign for query in queries for sign in query.signs], np.float32)
        combinations = Combinations(starts, np.arange(len(signs)), signs, multiply=True)
    else:
        vectors, combinations = np.array([query.total(cosine) for query in queries]), None
    spare = max(len(query.rows) for query in queries)
    best = rank(matrix, vectors, k + spare, combinations, cosine=cosine)
    for query, rows, scores in zip(queries, *best, strict=True):
        found = zip(rows.tolist(), scores.tolist(), strict=True)
        yield [pair for pair in found if pair[0] not in query.rows and pair[0] >= 0][:k]
