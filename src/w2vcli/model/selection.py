"""Keeping some of a model's words."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.model.model import Floats, Model
from w2vcli.model.senses import SenseTable


def select_rows(model: Model, rows: slice | NDArray[np.integer]) -> Model:
    """A slice shares the model's memory. N-grams are kept, so the other words become unseen.

    A word keeps all its senses or none, and they stay after the plain words.
    """
    senses = SenseTable.empty()
    if model.plain_words < len(model):
        numbers = np.arange(len(model))[rows]
        kept, senses = model.senses().select(numbers, len(model))
        is_prefix = np.array_equal(kept, np.arange(len(kept)))
        rows = slice(len(kept)) if is_prefix else kept

    def part(array: Floats | None) -> Floats | None:
        return None if array is None else array[rows]

    vectors, weights = model.vectors[rows], model.weights
    if weights:
        weights = replace(
            weights,
            input=vectors if weights.input is model.vectors else weights.input[rows],
            # A Huffman tree's nodes mean nothing beside another vocabulary.
            output=weights.output[:0] if weights.objective.has_tree else weights.output[rows],
            noise=part(weights.noise),
            biases=part(weights.biases),
            squared_gradients=part(weights.squared_gradients),
        )
    vocab = model.vocab.select(rows)
    return replace(model, vocab=vocab, vectors=vectors, weights=weights, sense_table=senses)
