"""Hashed character n-grams, which give vectors to words that training never saw.

Saved models hold rows by bucket, so a change to what a scheme hashes needs a new `kind`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.model.mapped import CheckedMatrix, checked, unchecked
from w2vcli.model.matrices import Floats, plain_rows
from w2vcli.model.quantized import QuantizedMatrix
from w2vcli.native import ngrams as native
from w2vcli.native.packed_words import pack
from w2vcli.parallel import row_blocks, run_all
from w2vcli.text.jamo import spell_out

_END_OF_LINE = "</s>"
_JAMO_MINN, _JAMO_MAXN = 3, 5
# A syllable or a Chinese character takes three bytes; "a" or "<a" takes fewer and means nothing.
_MEANINGFUL_BYTES = 3


class _Pass(NamedTuple):
    """One spelling of each word and the n-grams to take from it. An empty spelling has none."""

    spellings: Sequence[str]
    minn: int
    maxn: int
    min_bytes: int


@dataclass(frozen=True)
class NgramScheme:
    kind: Literal["char", "jamo"]
    minn: int
    maxn: int
    buckets: int

    def hash_words(self, words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Offsets and buckets: word i's n-grams fall in `buckets[offsets[i]:offsets[i + 1]]`."""
        jobs = []
        for spellings, minn, maxn, min_bytes in self._passes(words):
            starts = np.empty(len(words) + 1, np.int64)
            jobs.append((pack(spellings, starts), starts, minn, maxn, min_bytes, self.buckets))
        offsets = np.zeros(len(words) + 1, np.int64)
        for job in jobs:
            native.hash_ngrams(*job, offsets[1:], None)
        np.cumsum(offsets, out=offsets)
        buckets, cursors = np.empty(offsets[-1], np.int32), offsets.copy()
        for job in jobs:
            native.hash_ngrams(*job, cursors, buckets)
        return offsets, buckets

    def _passes(self, words: Sequence[str]) -> list[_Pass]:
        if self.kind == "char":
            spellings = ["" if word == _END_OF_LINE else word for word in words]
            return [_Pass(spellings, self.minn, self.maxn, 0)]
        letters = list(map(spell_out, words))
        hangul = [new if new != word else "" for word, new in zip(words, letters, strict=True)]
        others = [new if new == word else "" for word, new in zip(words, letters, strict=True)]
        return [
            _Pass(words, self.minn, self.maxn, _MEANINGFUL_BYTES),
            _Pass(hangul, _JAMO_MINN, _JAMO_MAXN, 0),
            # Other words are letters already, and get only the lengths that they still lack.
            _Pass(others, max(_JAMO_MINN, self.maxn + 1), _JAMO_MAXN, 0),
        ]


@dataclass(frozen=True, eq=False)
class NgramTable:
    scheme: NgramScheme
    rows: CheckedMatrix = CheckedMatrix()
    """One row a bucket."""
    kept: NDArray[np.integer] | None = None
    """In a pruned table, the bucket of each row, rising. The other buckets count as zeros."""

    def __post_init__(self) -> None:
        buckets = self.scheme.buckets if self.kept is None else len(self.kept)
        if self.shape[0] != buckets or not buckets:
            raise ValueError(f"{self.shape[0]} n-gram rows for {buckets} buckets")

    @property
    def shape(self) -> tuple[int, ...]:
        return unchecked(self, "rows").shape

    def buckets(self) -> NDArray[np.integer]:
        return np.arange(self.shape[0]) if self.kept is None else self.kept

    def find_rows(self, words: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """As `NgramScheme.hash_words`, but with each bucket's row, or -1 if it was pruned."""
        offsets, buckets = self.scheme.hash_words(words)
        return offsets, buckets if self.kept is None else self.row_of_bucket[buckets]

    @cached_property
    def row_of_bucket(self) -> NDArray[np.int32]:
        rows = np.full(self.scheme.buckets, -1, np.int32)
        rows[self.kept] = np.arange(self.shape[0])
        return rows

    def compose(
        self,
        words: Sequence[str],
        own_rows: Floats | None = None,
        *,
        out: Floats | None = None,
    ) -> Floats:
        """Each word's mean of its own row, if given, and its n-grams' rows; zeros if none."""
        means = np.empty((len(words), self.shape[1]), np.float32) if out is None else out

        def fill(block: slice) -> None:
            means[block] = 0 if own_rows is None else own_rows[block]
            counts = self.add_ngrams(words[block], means[block]) + (own_rows is not None)
            means[block] /= np.maximum(counts, 1)

        run_all(fill, row_blocks(*means.shape))
        return means

    def add_ngrams(self, words: Sequence[str], sums: Floats) -> Floats:
        """Add each word's n-gram rows to its sum. Returns how many it has, as a column."""
        offsets, rows = self.find_rows(words)
        table = checked(unchecked(self, "rows"), rows)
        if isinstance(table, QuantizedMatrix):
            sums += table.sum_rows(rows, offsets)
        else:
            native.add_rows(plain_rows(table), offsets, rows, sums)
        checked(table, rows)  # Its file may have been overwritten meanwhile.
        return np.diff(offsets).astype(np.float32)[:, None]
