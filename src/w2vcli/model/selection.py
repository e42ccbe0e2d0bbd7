"""Keeping some of a model's words."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.model.model import Model, Weights


def select_rows(model: Model, rows: slice | NDArray[np.integer]) -> Model:
    """A slice shares the model's memory. N-grams are kept, so the other words become unseen."""
    vectors, weights = model.vectors[rows], model.weights
    if weights:
        # A Huffman tree's nodes mean nothing beside another vocabulary.
        is_tree = model.settings.get("loss") == "hierarchical" or not len(weights.output)
        weights = Weights(
            input=vectors if weights.input is model.vectors else weights.input[rows],
            output=weights.output[:0] if is_tree else weights.output[rows],
            ngrams=weights.ngrams,
            extra={
                name: array if name in ("center", "directions") else array[rows]
                for name, array in weights.extra.items()
                if name in ("center", "directions") or array.shape[:1] == (len(model.vocab),)
            },
        )
    return Model(model.vocab.select(rows), vectors, weights, model.settings)
