"""What one thread does with its blocks: count their tokens, and note them down as ids."""

import sys
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.blocks import MAX_TOKEN_BYTES, Block
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.spill import Kept, SpillStore
from w2vcli.corpus.tally import Buckets, Counts, Tally
from w2vcli.files import StrPath
from w2vcli.native.cleaning import blank_wide_spaces, compose_hangul, lower_ascii, mark_changeable
from w2vcli.native.word_table import WordTable
from w2vcli.text.normal_form import normalise
from w2vcli.vocab import PackedWords

_BYTES_A_WORD = 256  # Its slots, and its copies while the table is emptied.
_TEXT_BYTES_A_WORD = 32
_USUAL_WORDS = 1 << 18
# The ids of many blocks share an array, which is large enough for the system's huge pages.
_SPARE_IDS = 1 << 22

_STABLE, _CHANGEABLE, _UNJUDGED = 1, 2, 255  # Kinds of character.
# Like marks, jamo and two vowels of Kirat Rai may combine with what is before them.
_COMBINING_LETTERS = {*range(0x1160, 0x1200), 0x16D67, 0x16D68}


@dataclass
class Passage:
    """A block as ids: a table's at first, and the vocabulary's once it is encoded."""

    ids: Kept


class Numbering(NamedTuple):
    """The words that a table held, and the passages that are written in its ids."""

    words: Buckets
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
    text_store: SpillStore | None
    """Where the ids go. Without one, only counts are kept."""
    options: ReadOptions
    budget: int
    _numberings: list[Numbering] = field(default_factory=list)
    _table: WordTable = field(default_factory=WordTable)
    _passages: list[Passage] = field(default_factory=list)
    _words_flushed: int = 0
    _ids: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))

    def scan(self, block: Block) -> Scanned:
        text_bytes = len(block.text)
        # These are the common cases of normalising. Words that need more get it when flushed.
        del block.text[compose_hangul(block.text) :]
        blank_wide_spaces(block.text)
        if self.options.lowercase:
            lower_ascii(block.text)
        if len(self._ids) < len(block.text):
            self._ids = np.empty(len(block.text) + _SPARE_IDS, np.int32)
        ids = self._ids
        written, skipped, refused = self._table.scan(
            block.text, ids, MAX_TOKEN_BYTES, self.options.skip_invalid
        )
        if refused is not None:
            raise block.bad_token(refused, self.options.encoding)
        passage = None
        if self.text_store:
            passage = Passage(self.text_store.keep(ids[:written]))
            if isinstance(passage.ids, np.ndarray):  # They stay where they are.
                self._ids = ids[written:]
            self._passages.append(passage)
        if self._is_full():
            self._flush()
        kept = int(np.count_nonzero(ids[:written] >= 0)) if self.options.skip_invalid else 0
        return Scanned(passage, block.path, text_bytes, kept, skipped)

    def finish(self) -> list[Numbering]:
        self._flush()
        self._table, self._ids = WordTable(), np.empty(0, np.int32)
        return self._numberings

    def _flush(self) -> None:
        counts, ids = _normalised(Counts.drain(self._table), self.options.lowercase)
        self._words_flushed += len(ids)
        words, rows = self.tally.add(counts)
        if self.text_store:
            numbering = Numbering(words, self.text_store.keep(ids[rows]), self._passages)
            self._numberings.append(numbering)
            self._passages = []

    def _is_full(self) -> bool:
        # A small table is faster, but a large one stores each word fewer times.
        wanted = max(_USUAL_WORDS, self._words_flushed // 4)
        affordable = max(self.budget // _BYTES_A_WORD, 1)
        most = 1 << min(wanted, affordable).bit_length() - 1
        return len(self._table) >= most or self._table.text_bytes >= most * _TEXT_BYTES_A_WORD


def _normalised(counts: Counts, lowercase: bool) -> tuple[Counts, NDArray[np.int32]]:
    """The words normalised, so that some may be equal, and the row that each one had.

    Doing this for distinct words, and only for those that might change, makes it nearly free.
    """
    marks = might_change(counts.words, lowercase)
    safe, changeable = np.flatnonzero(~marks), np.flatnonzero(marks)
    if len(changeable):
        before = counts.take(changeable)
        after = PackedWords.of([normalise(word, lowercase) for word in before.as_vocab().words])
        counts = Counts.join([counts.take(safe), Counts(*after, before.counts)])
    return counts, np.concatenate([safe, changeable], dtype=np.int32)


def might_change(words: PackedWords, lowercase: bool) -> NDArray[np.bool_]:
    """False for each word that `normalise` is sure to leave alone."""
    kinds, marks = _character_kinds(lowercase), np.empty(len(words.offsets) - 1, np.uint8)
    mark_changeable(*words, kinds, marks)
    if marks.max(initial=0) == _UNJUDGED:
        for code in np.flatnonzero(kinds == _UNJUDGED).tolist():
            kinds[code] = _STABLE if _is_stable(chr(code), lowercase) else _CHANGEABLE
        mark_changeable(*words, kinds, marks)
    return marks > _STABLE


@cache
def _character_kinds(lowercase: bool) -> NDArray[np.uint8]:
    """Filled in as characters turn up. A race can only make one unjudged again, which is safe."""
    return np.zeros(sys.maxunicode + 1, np.uint8)


def _is_stable(character: str, lowercase: bool) -> bool:
    is_mark = unicodedata.category(character).startswith("M")
    may_combine = is_mark or ord(character) in _COMBINING_LETTERS
    return not may_combine and normalise(character, lowercase) == character
