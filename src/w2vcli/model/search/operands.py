"""Queries whose words have been looked up, and the words that answer them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from w2vcli import native
from w2vcli.model.matrices import Floats, unit
from w2vcli.model.search.ranking import Combinations, best_keys
from w2vcli.vocab import Vocab


class Neighbour(NamedTuple):
    word: str
    score: float


class Operands(NamedTuple):
    vectors: Floats
    signs: list[int]
    rows: set[int]
    """The query's own words, which are no answer to it."""

    def total(self, cosine: bool) -> Floats:
        """A matrix of one row. Under the cosine, words weigh alike and its length means nothing."""
        if self.signs == [1]:
            return self.vectors
        vectors = unit(self.vectors) if cosine else self.vectors
        total: Floats = np.array([self.signs], np.float32).dot(vectors)
        return total


def nearest(
    matrix: Floats,
    vocab: Vocab,
    queries: Sequence[Operands],
    k: int,
    cosine: bool,
    multiply: bool,
) -> list[list[Neighbour]]:
    """For each query, the `k` best of the words whose rows are `matrix`, and not zero."""
    combinations = None
    if multiply:
        parts = [query.vectors for query in queries]
        starts = np.array([0, *accumulate(map(len, parts))], np.int64)
        signs = np.array([sign for query in queries for sign in query.signs], np.float32)
        combinations = Combinations(starts, np.arange(len(signs)), signs, multiply=True)
    else:
        parts = [query.total(cosine) for query in queries]
    vectors = parts[0] if len(parts) == 1 else np.concatenate(parts)
    own_rows = [query.rows for query in queries]
    keys = best_keys(matrix, vectors, k + max(map(len, own_rows)), combinations, cosine, True)
    return native.topk.name_rows(keys, own_rows, k, *vocab.packed, Neighbour)
