"""A corpus as one long run of word ids, which is what every trainer reads."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from w2vcli.corpus.spill import Kept
from w2vcli.parallel import map_in_order
from w2vcli.vocab import Vocab

LINE_END = -1
_IDS_AT_A_TIME = 1 << 20


class Piece(NamedTuple):
    ids: Kept
    first: int = 0
    """The ids before this one are not part of the corpus."""


class EncodedCorpus:
    """Rows of `vocab`, with LINE_END after each line. Safe to read from many threads.

    Words outside the vocabulary are left out, and so are lines that have no other words.
    """

    def __init__(self, vocab: Vocab, counts: NDArray[np.int64], pieces: Iterable[Piece]) -> None:
        self.vocab = vocab
        self.counts = counts
        """How often each word occurs in this text; `vocab.counts` may come from another."""
        self._pieces = list(pieces)
        self._starts = [0, *accumulate(len(ids) - first for ids, first in self._pieces)]
        self.size = self._starts[-1]
        """The number of ids, line ends included."""

    @classmethod
    def from_ids(cls, vocab: Vocab, arrays: Iterable[Kept]) -> Self:
        """A corpus of int32 arrays, end to end. They may be in memory or in a `SpillStore`."""
        pieces = [Piece(array) for array in arrays]
        counts = np.zeros(len(vocab), np.int64)
        for array, _ in pieces:
            ids = array[:]
            np.add.at(counts, ids[ids != LINE_END], 1)
        return cls(vocab, counts, pieces)

    def ids(self, start: int, stop: int) -> NDArray[np.int32]:
        """Contiguous, and possibly a view: the caller must not change it."""
        parts = self._parts(start, stop)
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.int32), *parts])

    def chunks(self, size: int) -> NDArray[np.int64]:
        """Boundaries, from 0 to `self.size`, of runs of at most `size` ids.

        A run stops after its last line end. Only a line longer than `size` is cut.
        """
        bounds = [0]
        while bounds[-1] + size < self.size:
            bounds.append(self._last_line_start(bounds[-1], bounds[-1] + size))
        return np.array([*bounds, self.size] if self.size else bounds, np.int64)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal words and ids, however the text was sharded, compressed or read."""

        def hash_run(start: int) -> bytes:
            digest = xxhash.xxh3_128()
            for part in self._parts(start, start + _IDS_AT_A_TIME):
                digest.update(part.data)
            return digest.digest()

        text, offsets = self.vocab.packed
        runs = map_in_order(hash_run, range(0, self.size, _IDS_AT_A_TIME))
        return xxhash.xxh3_128_hexdigest(b"".join([text, offsets.data, *runs]))

    @cached_property
    def fingerprint_v1(self) -> str:
        """As version 1 checkpoints hold it. No second thread can help with this one."""
        text, offsets = self.vocab.packed
        digest = hashlib.sha256(text)
        digest.update(offsets.data)
        for start in range(0, self.size, _IDS_AT_A_TIME):
            digest.update(self.ids(start, start + _IDS_AT_A_TIME).data)
        return digest.hexdigest()

    def _parts(self, start: int, stop: int) -> list[NDArray[np.int32]]:
        stop = min(stop, self.size)
        parts = []
        index = bisect_right(self._starts, start) - 1
        while start < stop:
            ids, first = self._pieces[index]
            shift = first - self._starts[index]
            parts.append(ids[start + shift : stop + shift])
            index += 1
            start = self._starts[index]
        return parts

    def _last_line_start(self, start: int, stop: int) -> int:
        # Most lines are short, so the last sixteenth is tried first.
        for first in (stop - (stop - start) // 16, start):
            (ends,) = (self.ids(first, stop) == LINE_END).nonzero()
            if len(ends):
                return first + int(ends[-1]) + 1
        return stop
