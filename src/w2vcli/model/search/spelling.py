"""Words that the vocabulary lacks, and the ones that the user may have meant."""

import re
import unicodedata
from functools import cached_property

from w2vcli.errors import W2VError
from w2vcli.vocab import Vocab

_SUGGESTIONS = 3
_LEAST_LIKENESS = 0.6
_UNDECODED = re.compile("[\udc80-\udcff]")


class Speller:
    """Compares words letter by letter, so that 학꾜 is one slip from 학교 and not half of it."""

    def __init__(self, vocab: Vocab) -> None:
        self._vocab = vocab

    @cached_property
    def _letters(self) -> list[str]:
        return [w.lower() if w.isascii() else _letters(w) for w in self._vocab.words]

    def close_to(self, word: str) -> list[str]:
        """The nearest spellings. Of equally near ones, the more frequent comes first."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        letters = _letters(word)
        slips = min(max(int(len(letters) * (1 - _LEAST_LIKENESS)), 1), 3)
        matches = process.extract(
            letters, self._letters, scorer=OSA.distance, score_cutoff=slips, limit=_SUGGESTIONS
        )
        least = min([len(letters) - 1, *(distance for _, distance, _ in matches)])
        return [self._vocab.word(row) for _, distance, row in matches if distance == least]


def _letters(word: str) -> str:
    # The compatibility form also turns a lone ㄱ into the letter that syllables are made of.
    return unicodedata.normalize("NFKD", word).lower()


class UnknownWordError(W2VError, KeyError):
    """The model has no vector for `word`. Close spellings are sought only if the text is read."""

    def __init__(self, word: str, speller: Speller | None = None) -> None:
        super().__init__(word)
        self.word = word
        self._speller = speller

    def __str__(self) -> str:
        message = f"'{self.word}' is not in the vocabulary"
        if _UNDECODED.search(self.word):
            return f"{message}; it is not UTF-8, so a list on stdin may need --encoding"
        if self._speller and (close := self._speller.close_to(self.word)):
            return f"{message}; close spellings: {', '.join(close)}"
        if re.search(r"\w[-+]\w+[-+]\w", self.word):
            return f"{message}; in an expression, put spaces around + and -"
        return message
