"""Taking from a model the words that `--words` lists."""

import logging
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name
from w2vcli.formats.word_list import read_lines
from w2vcli.model import Floats, Model
from w2vcli.model.selection import select_rows
from w2vcli.vocab import Vocab

_EXAMPLES = 5
# What follows a word, such as the count that `w2v vocab` prints.
_AFTER_WORD = re.compile(r"\t.*| +\d+$")
# Subwords would give `<pad>` or `[CLS]` the meaning of its letters.
_NOT_A_WORD = re.compile(r"<.+>|\[.+\]|.* .*|")
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")

_log = logging.getLogger(__name__)


class WordList(NamedTuple):
    name: str
    lines: list[str]


def read(path: StrPath) -> WordList:
    lines = [line.strip(" \t") for line in read_lines(path)]  # A key may hold other white space.
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise W2VError(f"{input_name(path)}: it is empty; list a word a line")
    return WordList(input_name(path), lines)


def row_for_each(model: Model, listed: WordList) -> Model:
    """Row i is line i, even if that is blank, repeated or unknown, so that ids line up."""
    words, rows = _look_up(model, listed)
    vectors = _vectors(model, words, rows)
    _report(listed.name, words, rows, np.asarray(vectors.any(axis=1)), "get zeros")
    return Model(Vocab(words), vectors)


def select(model: Model, listed: WordList, *, compose: bool) -> Model:
    """The listed words that have vectors, once each. With `compose`, unseen words may too."""
    spellings = {
        word if row is None else model.vocab.word(row): row
        for word, row in zip(*_look_up(model, listed), strict=True)
        if word
    }
    spellings = _with_whole_senses(model, spellings)
    words, rows = list(spellings), list(spellings.values())
    found = known = np.array([row is not None for row in rows])
    if compose and not known.all():
        vectors = _vectors(model, words, rows)
        found = known | vectors.any(axis=1)
    _report(listed.name, words, rows, found, "are left out")
    if np.array_equal(found, known):
        return select_rows(model, np.array([row for row in rows if row is not None]))
    kept = np.flatnonzero(found)
    return Model(Vocab(words).select(kept), vectors[kept], pipeline=model.pipeline)


def _with_whole_senses(model: Model, rows: dict[str, int | None]) -> dict[str, int | None]:
    """A sense is known as one only beside its word and the word's other senses, and at the end."""
    first = model.plain_words
    senses = [row for row in rows.values() if row is not None and row >= first]
    if not senses:
        return rows
    owners = model.senses().words
    words = np.unique(owners[np.array(senses) - first])
    added = [*words.tolist(), *(first + np.flatnonzero(np.isin(owners, words))).tolist()]
    plain = {word: row for word, row in rows.items() if row is None or row < first}
    return plain | {model.vocab.word(row): row for row in added}


def _look_up(model: Model, listed: WordList) -> tuple[list[str], list[int | None]]:
    words, rows = list(listed.lines), list(map(model.find, listed.lines))
    for at, line in enumerate(listed.lines):
        if rows[at] is None:
            words[at] = word = _AFTER_WORD.sub("", line)
            rows[at] = model.find(word)
            if rows[at] is None and _NOT_UTF8.search(word):
                raise W2VError(f"{listed.name}, line {at + 1}: not UTF-8; save the list as UTF-8")
    return words, rows


def _vectors(model: Model, words: list[str], rows: list[int | None]) -> Floats:
    """Zeros where there is no row, and none can be made from subwords or tokens."""
    vectors = model.vectors[[row or 0 for row in rows]]
    unseen = [at for at, row in enumerate(rows) if row is None]
    vectors[unseen] = 0
    unseen = [at for at in unseen if not _NOT_A_WORD.fullmatch(words[at])]
    made, complete = model.reader.vectors([words[at] for at in unseen])
    vectors[unseen] = made * np.array(complete, bool)[:, None]
    return vectors


def _report(
    name: str, words: list[str], rows: list[int | None], found: NDArray[np.bool], fate: str
) -> None:
    missing = [word for word, has_vector in zip(words, found, strict=True) if not has_vector]
    examples = ", ".join(map(repr, missing[:_EXAMPLES])) + ", …" * (len(missing) > _EXAMPLES)
    if not any(found):
        raise W2VError(f"{name}: none of its words has a vector ({examples}); list a word a line")
    if missing:
        count = f"{len(missing)} of {len(words)} words"
        _log.warning(f"{name}: {count} have no vector: {examples}; they {fate}")
    if composed := sum(row is None and made for row, made in zip(rows, found, strict=True)):
        _log.info(f"{name}: {composed} of {len(words)} words are made from subwords or tokens")
