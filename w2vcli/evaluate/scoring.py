"""Scoring one model, or several side by side, on a set of any kind."""

import logging
from collections.abc import Sequence

from w2vcli.evaluate.analogies import AnalogySet
from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.pairs import PairSet
from w2vcli.evaluate.results import Result
from w2vcli.evaluate.sets import EvalSet
from w2vcli.model import Method


def score_set(
    items: EvalSet, lexicons: Sequence[Lexicon], *, method: Method = "add"
) -> list[Result]:
    """A result for each model."""
    if isinstance(items, AnalogySet):
        results = items.score(lexicons, method)
    else:
        assert isinstance(items, PairSet)
        results = items.score(lexicons)
    if any(result.score is None for result in results):
        logging.getLogger("w2vcli").warning(
            f"{items.name}: no score: {results[0].covered} of {results[0].items} items are covered"
        )
    return results
