"""Words that the vocabulary lacks, and the ones that the user may have meant."""

import re
import unicodedata
from functools import cached_property

from w2vcli.errors import W2VError
from w2vcli.text.jamo import keystrokes
from w2vcli.vocab import Vocab

_SUGGESTIONS = 3
_LEAST_LIKENESS = 0.6
_FREQUENT_WORDS = 20_000
_FEWEST_KEYS = 4
_TAG = re.compile(r"(?<=.)/[A-Z][-+_A-Z]+$", re.MULTILINE)
_UNDECODED = re.compile("[\udc80-\udcff]")


class Speller:
    """Compares words key by key, so that 학꾜 is one slip from 학교 and not half of it."""

    def __init__(self, vocab: Vocab) -> None:
        self._vocab = vocab

    def close_to(self, word: str) -> list[str]:
        """The nearest spellings. Of equally near ones, the more frequent comes first."""
        (keys,) = _keys([word])
        slips = min(max(int(len(keys) * (1 - _LEAST_LIKENESS)), 1), 3, len(keys) - 1)
        return self._nearest(keys, self._all_keys, slips)

    def one_slip_from(self, word: str) -> list[str]:
        """The frequent words that are one keystroke away. Any short word is, so it gets none."""
        (keys,) = _keys([word])
        return self._nearest(keys, self._frequent_keys, 1) if len(keys) >= _FEWEST_KEYS else []

    def _nearest(self, keys: str, choices: list[str], slips: int) -> list[str]:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        matches = process.extract(
            keys, choices, scorer=OSA.distance, score_cutoff=max(slips, 0), limit=_SUGGESTIONS
        )
        return [self._vocab.word(row) for _, distance, row in matches if distance == matches[0][1]]

    @cached_property
    def _all_keys(self) -> list[str]:
        return _keys(self._vocab.words)

    @cached_property
    def _frequent_keys(self) -> list[str]:
        return _keys(self._vocab.select(slice(_FREQUENT_WORDS)).words)


def _keys(words: list[str]) -> list[str]:
    """Without case, or tags such as /NNG. One long string is much faster to convert than many."""
    text = _TAG.sub("", "\n".join(word.replace("\n", " ") for word in words))
    letters = keystrokes(unicodedata.normalize("NFC", text))
    return unicodedata.normalize("NFD", letters).lower().split("\n")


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


class UntrainedWordError(UnknownWordError):
    def __str__(self) -> str:
        return f"'{self.word}' was never trained, and its vector is all zeros"
