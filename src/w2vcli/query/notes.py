"""Saying how a query's words were read, where an answer rests on less than it seems to."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from w2vcli.model import Model

_WORDS_NAMED = 5
_HOW = {
    "analysis": "not in the vocabulary, so analysed",
    "phrase": "read as a phrase",
    "subwords": "not in the vocabulary, so made from subwords",
}

_log = logging.getLogger(__name__)


class Note(NamedTuple):
    """Of a word that is not a row itself. The fields are keys in JSON."""

    word: str
    how: str
    tokens: Sequence[str]
    did_you_mean: Sequence[str]
    """Frequent words that are one keystroke away."""


def notes_on(model: Model, words: Iterable[str]) -> list[Note]:
    notes = []
    for word in dict.fromkeys(words):
        if word not in model and (reading := model.read(word)).how in _HOW:
            close = [] if reading.how == "phrase" else model.speller.one_slip_from(word)
            others = [each for each in close if each not in reading.tokens]
            notes.append(Note(word, reading.how, reading.tokens, others))
    return notes


def as_record(notes: Sequence[Note]) -> dict[str, object]:
    """What the notes add to a line of JSON."""
    return {"read_as": [note._asdict() for note in notes]} if notes else {}


def log_notes(notes: Iterable[Note]) -> None:
    """A few lines, however many queries there were."""
    distinct = {note.word: note for note in notes}.values()
    for how, text in _HOW.items():
        if words := [_with_tokens(note) for note in distinct if note.how == how]:
            _log.info(f"{text}: {some(words)}")
    for note in [note for note in distinct if note.did_you_mean][:_WORDS_NAMED]:
        _log.info(f"{note.word} is one keystroke from {' or '.join(note.did_you_mean)}")


def some(words: list[str]) -> str:
    more = len(words) - _WORDS_NAMED
    return ", ".join(words[:_WORDS_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _with_tokens(note: Note) -> str:
    tokens = " + ".join(note.tokens)
    return note.word if tokens == note.word else f"{note.word} as {tokens}"
