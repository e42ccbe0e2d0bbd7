"""Moving a model's vectors, and those of its unseen words, into another space."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from w2vcli.model.model import Floats, Model
from w2vcli.parallel import row_blocks


def map_rows(function: Callable[[Floats], Floats], matrix: Floats, dim: int) -> Floats:
    """A new matrix of `dim` columns, made a block of rows at a time."""
    mapped = np.empty((len(matrix), dim), np.float32)
    for block in row_blocks(*matrix.shape):
        mapped[block] = function(np.asarray(matrix[block]))
    return mapped


def transformed(model: Model, linear: Floats | None = None) -> Model:
    """The model times `linear`, less the trained matrices, which would stay in the old space.

    A mean commutes with an affine map, so the projection moves into the n-grams' rows.
    """
    dim = model.dim if linear is None else linear.shape[1]
    vectors, ngrams = model.vectors, model.ngrams
    if linear is not None:
        vectors = map_rows(lambda rows: rows @ linear, vectors, dim)
    projection = model.projection.then(linear)
    if ngrams and not (projection.linear is None and projection.offset is None):
        ngrams = replace(ngrams, rows=map_rows(projection.apply, ngrams.rows, dim))
    # With no n-grams to move into, a rotation stays as the only sign that the space has changed.
    if ngrams or (projection.linear is not None and projection.linear.shape != (dim, dim)):
        projection = replace(projection, linear=None)
    return replace(
        model,
        vectors=vectors,
        weights=None,
        ngrams=ngrams,
        projection=replace(projection, offset=None),
        sense_table=model.senses(),
        checkpoint=None,
    )
