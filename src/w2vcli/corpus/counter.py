"""What one thread does with its blocks: count their tokens, and note them down as ids."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.blocks import MAX_TOKEN_BYTES, Block
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.spill import Kept, SpillStore
from w2vcli.corpus.tally import Counts, Pile, Tally
from w2vcli.files import StrPath
from w2vcli.native.cleaning import blank_wide_spaces, mark_changeable
from w2vcli.native.word_table import WordTable
from w2vcli.vocab import PackedWords

_BYTES_A_WORD = 256  # Its slots, and its copies while the table is emptied.
_TEXT_BYTES_A_WORD = 32
_USUAL_WORDS = 1 << 18


@dataclass
class Passage:
    """A block as ids: a table's at first, and the vocabulary's once it is encoded."""

    ids: Kept


class Numbering(NamedTuple):
    """The words that a table held, and the passages that are written in its ids."""

    words: Pile
    ids: Kept
    """The id of each of `words`."""
    passages: list[Passage]


class Scanned(NamedTuple):
    passage: Passage | None
    path: StrPath
    text_bytes: int
    kept: int
    """Counted only with `--skip-invalid`."""
    skipped: int


@dataclass
class Counter:
    """Its table is emptied into `tally` whenever it fills, which bounds its memory."""

    tally: Tally
    text_shelf: SpillStore | None
    """Where the ids go. Without one, only counts are kept."""
    options: ReadOptions
    budget: int
    _numberings: list[Numbering] = field(default_factory=list)
    _table: WordTable = field(default_factory=WordTable)
    _passages: list[Passage] = field(default_factory=list)
    _words_flushed: int = 0

    def scan(self, block: Block) -> Scanned:
        blank_wide_spaces(block.text)
        ids = np.empty(len(block.text), np.int32)
        written, skipped, refused = self._table.scan(
            block.text, ids, MAX_TOKEN_BYTES, self.options.skip_invalid
        )
        if refused is not None:
            raise block.bad_token(refused, self.options.encoding)
        passage = None
        if self.text_shelf:
            passage = Passage(self.text_shelf.keep(ids[:written].copy()))
            self._passages.append(passage)
        if self._is_full():
            self._flush()
        kept = int(np.count_nonzero(ids[:written] >= 0)) if self.options.skip_invalid else 0
        return Scanned(passage, block.path, len(block.text), kept, skipped)

    def finish(self) -> list[Numbering]:
        self._flush()
        self._table = WordTable()
        return self._numberings

    def _flush(self) -> None:
        counts, ids = _normalised(Counts.drain(self._table), self.options.lowercase)
        self._words_flushed += len(ids)
        pile, rows = self.tally.add(counts)
        if self.text_shelf:
            numbering = Numbering(pile, self.text_shelf.keep(ids[rows]), self._passages)
            self._numberings.append(numbering)
            self._passages = []

    def _is_full(self) -> bool:
        # A small table is faster, but a large one shelves each word fewer times.
        wanted = max(_USUAL_WORDS, self._words_flushed // 4)
        affordable = max(self.budget // _BYTES_A_WORD, 1)
        most = 1 << min(wanted, affordable).bit_length() - 1
        return len(self._table) >= most or self._table.text_bytes >= most * _TEXT_BYTES_A_WORD


def normalise(word: str, lowercase: bool) -> str:
    """The form in which a corpus's word is counted."""
    word = unicodedata.normalize("NFC", word)
    return unicodedata.normalize("NFC", word.lower()) if lowercase else word


def _normalised(counts: Counts, lowercase: bool) -> tuple[Counts, NDArray[np.int32]]:
    """The words normalised, so that some may be equal, and the row that each one had.

    Doing this for distinct words, and only for those that might change, makes it nearly free.
    """
    marks = np.empty(len(counts.counts), np.uint8)
    mark_changeable(*counts.words, lowercase, marks)
    safe, changeable = np.flatnonzero(marks == 0), np.flatnonzero(marks)
    if len(changeable):
        before = counts.take(changeable)
        after = PackedWords.of([normalise(word, lowercase) for word in before.as_vocab().words])
        counts = Counts.join([counts.take(safe), Counts(*after, before.counts)])
    return counts, np.concatenate([safe, changeable], dtype=np.int32)
