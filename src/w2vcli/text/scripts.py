"""Telling text written in letters from text written in syllables or ideographs."""

from unicodedata import east_asian_width

from w2vcli.vocab import Vocab

_WORDS_SAMPLED = 1000


def is_alphabetic(vocab: Vocab) -> bool:
    """Whether under a quarter of the first words have Hangul, kana or Chinese characters."""
    words = vocab.select(slice(_WORDS_SAMPLED)).words
    return 4 * sum("W" in map(east_asian_width, word) for word in words) < len(words)
