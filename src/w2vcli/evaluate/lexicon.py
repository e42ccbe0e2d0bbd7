"""A model's vocabulary as evaluation sees it: cut to a limit, with case folded."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.model import Floats, Model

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
        self.model = model
        self.matrix = model.candidates(limit or DEFAULT_LIMIT)
        # A limit is there to fix which items count, and subwords would bring the others back.
        self._composes = subwords and limit is None and model.has_subwords
        self._folded = list(map(fold, model.words[: len(self.matrix)]))
        self._rows = dict(zip(reversed(self._folded), range(len(self.matrix))[::-1], strict=True))

    @cached_property
    def earliest(self) -> NDArray[np.int64]:
        """For each row, the row of its earliest case variant."""
        if len(self._rows) == len(self._folded):
            return np.arange(len(self._folded))
        return np.fromiter(map(self._rows.__getitem__, self._folded), np.int64)

    def look_up(self, words: Sequence[str]) -> Found:
        rows = np.array([self._rows.get(fold(word), -1) for word in words], np.int64)
        known = rows >= 0
        vectors = np.zeros((len(words), self.model.dim), np.float32)
        vectors[known] = self.matrix[rows[known]]
        if self._composes:
            outside = np.flatnonzero(~known)
            vectors[outside] = self.model.compose([words[i] for i in outside.tolist()])
            known[outside] = vectors[outside].any(axis=1)
        return Found(rows, vectors, known)
