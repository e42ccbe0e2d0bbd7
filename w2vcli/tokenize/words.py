"""The `words` tokenizer: runs of letters, marks and digits in any script."""

import sys

import numpy as np
import regex

from w2vcli.native.splitter import Kind, split_words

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


class WordSplitter:
    def __init__(self) -> None:
        codes = np.arange(sys.maxunicode + 1, dtype="<u4")
        characters = codes.tobytes().decode("utf-32-le", "surrogatepass")
        self._kinds = np.full(len(characters), Kind.OTHER, np.uint8)
        for kind, pattern in _KINDS.items():
            for run in regex.finditer(pattern + "+", characters):
                self._kinds[run.start() : run.end()] = kind

    def __call__(self, text: bytes) -> bytes:
        out = np.empty(len(text) + len(text) // LONGEST_WORD, np.uint8)
        return out[: split_words(text, self._kinds, LONGEST_WORD, out)].tobytes()
