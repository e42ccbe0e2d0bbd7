"""Adding up word counts exactly, however many words there are.

Each batch of counts is dealt into buckets by hash and shelved, so that a few buckets at a time can
be summed. The sums are dealt again by rank, so that a few buckets at a time can be sorted.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from queue import LifoQueue
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.spill import Kept, SpillStore
from w2vcli.native import word_order
from w2vcli.native.word_table import WordTable, hash_buckets
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, Status, silent
from w2vcli.vocab import PackedWords, Vocab

_BUCKETS = 256
_WORDS_AT_A_TIME = 1 << 15  # Few enough for the processor's cache.


class Counts(NamedTuple):
    """Packed words, and a count for each."""

    text: bytes
    offsets: NDArray[np.int64]
    counts: NDArray[np.int64]

    @classmethod
    def drain(cls, table: WordTable) -> Self:
        offsets, counts = np.empty(len(table) + 1, np.int64), np.empty(len(table), np.int64)
        return cls(table.drain(offsets, counts), offsets, counts)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        words = PackedWords.join([part.words for part in parts])
        return cls(*words, np.concatenate([np.empty(0, np.int64), *(p.counts for p in parts)]))

    @property
    def words(self) -> PackedWords:
        return PackedWords(self.text, self.offsets)

    def as_vocab(self) -> Vocab:
        return Vocab(self.words, self.counts)

    def items(self) -> Iterator[tuple[str, int]]:
        return zip(self.as_vocab().words, self.counts.tolist(), strict=True)

    def take(self, rows: NDArray[np.int64]) -> "Counts":
        offsets = np.empty(len(rows) + 1, np.int64)
        return Counts(word_order.take(*self.words, rows, offsets), offsets, self.counts[rows])

    def ranked(self) -> "Counts":
        """Most frequent first, ties in byte order."""
        rows = np.empty(len(self.counts), np.int64)
        word_order.rank(*self, rows)
        return self.take(rows)


class Pile:
    """Counts on a shelf, in order of bucket."""

    def __init__(self, dealt: Counts, sizes: NDArray[np.int64], shelf: SpillStore) -> None:
        self.sizes = sizes
        self.total = int(dealt.counts.sum())
        self._rows = np.r_[0, sizes.cumsum()]
        self._bytes = dealt.offsets[self._rows]
        self._text = shelf.keep(np.frombuffer(dealt.text, np.uint8))
        self._lengths = _keep_narrow(np.diff(dealt.offsets), shelf)
        self._counts = _keep_narrow(dealt.counts, shelf)

    def read(self, first: int = 0, stop: int = _BUCKETS) -> Counts:
        rows = slice(self._rows[first], self._rows[stop])
        lengths = self._lengths[rows]
        offsets = np.zeros(len(lengths) + 1, np.int64)
        lengths.cumsum(dtype=np.int64, out=offsets[1:])
        text = self._text[self._bytes[first] : self._bytes[stop]].tobytes()
        return Counts(text, offsets, self._counts[rows].astype(np.int64))


class Tally:
    """`add` may be called from many threads, and a word may come any number of times."""

    def __init__(self, shelf: SpillStore, threads: int) -> None:
        self._shelf = shelf
        self._threads = threads
        self._piles: list[Pile] = []

    @property
    def total(self) -> int:
        return sum(pile.total for pile in self._piles)

    def add(self, counts: Counts) -> tuple[Pile, NDArray[np.int64]]:
        """Gives the shelved counts, and the row of `counts` that each of them was."""
        buckets = np.empty(len(counts.counts), np.uint8)
        hash_buckets(*counts.words, buckets)
        pile, rows = self._deal(counts, buckets)
        self._piles.append(pile)
        return pile, rows

    def ranked(
        self, min_count: int = 1, limit: int | None = None, progress: Progress = silent
    ) -> Iterator[Counts]:
        """The first `limit` words that reach `min_count`, in rank order, a batch at a time."""
        return self._sorted(self._summed(min_count, progress), limit)

    def _sorted(self, piles: list[Pile], limit: int | None) -> Iterator[Counts]:
        def rank(span: tuple[int, int]) -> Counts:
            return Counts.join([pile.read(*span) for pile in piles]).ranked()

        for batch in map_in_order(rank, _spans(piles), self._threads):
            if limit is not None:
                if limit <= len(batch.counts):
                    yield batch.take(np.arange(limit))
                    return
                limit -= len(batch.counts)
            if len(batch.counts):
                yield batch

    def _summed(self, min_count: int, progress: Progress) -> list[Pile]:
        """Each word once, in buckets by rank."""
        spans = _spans(self._piles)
        tables: LifoQueue[WordTable] = LifoQueue()
        for _ in range(self._threads):
            tables.put(WordTable())

        def add_up(span: tuple[int, int]) -> Counts:
            table = tables.get()
            for pile in self._piles:
                table.add(*pile.read(*span))
            sums = Counts.drain(table)
            tables.put(table)
            return sums.take(np.flatnonzero(sums.counts >= min_count))

        def deal(sums: Counts) -> Pile:
            buckets = np.empty(len(sums.counts), np.uint8)
            word_order.rank_buckets(*sums, dividers, buckets)
            return self._deal(sums, buckets)[0]

        # Words that share a hash are a fair sample, so they divide the rest evenly.
        sample = add_up(spans[0]).ranked()
        dividers = sample.take(np.arange(0, len(sample.counts), len(sample.counts) // 255 + 1))
        rest = map_in_order(lambda span: deal(add_up(span)), spans[1:], self._threads)
        piles = []
        for pile in chain([deal(sample)], rest):
            piles.append(pile)
            progress(Status("Adding up counts", len(piles), len(spans), "parts"))
        return piles

    def _deal(self, counts: Counts, buckets: NDArray[np.uint8]) -> tuple[Pile, NDArray[np.int64]]:
        rows = buckets.argsort(kind="stable")
        return Pile(counts.take(rows), np.bincount(buckets, minlength=_BUCKETS), self._shelf), rows


def _spans(piles: list[Pile]) -> list[tuple[int, int]]:
    """Runs of neighbouring buckets, each with about as many words as are handled at a time."""
    sizes = sum((pile.sizes for pile in piles), np.zeros(_BUCKETS, np.int64))
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // _WORDS_AT_A_TIME)) + 1
    return list(pairwise([0, *cuts.tolist(), _BUCKETS]))


def _keep_narrow(values: NDArray[np.int64], shelf: SpillStore) -> Kept:
    return shelf.keep(values.astype(np.min_scalar_type(values.max(initial=0))))
