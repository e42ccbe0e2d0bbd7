"""Saying how a query's words were read, where an answer rests on less than it seems to."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from w2vcli.model import Model, Reading
from w2vcli.model.search.spelling import Speller

_WORDS_NAMED = 5
_SPELLINGS_SOUGHT = 25
_HOW = {
    "analysis": "not in the vocabulary, so analysed",
    "phrase": "read as a phrase",
    "subwords": "not in the vocabulary, so made from subwords",
    "untrained": "never trained, so made from subwords",
}

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Note:
    """Of a word that is not a trained row itself."""

    word: str
    reading: Reading
    speller: Speller

    @cached_property
    def did_you_mean(self) -> list[str]:
        """Frequent words that are one keystroke away."""
        if self.reading.row is not None:  # It is a form of a known word, so it is no typo.
            return []
        stem = "".join(self.reading.tokens)
        close = self.speller.one_slip_from(self.word) or self.speller.one_slip_from(stem)
        return [word for word in close if word not in self.reading.tokens]


def notes_on(model: Model, words: Iterable[str]) -> list[Note]:
    notes = []
    weights = model.weights if model.has_subwords else None
    for word in dict.fromkeys(words):
        if (row := model.find(word)) is None:
            if (reading := model.read(word)).how in _HOW:
                notes.append(Note(word, reading, model.speller))
        elif weights and not weights.has_learnt(row) and model.is_trained(row):
            notes.append(Note(word, Reading("untrained", (word,), (row,)), model.speller))
    return notes


def as_record(notes: Sequence[Note]) -> dict[str, object]:
    """What the notes add to a line of JSON."""
    records = [
        {
            "word": note.word,
            "how": note.reading.how,
            "tokens": note.reading.tokens,
            "did_you_mean": note.did_you_mean,
        }
        for note in notes
    ]
    return {"read_as": records} if notes else {}


def log_notes(notes: Iterable[Note]) -> None:
    """A few lines, however many queries there were."""
    distinct = list({note.word: note for note in notes}.values())
    for how, text in _HOW.items():
        if words := [_with_tokens(note) for note in distinct if note.reading.how == how]:
            _log.info(f"{text}: {some(words)}")
    for note in distinct[:_SPELLINGS_SOUGHT]:
        if note.did_you_mean:
            _log.info(f"{note.word} is one keystroke from {' or '.join(note.did_you_mean)}")


def some(words: list[str]) -> str:
    more = len(words) - _WORDS_NAMED
    return ", ".join(words[:_WORDS_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _with_tokens(note: Note) -> str:
    tokens = " + ".join(note.reading.tokens)
    return note.word if tokens == note.word else f"{note.word} as {tokens}"
