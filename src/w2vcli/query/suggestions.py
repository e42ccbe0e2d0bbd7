"""The items that are likeliest to come next to an item, as for "customers also bought"."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from w2vcli.errors import UsageError
from w2vcli.model import Floats, Model, Neighbour, require_model
from w2vcli.model.search.operands import Operands
from w2vcli.model.search.queries import Query, Search


class Suggester:
    """A full model ranks by what training fitted, and any other by the cosine.

    Negative sampling makes the product of one item's input vector and another's output vector
    estimate how much more often than by chance they meet. The two ways round estimate the same, so
    their mean is less noisy. Adding the log of an item's frequency ranks by how likely it is.
    """

    def __init__(self, model: Model) -> None:
        require_model(model)
        self._model = model
        self._table = _fitted_table(model)

    def suggest(
        self, item: Query, k: int = 10, *, limit: int | None = None, min_score: float | None = None
    ) -> list[Neighbour]:
        """The `k` best of the first `limit` items, less `item` itself."""
        return self._search(k, limit, min_score).one(item)

    def suggest_batch(
        self,
        items: Iterable[Query],
        k: int = 10,
        *,
        limit: int | None = None,
        min_score: float | None = None,
    ) -> list[list[Neighbour]]:
        """`suggest` for each item, in order. An unknown or untrained one gets an empty list."""
        return self._search(k, limit, min_score).many(items, strict=False)

    def _search(self, k: int, limit: int | None, min_score: float | None) -> Search:
        if self._table is None:
            return Search(self._model, k, "cosine", "add", limit, min_score)
        return _FittedSearch(self._model, k, "dot", "add", limit, min_score, self._table)


@dataclass(slots=True)
class _FittedSearch(Search):
    table: Floats

    def operands(self, query: Query) -> Operands:
        operands = Search.operands(self, query)
        if not operands.rows or min(operands.signs) < 0:
            raise UsageError("suggestions are for an item, or for several joined by +")
        dim, own = self.model.dim, self.table[list(operands.rows)].mean(axis=0)
        swapped = np.hstack([own[dim:-1] / 2, own[:dim] / 2, np.float32(1)])
        return Operands(swapped[None], [1], operands.rows)

    def candidates(self) -> Floats:
        return self.table[: self.limit]


def _fitted_table(model: Model) -> Floats | None:
    """A row an item: its output vector, its input vector and the log of its frequency."""
    weights, counts = model.weights, model.vocab.counts
    if weights is None or counts is None or model.plain_words < len(model):
        return None
    if weights.objective.loss != "negative" or weights.ngrams or weights.positions is not None:
        return None
    shares = np.maximum(counts, 1) / max(counts.sum(), 1)
    table = np.hstack([weights.output, weights.input, np.log(shares, dtype=np.float32)[:, None]])
    table[~model.trained()] = 0  # A search leaves out rows of zeros.
    return table
