"""The words of a model, in row order."""

import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.native import packed_words as native


class PackedWords(NamedTuple):
    """Words end to end as UTF-8: word i is `text[offsets[i]:offsets[i + 1]]`."""

    text: bytes
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        offsets = np.empty(len(words) + 1, np.int64)
        return cls(native.pack(words, offsets), offsets)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        sizes = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
        return cls(b"".join(part.text for part in parts), np.cumsum(sizes, dtype=np.int64))


class Vocab:
    """Packed words become Python strings only on demand, which one query never makes."""

    def __init__(
        self, words: list[str] | PackedWords, counts: NDArray[np.int64] | None = None
    ) -> None:
        self.counts = counts
        """None for vector files that store no counts."""
        if isinstance(words, PackedWords):
            self.packed = words
            self._size = len(words.offsets) - 1
        else:
            self.words = words
            self._size = len(words)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocab, (self.packed, self.counts)

    def __len__(self) -> int:
        return self._size

    @cached_property
    def words(self) -> list[str]:
        """Bytes that are not UTF-8 are held as surrogate escapes, and written back intact."""
        return native.unpack(*self.packed)

    @cached_property
    def packed(self) -> PackedWords:
        return PackedWords.of(self.words)

    def word(self, row: int) -> str:
        text, offsets = self.packed
        row = range(len(self))[row]
        return text[offsets[row] : offsets[row + 1]].decode(errors="surrogateescape")

    @cached_property
    def row(self) -> Callable[[object], int | None]:
        """Gives the row of exactly this word, or None. An int stands for its digits."""
        return self.finder.row

    @cached_property
    def finder(self) -> native.Finder:
        return native.Finder(*self.packed, self._slots)

    def rows(self, words: Sequence[str]) -> NDArray[np.int64]:
        """The rows of exactly these words, with -1 for those that have none."""
        rows = np.empty(len(words), np.int64)
        native.find_rows(*self.packed, self._slots, *PackedWords.of(words), rows)
        return rows

    def find(self, word: str) -> int | None:
        """The row of `word` as given, or else in composed or decomposed form."""
        for form in (word, unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)):
            if (row := self.row(form)) is not None:
                return row
        return None

    def first_rows(self) -> NDArray[np.int32] | None:
        """If some word is there twice, the row where each word first is, in order."""
        taken = self._slots >= 0
        return np.sort(self._slots[taken]) if np.count_nonzero(taken) < len(self) else None

    def select(self, rows: slice | NDArray[np.integer]) -> "Vocab":
        counts = None if self.counts is None else self.counts[rows]
        if not isinstance(rows, slice):
            return Vocab([self.words[row] for row in rows.tolist()], counts)
        start, stop, _ = rows.indices(len(self))
        text, offsets = self.packed.text, self.packed.offsets[start : stop + 1]
        return Vocab(PackedWords(text[offsets[0] : offsets[-1]], offsets - offsets[0]), counts)

    @cached_property
    def _slots(self) -> NDArray[np.int32]:
        """A hash table of rows, at most half full."""
        slots = np.full(2 << len(self).bit_length(), -1, np.int32)
        native.fill_slots(*self.packed, slots)
        return slots
