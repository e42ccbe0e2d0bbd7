"""Keeping some of a model's words."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli.model.mapped import checked, unchecked
from w2vcli.model.model import Floats, Model
from w2vcli.model.senses import SenseTable, word_of_sense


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

    def rows_of(owner: object, name: str) -> Floats:
        """A slice of a mapped matrix is checked only if it is used."""
        matrix = unchecked(owner, name)
        return (matrix if isinstance(rows, slice) else checked(matrix))[rows]

    vectors, weights = rows_of(model, "vectors"), model.weights
    if weights:
        if not (isinstance(rows, slice) and not rows.start):
            weights = weights.with_ngrams_for_all(model.vocab)
        is_shared = unchecked(weights, "input") is unchecked(model, "vectors")
        # A Huffman tree's nodes mean nothing beside another vocabulary.
        no_tree = unchecked(weights, "output")[:0]
        weights = replace(
            weights,
            input=vectors if is_shared else rows_of(weights, "input"),
            output=no_tree if weights.objective.has_tree else rows_of(weights, "output"),
            whole_words=min(weights.whole_words, len(vectors)),
            noise=part(weights.noise),
            biases=part(weights.biases),
            squared_gradients=part(weights.squared_gradients),
        )
    vocab = model.vocab.select(rows)
    return replace(model, vocab=vocab, vectors=vectors, weights=weights, sense_table=senses)


def without_cut_senses(model: Model) -> Model:
    """If a file's first rows end among a word's senses, drop those, which would pass for words."""
    if model.sense_table is not None or model.weights or model.plain_words < len(model):
        return model
    end, last = len(model), word_of_sense(model.vocab, len(model) - 1)
    while last is not None and end > 1 and word_of_sense(model.vocab, end - 1) == last:
        end -= 1
    return replace(model, vocab=model.vocab.select(slice(end)), vectors=model.vectors[:end])
