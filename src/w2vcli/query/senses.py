"""Which of a word's trained senses a sentence uses."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.model import Floats, Metric, Model, Neighbour, require_model
from w2vcli.model.matrices import unit
from w2vcli.model.senses import WINDOW, Sense, sif_weights

# How far a difference in cosine with the context outweighs a difference in frequency.
_CHOOSING_SHARPNESS = 20
# People rate two words as close if any of their senses are, so a blend keeps some of each.
_BLENDING_SHARPNESS = 3
_COMMON_WORDS = 20_000
_MARKED = re.compile("(.*?)<b>.*?</b>(.*)", re.DOTALL)


class Meaning(NamedTuple):
    name: str
    vector: Floats
    share: float
    """Of the word's occurrences, or in a sentence, the probability of this sense."""


def neighbours_of(
    model: Model,
    word: str,
    meanings: Sequence[Meaning],
    k: int = 10,
    *,
    metric: Metric = "cosine",
    limit: int | None = None,
) -> list[list[Neighbour]]:
    """The `k` nearest words to each meaning, other than `word` itself.

    Rare words crowd around any narrow meaning and name it badly, so by default they are left out.
    """
    limit = limit or max(_COMMON_WORDS, len(model) // 4)
    row = model.read(word).row
    itself = word if row is None else model.vocab.word(row)
    vectors = [meaning.vector for meaning in meanings]
    found = model.neighbours_batch(vectors, k + 1, metric=metric, limit=limit)
    return [[near for near in words if near.word != itself][:k] for words in found]


def trained_senses(model: Model, word: str) -> list[Meaning]:
    """Empty for a word that stayed whole, and for any word of an ordinary model."""
    row = model.read(word).row
    senses = [] if row is None else model.senses_of(row)
    return [_meaning(model, sense) for sense in senses]


class SenseChooser:
    """Needs nothing but the vectors, so it serves files in every format."""

    def __init__(self, model: Model) -> None:
        require_model(model)
        self._model = model

    def require_senses(self) -> None:
        if self._model.plain_words == len(self._model):
            raise W2VError(
                "these vectors hold one sense a word; train with --senses 3, "
                "or split a single vector with query --senses"
            )

    def choose(self, word: str, sentence: str) -> Meaning:
        """The likeliest sense of `word` where it first occurs in `sentence`."""
        model = self._model
        row, rows = model.row_of(word), self._rows(sentence)
        if row not in rows:
            raise W2VError(
                f"'{word}' is not in the sentence; part its words with spaces, as in the corpus"
            )
        senses = model.senses_of(row)
        if not senses:
            return _meaning(model, Sense(row, 1.0))
        at = rows.index(row)
        fits = self._fits(row, senses, rows[:at], rows[at + 1 :])
        if not fits.any():
            raise W2VError(f"no other word of the sentence is known, so '{word}' has no context")
        chances = np.exp(_CHOOSING_SHARPNESS * fits) * [sense.share for sense in senses]
        chances /= chances.sum()
        return _meaning(model, Sense(senses[chances.argmax()].row, float(chances.max())))

    def in_contexts(self, vectors: Floats, rows: NDArray[np.int64], texts: Sequence[str]) -> Floats:
        """`vectors` with each word's senses weighted by how well they suit its text.

        A text marks the word with <b> and </b>. A negative row stands for an unknown word.
        """
        model = self._model
        if model.plain_words == len(model):
            return vectors
        vectors = vectors.copy()
        for number, (row, text) in enumerate(zip(rows.tolist(), texts, strict=True)):
            senses = model.senses_of(row) if row >= 0 else []
            if senses and (sides := _MARKED.fullmatch(text)):
                fits = self._fits(row, senses, *map(self._rows, sides.groups()))
                weights = np.exp(_BLENDING_SHARPNESS * fits)
                vectors[number] = weights / weights.sum() @ model.vectors[[s.row for s in senses]]
        return vectors

    def _rows(self, text: str) -> list[int]:
        """The rows of the known words. Capitals and punctuation make no word unknown."""

        def find(word: str) -> int | None:
            row = self._model.find(word)
            return self._model.find(word.lower()) if row is None else row

        rows = (
            find(word)
            for token in self._model.tokenize(text)
            for word in ([token] if find(token) is not None else re.findall(r"\w+", token))
        )
        return [row for row in rows if row is not None]

    def _fits(
        self, row: int, senses: list[Sense], before: list[int], after: list[int]
    ) -> NDArray[np.float32]:
        """Each sense's cosine with the words around `row`; zeros if there are none."""
        vectors = self._model.vectors
        rows = np.array(before[-WINDOW:] + after[:WINDOW], np.int64)
        # Most files hold no counts, so Zipf's law gives each row its frequency.
        weights = sif_weights(0.1 / (rows + 1)).astype(np.float32) * (rows != row)
        return unit(vectors[[sense.row for sense in senses]]) @ unit(weights @ unit(vectors[rows]))


def _meaning(model: Model, sense: Sense) -> Meaning:
    return Meaning(model.vocab.word(sense.row), np.array(model.vectors[sense.row]), sense.share)
