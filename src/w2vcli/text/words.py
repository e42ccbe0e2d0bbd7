"""Splitting text by the kinds of its characters, as the tokenizers `words` and `none` do."""

import sys
from functools import cache

import numpy as np
from numpy.typing import NDArray

from w2vcli.native import word_splitter
from w2vcli.native.word_splitter import Kind

LONGEST_WORD = 8000
"""Bytes. Even a phrase of two such words is a token that a corpus may hold."""

# Later entries win. Links need cased letters around them because Korean puts no space after a
# closing quote and often none after a full stop: '학교'에, 좋다.정말.
_KINDS = {
    Kind.LETTER: r"[\p{L}\p{Nl}_]",
    Kind.CASED: r"[\p{Lu}\p{Ll}\p{Lt}]",
    Kind.DIGIT: r"\p{Nd}",
    # The two zero-width joiners are part of Persian and Indic spelling.
    Kind.MARK: r"[\p{M}\u200c\u200d]",
    Kind.INVISIBLE: r"[\p{Word_Break=Format}\p{Variation_Selector}]",
    Kind.LINK: r"[-.]",
    Kind.APOSTROPHE: r"['’]",
    Kind.COMMA: r",",
    Kind.LINE_END: r"\n",
    # Hangul fillers count as letters, but show as a blank and are typed for one.
    Kind.OTHER: r"[\u3164\uffa0]",
}


def split_words(text: bytes) -> bytes:
    """The `words` tokenizer: runs of letters, marks and digits in any script."""
    return _split(text, character_kinds(), LONGEST_WORD)


def split_at_spaces(text: bytes) -> bytes:
    """The `none` tokenizer. White space must be ASCII."""
    return _split(text, _letters_and_spaces(), len(text) + 1)


def split_visible(text: bytes) -> bytes:
    """Like `split_at_spaces`, but control codes part words, and formatting marks vanish."""
    return _split(text, _visible_letters(), len(text) + 1)


def _split(text: bytes, kinds: NDArray[np.uint8], longest: int) -> bytes:
    out = np.empty(len(text) + len(text) // longest, np.uint8)
    return out[: word_splitter.split_words(text, kinds, longest, out)].tobytes()


@cache
def _letters_and_spaces() -> NDArray[np.uint8]:
    kinds = np.full(sys.maxunicode + 1, Kind.LETTER, np.uint8)
    kinds[[code for code in range(128) if chr(code).isspace()]] = Kind.OTHER
    kinds[ord("\n")] = Kind.LINE_END
    return kinds


@cache
def _visible_letters() -> NDArray[np.uint8]:
    kinds = _letters_and_spaces().copy()
    kinds[np.r_[0x00:0x0A, 0x0B:0x20, 0x7F:0xA0, 0x200B, 0x3164, 0xFFA0]] = Kind.OTHER
    kinds[np.r_[0xAD, 0x200C:0x2010, 0x202A:0x202F, 0x2060:0x206A, 0xFE00:0xFE10]] = Kind.INVISIBLE
    return kinds


@cache
def character_kinds() -> NDArray[np.uint8]:
    import regex

    codes = np.arange(sys.maxunicode + 1, dtype="<u4")
    characters = codes.tobytes().decode("utf-32-le", "surrogatepass")
    kinds = np.full(len(characters), Kind.OTHER, np.uint8)
    for kind, pattern in _KINDS.items():
        for run in regex.finditer(pattern + "+", characters):
            kinds[run.start() : run.end()] = kind
    return kinds
