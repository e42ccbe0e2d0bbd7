"""From the queries that a `Model` is given to their answers."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError
from w2vcli.model.matrices import Floats
from w2vcli.model.search.expressions import Term, parse_plainly
from w2vcli.model.search.operands import Neighbour, Operands, nearest
from w2vcli.model.search.spelling import UnknownWordError, UntrainedWordError

if TYPE_CHECKING:
    from w2vcli.model.model import Model

Word: TypeAlias = str | int | np.integer[Any]
"""A whole number, such as an item's id, stands for its digits and not for a row."""
Query: TypeAlias = Word | Sequence[Term] | NDArray[np.floating[Any]]
"""A word, an expression such as `king - man + woman`, its terms, or a vector."""
Metric: TypeAlias = Literal["cosine", "dot"]
AnalogyMethod: TypeAlias = Literal["add", "mul"]

WORD_TYPES = (str, int, np.integer)
_BATCH_QUERIES = 2048
_BATCH_ANSWERS = 1 << 20

_log = logging.getLogger(__name__)


def spelling_of(word: object) -> str:
    if not isinstance(word, WORD_TYPES) or isinstance(word, bool):
        raise UsageError(f"a word must be a str or an int, not {type(word).__name__} {word!r}")
    return str(word)


def batch_size(k: int) -> int:
    """How many queries to search for at once, so that their answers take bounded memory."""
    return max(1, min(_BATCH_QUERIES, _BATCH_ANSWERS // max(k, 1)))


@dataclass(slots=True)
class Search:
    model: "Model"
    k: int
    metric: Metric
    method: AnalogyMethod
    limit: int | None
    min_score: float | None

    def __post_init__(self) -> None:
        _check_scoring(self.metric, self.method)
        if self.k < 1 or (self.limit is not None and self.limit < 1):
            raise UsageError(f"k and limit must be at least 1, not {self.k} and {self.limit}")
        if self.min_score is not None and math.isnan(self.min_score):
            raise UsageError("the least score must be a number, not nan")

    def one(self, query: Query) -> list[Neighbour]:
        return self._answer([self.operands(query)])[0]

    def many(self, queries: Iterable[Query], strict: bool) -> list[list[Neighbour]]:
        if isinstance(queries, str):
            raise UsageError("neighbours_batch takes a list of queries; for one, use neighbours")
        unknown: list[str] = []

        def look_up(query: Query) -> Operands | None:
            try:
                return self.operands(query)
            except UnknownWordError as error:
                if strict:
                    raise
                unknown.append(error.word)
                return None

        answers: list[list[Neighbour]] = []
        pending = map(look_up, queries)
        while batch := list(islice(pending, batch_size(min(self.k, len(self.model))))):
            known = [operands for operands in batch if operands]
            found = iter(self._answer(known) if known else ())
            answers += [next(found) if operands else [] for operands in batch]
        if unknown:
            _log.warning(
                f"{len(unknown):,} of {len(answers):,} queries have no answer, for an unknown or "
                f"untrained word such as {unknown[0]!r}"
            )
        return answers

    def operands(self, query: Query) -> Operands:
        operands = _operands(self.model, query)
        for row in operands.rows:
            if not self.model.is_trained(row):
                raise UntrainedWordError(self.model.vocab.word(row))
        return operands

    def candidates(self) -> Floats:
        """The rows to search. `query.suggestions` overrides this and `operands`."""
        return self.model.candidates(self.limit)

    def _answer(self, queries: list[Operands]) -> list[list[Neighbour]]:
        matrix = self.candidates()
        k, cosine = min(self.k, len(matrix)), self.metric == "cosine"
        found = nearest(matrix, self.model.vocab, queries, k, cosine, self.method == "mul")
        self.model.check_file()
        if self.min_score is None:
            return found
        return [[near for near in words if near.score >= self.min_score] for words in found]


def similarity(model: "Model", first: Query, second: Query, metric: Metric) -> float:
    _check_scoring(metric, "add")
    cosine = metric == "cosine"
    a, b = _total(model, first, cosine), _total(model, second, cosine)
    scale = math.sqrt(a.dot(a) * b.dot(b)) if cosine else 1
    return float(a.dot(b)) / scale if scale else 0.0


def _total(model: "Model", query: Query, cosine: bool) -> NDArray[np.float64]:
    if isinstance(query, str) and model.find(query) is None:
        query = model.parse_text(query)
    if isinstance(query, WORD_TYPES):
        return model[query].astype(np.float64)
    return np.asarray(_operands(model, query).total(cosine)[0], np.float64)


def _operands(model: "Model", query: Query) -> Operands:
    if isinstance(query, np.ndarray):
        if query.shape != (model.dim,) or not np.isfinite(query).all():
            raise UsageError(f"a query vector must hold {model.dim} finite numbers")
        return Operands(query.astype(np.float32)[None], [1], set())
    if isinstance(query, WORD_TYPES):
        if (row := model.find(query)) is not None:
            return Operands(model.vectors[row : row + 1], [1], {row})
        if plain := parse_plainly(str(query), model.vocab.row):
            return Operands(model.vectors[plain[0]], plain[1], set(plain[0]))
        terms = model.parse(query) if isinstance(query, str) else [Term(str(query), 1)]
    else:
        terms = list(cast(Sequence[Term], query)) if isinstance(query, Sequence) else []
    if not terms or not all(isinstance(term, Term) for term in terms):
        raise UsageError("a query is a word, an expression such as 'a - b + c', or an array")
    words = [term.word for term in terms]
    rows = {row for word in words for row in model.read(word).rows if row is not None}
    return Operands(model[words], [term.sign for term in terms], rows)


def _check_scoring(metric: str, method: str) -> None:
    if metric not in ("cosine", "dot") or method not in ("add", "mul"):
        raise UsageError(f"metric is cosine or dot and method add or mul, not {metric}, {method}")
    if (metric, method) == ("dot", "mul"):
        raise UsageError("the method mul multiplies cosines, so it cannot take the metric dot")
