"""Scoring one model, or several side by side, on a set of any kind."""

import logging
from collections.abc import Sequence

from w2vcli.evaluate.analogies import AnalogySet
from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.pairs import PairSet
from w2vcli.evaluate.results import Result
from w2vcli.evaluate.sets import EvalSet, read_set
from w2vcli.evaluate.tagged import TaggedSet
from w2vcli.files import StrPath
from w2vcli.model import Method, Model
from w2vcli.progress import Progress, silent


def evaluate(
    model: Model,
    path: StrPath,
    *,
    limit: int | None = None,
    method: Method = "add",
    encoding: str = "utf-8",
) -> Result:
    """Score `model` on the set in a file, as `w2v eval` does."""
    return score_set(read_set(path, encoding), [Lexicon(model, limit)], method=method)[0]


def score_set(
    items: EvalSet,
    lexicons: Sequence[Lexicon],
    *,
    method: Method = "add",
    train: TaggedSet | None = None,
    progress: Progress = silent,
) -> list[Result]:
    """A result for each model. `method` is for analogies, and `train` for tagged tokens."""
    if isinstance(items, AnalogySet):
        results = items.score(lexicons, method)
    elif isinstance(items, PairSet):
        results = items.score(lexicons)
    else:
        from w2vcli.evaluate.entities import EntitySet

        results = EntitySet(items, train).score(lexicons, progress)
    if any(result.score is None for result in results):
        logging.getLogger(__name__).warning(
            f"{items.name}: no score: {results[0].covered} of {results[0].items} items are covered"
        )
    return results
