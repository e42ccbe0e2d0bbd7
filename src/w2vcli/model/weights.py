"""The matrices that training learns, and what it fitted them to."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.model.mapped import CheckedMatrix, checked_row
from w2vcli.model.matrices import Floats
from w2vcli.model.subwords import NgramTable
from w2vcli.vocab import Vocab


@dataclass(frozen=True)
class Objective:
    """What the dot product of an input vector and an output vector was trained to mean."""

    model: str
    """As `--model` names it."""
    loss: Literal["negative", "hierarchical", "softmax"] | None = None
    """None for the methods that fit counts, GloVe and SVD."""
    combine: Literal["mean", "sum"] = "mean"
    """How the input vectors of a context are joined."""
    redrawn_negatives: int = 0
    """fastText's `-neg`: it draws a noise word again if that is the target, which w2v does not."""

    @classmethod
    def of(
        cls,
        model: str,
        loss: Literal["negative", "hierarchical", "softmax"] = "negative",
        combine: Literal["mean", "sum"] = "mean",
    ) -> Self:
        """From a run's options, in which a method that fits counts ignores the last two."""
        return cls(model) if model in ("glove", "svd") else cls(model, loss, combine)

    @property
    def has_tree(self) -> bool:
        """Whether the output rows belong to the nodes of a Huffman tree, and not to words."""
        return self.loss == "hierarchical"


@dataclass(frozen=True, eq=False)
class Weights:
    """Exactly what training learnt. Rows may be padded, so the matrices need not be contiguous."""

    input: CheckedMatrix = CheckedMatrix()
    """Each word's own row. With subwords, its input vector is the mean of this and its n-grams."""
    output: CheckedMatrix = CheckedMatrix()
    """Context rows, or a tree's inner nodes and one unused row. Empty if the tree was dropped."""
    ngrams: NgramTable | None = None
    _: KW_ONLY
    objective: Objective
    whole_words: int = 0
    """So many of the first words take no n-grams: the input vector of each is its own row."""
    noise: Floats | None = None
    """The probability with which negative sampling drew each word, if that is known."""
    biases: Floats | None = None
    """GloVe's two for each word: as a word, and as a context."""
    positions: Floats | None = None
    """The positional model's weights: a row for each place in the window."""
    squared_gradients: Floats | None = None
    """AdaGrad's sums for each word. Only a checkpoint keeps them."""

    def arrays(self) -> dict[str, Floats]:
        """All that changes during training, by name."""
        named = {
            "input": self.input,
            "output": self.output,
            "ngrams": self.ngrams.rows if self.ngrams else None,
            "biases": self.biases,
            "positions": self.positions,
            "squared_gradients": self.squared_gradients,
        }
        return {name: array for name, array in named.items() if array is not None}

    def has_learnt(self, row: int) -> bool:
        """Whether training reached the word itself, and not only n-grams that it shares."""
        own = checked_row(self, "input", row)
        return bool(own[0] or own.any())

    def input_vector(self, vocab: Vocab, row: int) -> Floats:
        own = self.input[row : row + 1]
        if self.ngrams and row >= self.whole_words:
            own = self.ngrams.compose([vocab.word(row)], own)
        return np.array(own[0])

    def with_ngrams_for_all(self, vocab: Vocab) -> Self:
        """The same input vectors, with no whole words: their own rows make up the difference."""
        if not (self.ngrams and self.whole_words):
            return self
        rows = np.array(self.input)
        whole, sums = rows[: self.whole_words], np.zeros_like(rows[: self.whole_words])
        counts = self.ngrams.add_ngrams(vocab.words[: self.whole_words], sums)
        np.subtract((1 + counts) * whole, sums, out=whole, where=whole.any(axis=1, keepdims=True))
        return replace(self, input=rows, whole_words=0)

    def forget(self, untrained: NDArray[np.bool_], vocab: Vocab) -> None:
        """Zero the rows that only `untrained` words use, which would pass for learnt ones."""
        self.input[untrained] = 0
        if not self.objective.has_tree:
            self.output[untrained] = 0
        if self.ngrams:
            offsets, buckets = self.ngrams.scheme.hash_words(vocab.words)
            trained = np.zeros(len(self.ngrams.rows), bool)
            trained[buckets[np.repeat(~untrained, np.diff(offsets))]] = True
            self.ngrams.rows[~trained] = 0


def noise_by_count(counts: NDArray[np.int64], power: float) -> Floats:
    """The noise of a file that records only its counts."""
    odds = np.maximum(counts, 1).astype(np.float32) ** np.float32(power)
    return np.asarray(odds / odds.sum(dtype=np.float64), np.float32)
