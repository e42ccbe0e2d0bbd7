"""Sense rows, `bank#1` and `bank#2`, which follow all the plain words of a model.

A name proves nothing, since a corpus may hold the token `c#1`. A row is a sense only if the plain
word's vector is a weighted mean of it and its fellows. Every format keeps that, so a word-level
file knows its senses and their shares with no table beside it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import count, takewhile
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.vocab import Vocab

# Wide enough for a file that another tool has rounded to four digits.
_TOLERANCE = 2e-3
_SENSE_NAME = re.compile(r"(.+)#\d+", re.DOTALL)
# A word of this frequency counts half as much as a rare one (Arora, Liang and Ma, 2017).
_HALVING_FREQUENCY = 1e-3

WINDOW = 5
"""The words on each side that make a context. More would find topics rather than senses."""


class Sense(NamedTuple):
    row: int
    share: float


class SenseTable(NamedTuple):
    """For each of a model's last rows, the row of its word and its share of that word."""

    words: NDArray[np.int64]
    shares: NDArray[np.float32]

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.int64), np.empty(0, np.float32))

    @classmethod
    def infer(cls, vocab: Vocab, vectors: NDArray[np.float32], first: int) -> Self:
        """From the names and the vectors of the rows from `first` on."""
        words = [word_of_sense(vocab, row) or 0 for row in range(first, len(vocab))]
        found = dict(sense for word in set(words) for sense in infer_senses(vocab, vectors, word))
        shares = [found.get(row, 0) for row in range(first, len(vocab))]
        return cls(np.array(words, np.int64), np.array(shares, np.float32))

    def of(self, row: int, first: int) -> list[Sense]:
        """The senses of the word in `row`, in a model whose senses start at row `first`."""
        found = np.flatnonzero((self.words == row) & (self.shares > 0)).tolist()
        return [Sense(first + at, float(self.shares[at])) for at in found]

    def select(self, rows: NDArray[np.integer], size: int) -> tuple[NDArray[np.integer], Self]:
        """Of a model's `size` rows: the words among `rows`, then their complete sets of senses."""
        first = size - len(self.words)
        words = rows[rows < first]
        new_rows = np.full(size, -1)
        new_rows[rows] = 0
        new_rows[words] = np.arange(len(words))
        new_rows[self.words[new_rows[first:] < 0]] = -1
        kept = np.flatnonzero(new_rows[self.words] >= 0)
        table = type(self)(new_rows[self.words[kept]], self.shares[kept])
        return np.concatenate([words, first + kept]), table


def sif_weights(frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    """How much a word counts in a context or a text: the commonest say nothing of the topic."""
    return _HALVING_FREQUENCY / (_HALVING_FREQUENCY + frequencies)


def sense_names(word: str) -> Iterator[str]:
    return (f"{word}#{number}" for number in count(1))


def word_of_sense(vocab: Vocab, row: int) -> int | None:
    """The row of the word that this row is named as a sense of."""
    name = _SENSE_NAME.fullmatch(vocab.word(row))
    return vocab.row(name[1]) if name else None


def infer_senses(vocab: Vocab, vectors: NDArray[np.float32], row: int) -> list[Sense]:
    """The senses of the word in `row`, each with its share of the word's occurrences."""
    named = map(vocab.row, sense_names(vocab.word(row)))
    rows = [row for row in takewhile(lambda row: row is not None, named) if row is not None]
    if len(rows) < 2:
        return []
    word, candidates = vectors[row].astype(np.float64), vectors[rows].astype(np.float64)
    shares = np.linalg.lstsq(candidates.T, word)[0]
    parts = shares > _TOLERANCE
    miss = np.linalg.norm(word - shares[parts] @ candidates[parts])
    if parts.sum() < 2 or miss > _TOLERANCE * np.linalg.norm(word):
        return []
    total = shares[parts].sum()
    return [Sense(rows[at], float(shares[at] / total)) for at in np.flatnonzero(parts)]


def count_plain_words(vocab: Vocab, vectors: NDArray[np.float32]) -> int:
    """How many rows come before the senses: all of them, in most models."""

    def is_sense(row: int) -> bool:
        word = word_of_sense(vocab, row)
        return word is not None and any(row == s.row for s in infer_senses(vocab, vectors, word))

    first = end = len(vocab)
    if not end or not is_sense(end - 1):
        return end
    while first and "#" in vocab.word(first - 1):
        first -= 1
    return bisect_left(range(end), True, first, key=is_sense)
