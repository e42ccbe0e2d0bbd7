"""One skip-gram update, number by number."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from w2vcli.errors import UsageError
from w2vcli.model import Floats, Model
from w2vcli.model.matrices import Doubles


class Step(NamedTuple):
    """The centre word meeting one other word."""

    word: str
    target: int
    """1 for a context word and 0 for a negative."""
    centre: Doubles
    other: Doubles
    products: Doubles
    dot: float
    score: float
    error: float
    centre_change: Doubles
    other_change: Doubles
    centre_after: Doubles
    other_after: Doubles
    score_centre_moved: float
    score_both_moved: float


def explain(
    model: Model,
    word: str,
    contexts: Sequence[str],
    negatives: Sequence[str],
    rate: float,
    scoring: Literal["sigmoid", "linear"] = "sigmoid",
) -> Iterator[Step]:
    """With `linear`, each step starts from the centre's latest value.

    With `sigmoid`, as in training, all start from its first value, and their changes add up.
    """
    others = [*contexts, *negatives]
    if not others:
        raise UsageError("name a word to move toward with --context, or away from with --negative")
    if len(set(others)) < len(others):
        raise UsageError("a word is given twice; name each context or negative word once")
    if not 0 < rate <= 1000:
        raise UsageError(f"--lr is {rate}; it must be above 0 and at most 1000")

    def squash(dot: float) -> float:
        return float(dot if scoring == "linear" else np.exp(-np.logaddexp(0, -dot)))

    latest = centre = _as_written(_input_vector(model, word))
    vectors = [_as_written(_output_vector(model, other)) for other in others]
    for index, (name, other) in enumerate(zip(others, vectors, strict=True)):
        centre = latest if scoring == "linear" else centre
        target, dot = int(index < len(contexts)), float(centre @ other)
        error = target - squash(dot)
        centre_change, other_change = rate * error * other, rate * error * centre
        latest, moved = latest + centre_change, other + other_change
        yield Step(
            name, target, centre, other, centre * other, dot, squash(dot), error,
            centre_change, other_change, latest, moved,
            squash(float(latest @ other)), squash(float(latest @ moved)),
        )  # fmt: skip


def _as_written(vector: Floats) -> Doubles:
    """The shortest decimals, so that 0.2 in a file is 0.2 in the sums, as it would be by hand."""
    return vector.astype(str).astype(np.float64)


def _input_vector(model: Model, word: str) -> Floats:
    if model.weights is None or None in model.read(word).rows or not _has_output_vectors(model):
        return model[word]
    return model.weights.input_vector(model.vocab, model.row_of(word))


def _output_vector(model: Model, word: str) -> Floats:
    """A file with one vector a word uses it for both roles."""
    if model.weights is None or not _has_output_vectors(model):
        return model[word]
    return np.array(model.weights.output[model.row_of(word)])


def _has_output_vectors(model: Model) -> bool:
    return model.weights is not None and not model.weights.objective.has_tree
