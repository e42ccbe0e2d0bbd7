"""What the window classifier sees of each word or character: strings to look up, and features."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2vcli.evaluate.tagged import Sentence
from w2vcli.evaluate.window_network import Examples

# No token is empty or holds a space, so these marks are taken for none.
EDGE, SPACE = "", " "
_NEIGHBOURS = 2
_LONGEST_PIECE = 12
_TITLE = re.compile(
    r"(mrs?|ms|miss|dr|prof|professor|sir|lady|lord|president|senator|governor|king|queen|prince"
    r"|saint|st|captain|general|rev|씨|님|군|양|감독|교수|대표|회장|의원|대통령|선수|배우)\.?"
)

Key = TypeVar("Key", bound=Hashable)


class Inputs(NamedTuple):
    examples: Examples
    strings: list[str]
    """What the numbers in `examples.slots` stand for."""
    centres: NDArray[np.int32]
    """For each example, the string in the middle of its window."""


def describe(
    sentences: Sequence[Sentence],
    by_character: bool,
    known: Callable[[list[str]], Iterable[bool]],
) -> Inputs:
    """`known` tells which of some strings have a vector; characters are grouped into those."""
    is_known = cache(lambda string: all(known([string])))
    slots = (
        window
        for sentence in sentences
        for window in (
            _character_windows(sentence, is_known) if by_character else _windows(sentence.units)
        )
    )
    strings, numbered = _number(slots)
    features = _features(sentences, by_character)
    return Inputs(Examples(numbered, features), strings, numbered[:, _NEIGHBOURS])


def _windows(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    padded = (EDGE,) * _NEIGHBOURS + tuple(words) + (EDGE,) * _NEIGHBOURS
    return (padded[start : start + 2 * _NEIGHBOURS + 1] for start in range(len(words)))


def _character_windows(
    sentence: Sentence, is_known: Callable[[str], bool]
) -> Iterator[tuple[str, ...]]:
    """The window of the word that holds each character, then that word cut at the character.

    An entity often ends inside a word (경찰 in 경찰은), and the two parts' vectors show where.
    """
    text = "".join(sentence.units)
    cuts = sorted({0, len(text), *sentence.after_space})
    pieces = [
        (piece, SPACE if place == 0 else EDGE)
        for start, stop in pairwise(cuts)
        for place, piece in enumerate(_known_pieces(text[start:stop], is_known))
    ]
    for (piece, opening), window in zip(pieces, _windows([p for p, _ in pieces]), strict=True):
        for at, character in enumerate(piece):
            yield (*window, piece[:at] or opening, character, piece[: at + 1], piece[at + 1 :])


def _known_pieces(text: str, is_known: Callable[[str], bool]) -> Iterator[str]:
    """Longest matches from the left, which suits a vocabulary of whole words or of morphemes."""
    start = 0
    while start < len(text):
        stops = range(min(len(text), start + _LONGEST_PIECE), start + 1, -1)
        stop = next((stop for stop in stops if is_known(text[start:stop])), start + 1)
        yield text[start:stop]
        start = stop


def _features(sentences: Sequence[Sentence], by_character: bool) -> NDArray[np.int32]:
    """Features of the spelling alone, each numbered apart for each place in the window."""
    units, windows = _number(window for s in sentences for window in _windows(s.units))
    _, traits = _number(map(_traits, units))
    if by_character:
        # A character has no affixes; the pairs that it forms with its neighbours stand in.
        columns = [*windows.T, *traits[windows, 1].T]
        columns += [
            left.astype(np.int64) * len(units) + right for left, right in pairwise(windows.T)
        ]
        columns += [
            np.array([at + side in s.after_space for s in sentences for at in range(len(s.units))])
            for side in (-1, 0, 1, 2)
        ]
    else:
        columns = [*traits[windows, :3].reshape(len(windows), -1).T]
        columns += [*traits[windows[:, _NEIGHBOURS], 3:].T]
    return _number_apart(columns)


def _traits(word: str) -> tuple[Hashable, ...]:
    """Three that count for neighbours too, then the affixes."""
    lower = word.lower()
    shape = re.sub(r"(.)\1+", r"\1", "".join(map(_shape, word)))
    affixes = (affix for size in (1, 2, 3) for affix in (lower[:size], lower[-size:]))
    return (lower, shape, bool(_TITLE.fullmatch(lower)), *affixes)


def _shape(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x" if character.islower() else "가"
    return "9" if character.isdigit() else character


def _number(rows: Iterable[tuple[Key, ...]]) -> tuple[list[Key], NDArray[np.int32]]:
    """The distinct values, and the rows with each value replaced by its place among them."""
    places: dict[Key, int] = {}
    numbered = [[places.setdefault(value, len(places)) for value in row] for row in rows]
    return list(places), np.array(numbered, np.int32)


def _number_apart(columns: Iterable[NDArray[Any]]) -> NDArray[np.int32]:
    """A matrix of the columns, renumbered so that no two of them share a number."""
    numbered, used = [], 0
    for column in columns:
        values, places = np.unique(column, return_inverse=True)
        numbered.append(places + used)
        used += len(values)
    return np.column_stack(numbered).astype(np.int32)
