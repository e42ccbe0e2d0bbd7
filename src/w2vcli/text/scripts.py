"""Telling what a corpus is written in, since the best defaults differ."""

from typing import TYPE_CHECKING, Literal, TypeAlias
from unicodedata import east_asian_width

if TYPE_CHECKING:
    from w2vcli.vocab import Vocab

Script: TypeAlias = Literal["letters", "syllables", "ids"]

_WORDS_SAMPLED = 1000


def script_of(vocab: "Vocab") -> Script:
    """Syllables if a quarter of the first words have Hangul, kana or Chinese characters.

    Otherwise ids, as of products, if most of them hold a digit.
    """
    words = vocab.select(slice(_WORDS_SAMPLED)).words
    if 4 * sum("W" in map(east_asian_width, word) for word in words) >= len(words):
        return "syllables"
    with_digits = sum(any(map(str.isdigit, word)) for word in words)
    return "ids" if 2 * with_digits > len(words) else "letters"
