"""The words of a model, in row order."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Vocab:
    words: list[str]
    """Bytes that are not UTF-8 are held as surrogate escapes, so they are written back intact."""
    counts: NDArray[np.int64] | None = None
    """None for vector files that store no counts."""

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def find(self, word: str) -> int | None:
        """The row of `word` as given, or else in composed or decomposed form."""
        for form in (word, unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)):
            if (row := self.index.get(form)) is not None:
                return row
        return None
