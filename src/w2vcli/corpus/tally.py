"""Adding up word counts exactly, however many words there are.

Each batch of counts is dealt into buckets by hash and stored, so that a few buckets at a time can
be summed. The sums are dealt again by rank, so that a few buckets at a time can be sorted.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from queue import SimpleQueue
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


class Buckets(NamedTuple):
    """Counts in a `SpillStore`, in order of bucket, so that any run of buckets is one slice."""

    entries: Kept
    word_starts: NDArray[np.int64]
    byte_starts: NDArray[np.int64]
    total: int


def read_buckets(batches: Sequence[Buckets], first: int = 0, stop: int = _BUCKETS) -> Counts:
    """What the batches hold in these buckets, end to end."""
    parts = [b.entries[b.byte_starts[first] : b.byte_starts[stop]] for b in batches]
    entries = np.concatenate([np.empty(0, np.uint8), *parts])
    offsets = np.empty(word_order.count_entries(entries) + 1, np.int64)
    counts = np.empty(len(offsets) - 1, np.int64)
    return Counts(word_order.unpack_entries(entries, offsets, counts), offsets, counts)


class Tally:
    """`add` may be called from many threads, and a word may come any number of times."""

    def __init__(self, store: SpillStore, threads: int) -> None:
        self._store = store
        self._threads = threads
        self._batches: list[Buckets] = []

    @property
    def total(self) -> int:
        return sum(batch.total for batch in self._batches)

    def add(self, counts: Counts) -> tuple[Buckets, NDArray[np.int64]]:
        """Gives the stored counts, and the row of `counts` that each of them was."""
        buckets = np.empty(len(counts.counts), np.uint8)
        hash_buckets(*counts.words, buckets)
        batch, rows = self._deal(counts, buckets)
        self._batches.append(batch)
        return batch, rows

    def ranked(
        self, min_count: int = 1, limit: int | None = None, progress: Progress = silent
    ) -> Iterator[Counts]:
        """The first `limit` words that reach `min_count`, in rank order, a batch at a time."""
        return self._sorted(self._summed(min_count, progress), limit)

    def _sorted(self, sums: list[Buckets], limit: int | None) -> Iterator[Counts]:
        def rank(span: _Span) -> Counts:
            return read_buckets(sums, span.first, span.stop).ranked()

        for batch in map_in_order(rank, _spans(sums), self._threads):
            if limit is not None:
                if limit <= len(batch.counts):
                    yield batch.take(np.arange(limit))
                    return
                limit -= len(batch.counts)
            if len(batch.counts):
                yield batch

    def _summed(self, min_count: int, progress: Progress) -> list[Buckets]:
        """Each word once, in buckets by rank."""
        spans, batches = _spans(self._batches), self._batches
        idle: SimpleQueue[WordTable] = SimpleQueue()
        for _ in range(min(self._threads, len(spans))):
            idle.put(WordTable())

        def add_up(span: _Span) -> Counts:
            table = idle.get()
            step = max(len(batches) * 2 * _WORDS_AT_A_TIME // (span.words + 1), 1)
            try:
                for start in range(0, len(batches), step):
                    table.add(*read_buckets(batches[start : start + step], span.first, span.stop))
                sums = Counts.drain(table)
            finally:
                idle.put(table)
            return sums.take(np.flatnonzero(sums.counts >= min_count))

        def deal(sums: Counts) -> Buckets:
            buckets = np.empty(len(sums.counts), np.uint8)
            word_order.rank_buckets(*sums, dividers, buckets)
            return self._deal(sums, buckets)[0]

        # Words that share a hash are a fair sample, so they divide the rest evenly.
        sample = add_up(spans[0]).ranked()
        dividers = sample.take(np.arange(0, len(sample.counts), len(sample.counts) // 255 + 1))
        rest = map_in_order(lambda span: deal(add_up(span)), spans[1:], self._threads)
        summed = []
        for batch in chain([deal(sample)], rest):
            summed.append(batch)
            progress(Status("Adding up counts", len(summed), len(spans), "parts"))
        return summed

    def _deal(
        self, counts: Counts, buckets: NDArray[np.uint8]
    ) -> tuple[Buckets, NDArray[np.int64]]:
        rows = np.empty(len(buckets), np.int64)
        word_starts, byte_starts = np.empty((2, _BUCKETS + 1), np.int64)
        packed = word_order.pack_entries(*counts, buckets, rows, word_starts, byte_starts)
        entries = self._store.keep(np.frombuffer(packed, np.uint8))
        return Buckets(entries, word_starts, byte_starts, int(counts.counts.sum())), rows


class _Span(NamedTuple):
    """A run of buckets."""

    first: int
    stop: int
    words: int


def _spans(batches: list[Buckets]) -> list[_Span]:
    """Each has about as many words as are handled at a time."""
    starts = sum((batch.word_starts for batch in batches), np.zeros(_BUCKETS + 1, np.int64))
    cuts = np.flatnonzero(np.diff(starts[1:] // _WORDS_AT_A_TIME)) + 1
    bounds = pairwise([0, *cuts.tolist(), _BUCKETS])
    return [_Span(first, stop, int(starts[stop] - starts[first])) for first, stop in bounds]
