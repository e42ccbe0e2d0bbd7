"""Queries such as `king - man + woman`, in a vocabulary where `-` and `c++` may be words."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby, zip_longest
from typing import NamedTuple, TypeAlias

from w2vcli.errors import W2VError

IsWord: TypeAlias = Callable[[str], bool]

_SIGNS = {"+": 1, "-": -1, "\N{MINUS SIGN}": -1}


class Term(NamedTuple):
    word: str
    sign: int


def split_words(text: str, is_word: IsWord) -> list[str]:
    """Split at white space, except inside a key that holds a no-break or ideographic space."""
    tokens = re.findall("[^ \t\r\n]+", text)
    return [
        word
        for token in tokens
        for word in ([token] if token.split() == [token] or is_word(token) else token.split())
    ]


def parse_expression(text: str, is_word: IsWord, is_one_term: IsWord) -> list[Term]:
    """A sign is an operator only where it stands apart and a word can follow.

    Words with no operator between them are one term if `is_one_term`, or else are added up.
    """
    if is_word(text):
        return [Term(text, 1)]
    terms = [term for run in _runs(text, is_word) for term in _terms(*run, is_one_term)]
    if not terms:
        raise W2VError("the query is empty; give a word, or an expression such as 'a - b + c'")
    return terms


def parse_plainly(
    text: str, row_of: Callable[[str], int | None]
) -> tuple[list[int], list[int]] | None:
    """The rows and signs of the usual expression, in which known words and signs take turns."""
    tokens, rows, signs = ["+", *text.split(" ")], [], []
    for sign, word in zip_longest(tokens[::2], tokens[1::2], fillvalue=""):
        if sign not in _SIGNS or not word or word in _SIGNS or (row := row_of(word)) is None:
            return None
        rows.append(row)
        signs.append(_SIGNS[sign])
    return rows, signs


def parse_text(text: str, is_word: IsWord, is_one_term: IsWord, is_key: IsWord) -> list[Term]:
    """For where sentences are as likely as expressions, and a dash may be just a dash.

    An expression has one word between its operators, or words that `is_key` takes for one.
    """
    with suppress(W2VError):  # It ends with a sign.
        runs = _runs(text, is_word)
        if is_word(text) or all(len(words) == 1 or is_key(" ".join(words)) for words, _ in runs):
            return parse_expression(text, is_word, is_one_term)
    words = [word for word in split_words(text, is_word) if word not in _SIGNS]
    return _terms(words, 1, is_one_term) if words else parse_expression(text, is_word, is_one_term)


def _runs(text: str, is_word: IsWord) -> list[tuple[list[str], int]]:
    """The words after each operator, and its sign."""
    runs = groupby(_signed(split_words(text, is_word), is_word), lambda signed: signed[:2])
    return [([word for _, _, word in run], sign) for (_, sign), run in runs]


def _terms(words: list[str], sign: int, is_one_term: IsWord) -> list[Term]:
    together = " ".join(words)
    return [
        Term(word, sign) for word in ([together] if words[1:] and is_one_term(together) else words)
    ]


def _signed(tokens: list[str], is_word: IsWord) -> Iterator[tuple[int, int, str]]:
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
