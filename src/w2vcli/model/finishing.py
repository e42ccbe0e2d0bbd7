"""Making the vectors that users get from the matrices that training learns."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError
from w2vcli.model.model import Floats, Model
from w2vcli.model.projection import Projection
from w2vcli.model.weights import Objective, Weights
from w2vcli.parallel import row_blocks
from w2vcli.settings import Matrix
from w2vcli.vocab import Vocab

_OUTPUT_SHARE = 0.7
"""Input vectors know more of grammar, and output vectors of meaning."""
_WHITENING = 0.2
"""The power of its variance that each principal component is divided by; 0.5 would equal them."""
_LEAST_VARIANCE = 0.25
"""As a share of the mean. A weaker component is mostly noise."""
_SAMPLE_ROWS = 10_000
_MOST_DIRECTIONS = 3
# In a small model the main directions are its topics, and none can be spared.
_WORDS_A_DIRECTION, _COLUMNS_A_DIRECTION = 20_000, 32


def check_matrix(objective: Objective, matrix: str) -> None:
    if matrix not in get_args(Matrix):
        raise UsageError(f"no matrix is named {matrix!r}; use {', '.join(get_args(Matrix))}")
    if matrix in ("output", "sum") and objective.has_tree:
        raise UsageError(
            f"--matrix {matrix} needs output vectors, and hierarchical softmax learns none for "
            "words; use input or demeaned"
        )


def finish(
    vocab: Vocab, weights: Weights, matrix: str, *, keep_weights: bool = True, **parts: Any
) -> Model:
    """The model whose vectors `--matrix` names. `parts` are its other fields.

    Without `keep_weights`, the vectors may overwrite the input rows, which saves a matrix.
    """
    check_matrix(weights.objective, matrix)
    vectors, projection = _make_vectors(vocab, weights, matrix, keep_weights)
    # N-grams are input rows, so they say nothing of a word's output vector.
    ngrams = None if matrix == "output" else weights.ngrams
    if ngrams is None:
        projection = Projection(matrix)
    model = Model(vocab, vectors, weights, ngrams=ngrams, projection=projection, **parts)
    if ngrams:  # A word that was never trained is no better known than an unseen one.
        untrained = np.flatnonzero(~weights.input.any(axis=1))
        for block in row_blocks(len(untrained), model.dim):
            vectors[untrained[block]] = model.compose(list(map(vocab.word, untrained[block])))
    return model if keep_weights else replace(model, weights=None)


def with_matrix(model: Model, matrix: str) -> Model:
    """The same full model, with other vectors."""
    assert model.weights
    made = finish(model.vocab, model.weights, matrix)
    return replace(model, vectors=made.vectors, ngrams=made.ngrams, projection=made.projection)


def _make_vectors(
    vocab: Vocab, weights: Weights, matrix: str, keep_weights: bool
) -> tuple[Floats, Projection]:
    """A matrix of `weights` itself where that serves, or else one new matrix.

    Each step that is done to it is also added to the projection, for unseen words.
    """
    projection = Projection(matrix)
    if matrix == "output":
        return np.require(weights.output, requirements="A"), projection
    if weights.ngrams:
        vectors = weights.ngrams.compose(vocab.words, weights.input)
        vectors[: weights.whole_words] = weights.input[: weights.whole_words]
    else:
        as_is = matrix == "input" or not keep_weights
        vectors = weights.input if as_is else np.array(weights.input, order="C")
    if matrix == "input":
        return vectors, projection

    # An untrained word keeps its zero vector, and has no part in any mean.
    learnt = np.asarray(vectors.any(axis=1))
    if weights.positions is not None:  # As the word enters a hidden vector, at no known offset.
        vectors *= (typical := weights.positions.mean(axis=0))
        projection = projection.then(typical)
    if matrix in ("blended", "sum", "centered") and not weights.objective.has_tree:
        output, share = weights.output, np.float32(1)
        if matrix == "blended":
            share *= _OUTPUT_SHARE * _spread(vectors, learnt) / max(_spread(output, learnt), 1e-30)
        for block in row_blocks(*vectors.shape):
            vectors[block] += share * output[block]
        # An unseen word has no output vector, and is credited with the average one.
        projection = projection.then(offset=share * _mean_row(output, learnt))
    if matrix != "sum":
        vectors -= (mean := _mean_row(vectors, learnt))
        vectors[~learnt] = 0
        projection = projection.then(offset=-mean)
    if matrix in ("trimmed", "blended") and (evening := _evening(vectors, matrix)) is not None:
        for block in row_blocks(*vectors.shape):
            vectors[block] = vectors[block] @ evening
        projection = projection.then(evening)
    return vectors, projection


def _evening(centered: Floats, matrix: str) -> Floats | None:
    """A map that weakens the first principal components, which swamp the rest in cosines.

    `trimmed` removes a few (Mu and Viswanath, 2018), and `blended` whitens a little.
    """
    words, dim = centered.shape
    count = min(_MOST_DIRECTIONS, words // _WORDS_A_DIRECTION, dim // _COLUMNS_A_DIRECTION)
    if not count or dim > words or not np.isfinite(scatter := centered.T @ centered).all():
        return None
    variances, directions = np.linalg.eigh(scatter)
    if matrix == "trimmed":
        scales = np.arange(dim) < dim - count
    else:
        scales = np.maximum(variances / variances.mean(), _LEAST_VARIANCE) ** -_WHITENING
    return np.asarray(directions * scales @ directions.T, np.float32)


def _mean_row(matrix: Floats, learnt: NDArray[np.bool_]) -> Floats:
    """The rows that were not `learnt` are zeros."""
    return np.asarray(matrix.sum(axis=0, dtype=np.float64) / max(learnt.sum(), 1), np.float32)


def _spread(matrix: Floats, learnt: NDArray[np.bool_]) -> float:
    """How far the rows are from their mean, on average."""
    sample = matrix[np.flatnonzero(learnt)[:: 1 + len(matrix) // _SAMPLE_ROWS]]
    return float(np.linalg.norm(sample - sample.mean(axis=0), axis=1).mean()) if len(sample) else 0
