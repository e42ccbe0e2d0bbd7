"""Giving vectors fewer dimensions, or length 1."""

import logging
from dataclasses import replace

import numpy as np

from w2vcli.errors import UsageError
from w2vcli.model import Floats, Model, require_model
from w2vcli.model.matrices import unit
from w2vcli.model.transforms import map_rows, transformed
from w2vcli.parallel import row_blocks

# The rarer words' noise would have a say in the axes.
_FITTED_WORDS = 30_000

_log = logging.getLogger(__name__)


def reduce_dim(model: Model, dim: int) -> Model:
    """The model along its `dim` principal axes."""
    require_model(model)
    reduced = transformed(model, principal_axes(model, dim))
    return normalized(reduced) if model.projection.normalized else reduced


def principal_axes(model: Model, dim: int) -> Floats:
    """The `dim` columns that keep cosines best. The mean stays in, as it is part of a cosine."""
    if not 1 <= dim <= model.dim:
        raise UsageError(f"--dim must be from 1 to the vectors' own {model.dim}, not {dim}")
    rows, scatter = model.candidates(_FITTED_WORDS), np.zeros((model.dim, model.dim))
    for block in row_blocks(*rows.shape):
        directions = unit(rows[block])
        scatter += directions.T @ directions
    variances, axes = np.linalg.eigh(scatter)
    share = variances[-dim:].sum() / max(variances.sum(), 1e-30)
    _log.info(f"{dim} of {model.dim} dimensions keep {share:.0%} of the variance")
    return np.ascontiguousarray(axes[:, ::-1][:, :dim], np.float32)


def normalized(model: Model) -> Model:
    return replace(
        model,
        vectors=map_rows(unit, model.vectors, model.dim),
        projection=replace(model.projection, normalized=True),
        sense_table=model.senses(),  # They could no longer be found from the vectors.
    )
