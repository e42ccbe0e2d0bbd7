"""Making the vectors that users get from the two matrices that training learns."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from w2vcli.errors import UsageError
from w2vcli.model.model import Floats, Weights
from w2vcli.parallel import row_blocks
from w2vcli.settings import Matrix
from w2vcli.vocab import Vocab

_MOST_DIRECTIONS = 3
# In a small model the main directions are its topics, and none can be spared.
_WORDS_A_DIRECTION, _COLUMNS_A_DIRECTION = 20_000, 32


def check_matrix(settings: Mapping[str, Any], matrix: str) -> None:
    if matrix not in get_args(Matrix):
        raise UsageError(f"no matrix is named {matrix!r}; use {', '.join(get_args(Matrix))}")
    if matrix in ("output", "sum") and not learns_output_vectors(settings):
        raise UsageError(
            f"--matrix {matrix} needs output vectors, and hierarchical softmax learns none for "
            "words; use input or centered"
        )


def choose_matrix(
    vocab: Vocab, weights: Weights, settings: Mapping[str, Any], matrix: str
) -> Floats:
    """One vector a word: a matrix of `weights` itself where that serves, or else one new matrix.

    Also sets `weights.extra["center"]`, which an unseen word subtracts from the mean of its n-grams
    to land in the same space. Having no output vector, it is credited with the average one.
    Likewise `weights.extra["directions"]`, which `trimmed` removes.
    """
    check_matrix(settings, matrix)
    for name in ("center", "directions"):
        weights.extra.pop(name, None)
    if matrix == "output":
        return weights.output
    if weights.ngrams:
        vectors = weights.ngrams.compose(vocab.words, weights.input)
    else:
        vectors = weights.input if matrix == "input" else np.array(weights.input, order="C")
    if matrix == "input":
        return vectors

    center = np.zeros(vectors.shape[1], np.float32)
    if matrix != "trimmed" and learns_output_vectors(settings):
        vectors += weights.output
        center -= _mean_row(weights.output)
    if matrix != "sum":
        # A word that the corpus lacked keeps its zero vector, and has no part in the mean.
        learnt = vectors.any(axis=1)
        mean = _mean_row(vectors) * np.float32(len(vectors) / max(learnt.sum(), 1))
        vectors -= mean
        vectors[~learnt] = 0
        center += mean
    if weights.ngrams:
        weights.extra["center"] = center
    if matrix == "trimmed" and len(directions := _main_directions(vectors)):
        for block in row_blocks(*vectors.shape):
            vectors[block] -= vectors[block] @ directions.T @ directions
        if weights.ngrams:
            weights.extra["directions"] = directions
    return vectors


def _main_directions(centered: Floats) -> Floats:
    """The first principal components, which swamp the rest in cosines (Mu and Viswanath, 2018)."""
    words, dim = centered.shape
    count = min(_MOST_DIRECTIONS, words // _WORDS_A_DIRECTION, dim // _COLUMNS_A_DIRECTION)
    if not count or not np.isfinite(scatter := centered.T @ centered).all():
        return centered[:0]
    return np.ascontiguousarray(np.linalg.eigh(scatter).eigenvectors.T[-count:], np.float32)


def learns_output_vectors(settings: Mapping[str, Any]) -> bool:
    return settings.get("loss") != "hierarchical"


def _mean_row(matrix: Floats) -> Floats:
    return np.asarray(matrix.mean(axis=0, dtype=np.float64), np.float32)
