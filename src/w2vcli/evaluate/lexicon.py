"""A model's vocabulary as evaluation sees it: cut to a limit, with case folded."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.model import Floats, Model
from w2vcli.model.selection import select_rows

DEFAULT_LIMIT = 300_000


class Found(NamedTuple):
    """A line for each word asked for."""

    rows: NDArray[np.int64]
    """-1 for a word outside the lexicon, which subwords may still give a vector."""
    vectors: Floats
    known: NDArray[np.bool_]


def fold(word: str) -> str:
    return word.upper() if word.isascii() else unicodedata.normalize("NFC", word).upper()


class Lexicon:
    """Of words that differ only in case, the earliest stands for all, as in gensim."""

    def __init__(self, model: Model, limit: int | None = None, *, subwords: bool = True) -> None:
        # A limit is there to fix which items count, and subwords would bring the others back.
        self._composes = subwords and limit is None and model.has_subwords
        learnt = _with_learnt_rows_only(model)
        self.model = model if self._composes else learnt
        self.matrix = learnt.candidates(limit or DEFAULT_LIMIT)
        self._limit = limit

    @cached_property
    def text_model(self) -> Model:
        """The model that embeds texts: all of it, unless a limit was given."""
        model = self.model
        if self._limit is not None:
            model = select_rows(model, slice(len(self.matrix)))
        return replace(model, ngrams=None) if model.has_subwords and not self._composes else model

    @cached_property
    def earliest(self) -> NDArray[np.int64]:
        """For each row, the row of its earliest case variant."""
        if len(self._rows) == len(self._folded):
            return np.arange(len(self._folded))
        return np.fromiter(map(self._rows.__getitem__, self._folded), np.int64)

    def look_up(self, words: Sequence[str]) -> Found:
        """Each word's own vector, or one from its subwords."""
        rows = np.array([self._rows.get(fold(word), -1) for word in words], np.int64)
        vectors = np.zeros((len(words), self.model.dim), np.float32)
        vectors[rows >= 0] = self.matrix[rows[rows >= 0]]
        rows[~vectors.any(axis=1)] = -1  # An untrained word's vector is zero.
        if self._composes:
            outside = np.flatnonzero(rows < 0)
            vectors[outside] = self.model.compose([words[i] for i in outside.tolist()])
        return Found(rows, vectors, np.asarray(vectors.any(axis=1)))

    def read(self, words: Sequence[str]) -> Found:
        """As `look_up`, but a word with no row is read as `query` reads it: by its morphemes."""
        found = self.look_up(words)
        if self._limit is not None:
            return found
        for at in np.flatnonzero(found.rows < 0).tolist():
            reading = self.model.read(words[at])
            if reading.how in ("row", "unknown") or (None in reading.rows and not self._composes):
                continue
            rows = [row for row in reading.rows if row is not None]
            if not all(row < len(self.matrix) and self.model.is_trained(row) for row in rows):
                continue
            (found.vectors[at],), (found.known[at],) = self.model.reader.vectors([words[at]])
            # 밥을 has the vector of 밥, but 밥 is no right answer where 밥을 is asked for.
            if reading.row is None or not self.matrix[reading.row].any():
                continue
            if reading.how == "phrase" or len(self.model.tokenize(words[at])) == 1:
                found.rows[at] = self.earliest[reading.row]
        return found

    @cached_property
    def _folded(self) -> list[str]:
        return list(map(fold, self.model.vocab.select(slice(len(self.matrix))).words))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return dict(zip(reversed(self._folded), range(len(self.matrix))[::-1], strict=True))


def _with_learnt_rows_only(model: Model) -> Model:
    """A subword model fills a never-trained word's row from n-grams. It is to count as unseen."""
    if not (model.has_subwords and model.weights):
        return model
    learnt = model.weights.input.any(axis=1, keepdims=True)
    return model if learnt.all() else replace(model, vectors=model.vectors * learnt)
