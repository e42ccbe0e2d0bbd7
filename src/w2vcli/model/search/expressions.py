"""Queries such as `king - man + woman`, in a vocabulary where `-` and `c++` may be words."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from w2vcli.errors import W2VError

_SIGNS = {"+": 1, "-": -1, "\N{MINUS SIGN}": -1}


class Term(NamedTuple):
    word: str
    sign: int


def split_words(text: str, is_word: Callable[[str], bool]) -> list[str]:
    """Split at white space, except inside a key that holds a no-break or ideographic space."""
    tokens = re.findall("[^ \t\r\n]+", text)
    return [
        word
        for token in tokens
        for word in ([token] if token.split() == [token] or is_word(token) else token.split())
    ]


def parse_expression(text: str, is_word: Callable[[str], bool]) -> list[Term]:
    """A sign is an operator only where it stands apart and a word can follow.

    Words with no operator between them are one key if there is such a key, or else are added up.
    """
    if is_word(text):
        return [Term(text, 1)]
    terms = []
    for (_, sign), run in groupby(_signed(split_words(text, is_word), is_word), lambda t: t[:2]):
        words = [word for _, _, word in run]
        phrase = " ".join(words)
        terms += [Term(word, sign) for word in ([phrase] if is_word(phrase) else words)]
    if not terms:
        raise W2VError("the query is empty; give a word, or an expression such as 'a - b + c'")
    return terms


def _signed(tokens: list[str], is_word: Callable[[str], bool]) -> Iterator[tuple[int, int, str]]:
    """Each word, after the position of the operator that governs it and that operator's sign."""
    operator, sign = -1, 1
    # In `- + a` the first sign is a word; in `- a` it is an operator.
    expects_word = len(tokens) > 2 and tokens[1] in _SIGNS
    for position, token in enumerate(tokens):
        if token in _SIGNS and not expects_word and position + 1 < len(tokens):
            operator, sign, expects_word = position, _SIGNS[token], True
            continue
        if token in _SIGNS and not expects_word and position:
            raise W2VError(f"the query '{' '.join(tokens)}' ends with an operator; add a word")
        # `king -man +woman`. Alone, `-ing` is far more likely a word that the model lacks.
        attached = len(tokens) > 1 and token[0] in _SIGNS and token[1:] and not expects_word
        if attached and not is_word(token):
            operator, sign, token = position, _SIGNS[token[0]], token[1:]
        expects_word = False
        yield operator, sign, token
