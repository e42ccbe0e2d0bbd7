"""Keeping the n-gram buckets that words without a row need most."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli.model import Floats, Model
from w2vcli.model.subwords import NgramTable
from w2vcli.parallel import run_all

# The words that lose their rows are the best guide to those that were never seen.
_KEPT_WORD_WEIGHT = 0.1
_MOST_GUIDE_WORDS = 300_000
_REFIT_STEPS = 6
_REFIT_COLUMNS = 16
# Holds a refitted row near the trained one, which the unseen words still need.
_RIDGE = 0.01


def prune_ngrams(model: Model, kept_words: NDArray[np.intp], buckets: int) -> NgramTable:
    """A table of `buckets` rows, adjusted to make up for the others. Needs no projection."""
    from scipy.sparse import csr_array

    assert model.ngrams
    table = model.ngrams
    guides = np.arange(0, model.plain_words, -(-model.plain_words // _MOST_GUIDE_WORDS))
    offsets, rows = table.find_rows(model.vocab.select(guides).words)
    counts = np.diff(offsets)
    shares = np.repeat(1 / np.maximum(counts, 1), counts) * (rows >= 0)
    # Each word's vector is its row of `means` times the table.
    means = csr_array(
        (shares.astype(np.float32), np.maximum(rows, 0), offsets), (len(guides), len(table.rows))
    )
    dropped = ~np.isin(guides, kept_words)
    uses = np.where(dropped, 1, _KEPT_WORD_WEIGHT) @ means
    worth = uses * np.sqrt(np.vecdot(table.rows, table.rows))
    kept = np.sort(np.argsort(-worth, kind="stable")[:buckets])
    means, targets = means[dropped][:, kept], model.vectors[guides[dropped]]
    fitted = table.rows[kept]

    # The columns are independent, and a few at a time stay in the cache.
    def refit_columns(first: int) -> None:
        columns = np.s_[:, first : first + _REFIT_COLUMNS]
        fitted[columns] = _refit(means, fitted[columns].copy(), targets[columns])

    run_all(refit_columns, range(0, model.dim, _REFIT_COLUMNS))
    return NgramTable(table.scheme, fitted, table.buckets()[kept])


def _refit(means: Any, rows: Floats, targets: Floats) -> Floats:
    """Bring `means @ rows` nearer to `targets`, by preconditioned conjugate gradients."""
    diagonal = np.asarray((means * means).sum(axis=0) + _RIDGE, np.float32)[:, None]
    residual = means.T @ (targets - means @ rows)
    direction = residual / diagonal
    size = np.vdot(residual, direction)
    for _ in range(_REFIT_STEPS):
        if not 1e-20 < size < np.inf:
            break
        effect = means.T @ (means @ direction) + _RIDGE * direction
        step = size / np.vdot(direction, effect)
        rows += step * direction
        residual -= step * effect
        scaled, previous = residual / diagonal, size
        size = np.vdot(residual, scaled)
        direction = scaled + size / previous * direction
    return rows
