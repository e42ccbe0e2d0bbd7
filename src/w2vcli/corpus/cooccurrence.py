"""Exact counts of which words occur near which, on several threads and in bounded memory.

The matrix is produced in bands of rows. A corpus too long to index at once is counted a segment
at a time; each band's parts wait on disk and are added up, eight at a time.
"""

import itertools
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from w2vcli import budget
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.spill import SpillStore, Stored
from w2vcli.errors import W2VError
from w2vcli.native.cooccurrence import RowCounter, index_positions
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, Status, silent

T = TypeVar("T")
_Rows: TypeAlias = NDArray[np.int32]

_log = logging.getLogger(__name__)

_ONE = 1 << 28  # Weights are summed as 64-bit multiples of 1 / _ONE.
_PAIRS_IN_A_BAND = 1 << 19  # An upper bound; text fills about a third of it.
_BYTES_A_THREAD = 32 * _PAIRS_IN_A_BAND
_FEWEST_BANDS = 16
_PARTS_AT_A_TIME = 8
_SEGMENT_TOKENS = (1 << 20, 1 << 30)  # Least and most; positions are 32-bit.
_BYTES_A_TOKEN = 8  # Its id and its position.


class Band(NamedTuple):
    """Some rows of the matrix, compressed: row `rows[i]` has the entries from `starts[i]` on."""

    rows: _Rows
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    counts: NDArray[np.floating[Any]]

    def spread(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """A value for each of `rows`, repeated for each of the row's entries."""
        return by_row.repeat(np.diff(self.starts))

    def select(self, kept: NDArray[np.bool_]) -> "Band":
        entries = np.flatnonzero(kept)
        starts = entries.searchsorted(self.starts)
        return Band(self.rows, starts, self.columns[entries], self.counts[entries])


class _Sums(NamedTuple):
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.uint64]


class _Text(NamedTuple):
    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]
    positions: NDArray[np.int32]


def distance_weights(window: int, distance: str) -> NDArray[np.float64]:
    """What a neighbour counts for, at each distance from 1 to `window`."""
    steps = np.arange(1, window + 1)
    weights = {"flat": steps / steps, "linear": steps[::-1] / window, "harmonic": 1 / steps}
    return weights[distance]


def count_cooccurrences(
    corpus: EncodedCorpus,
    weights: NDArray[np.float64],
    options: ReadOptions,
    digest: Callable[[Band], T],
    progress: Progress = silent,
    *,
    rows: Iterable[int] | None = None,
    triangle: bool = False,
) -> Iterator[T]:
    """Yield `digest(band)` for each band, in order. The counting threads call `digest`.

    Entry (i, j) sums `weights[distance - 1]` over each j on either side of each i in a line.
    The bands hold all rows or the given `rows`; with `triangle`, only the entries with j <= i.
    Neither memory nor threads change what they hold, or its order.
    """
    size = len(corpus.vocab)
    wanted = np.arange(size, dtype=np.int32) if rows is None else np.fromiter(rows, np.int32)
    counter = _Counter(corpus.counts, wanted, weights, triangle)
    bands = counter.bands
    shares = budget.for_pairs(options.budget, corpus.size)
    length = int(np.clip(shares.positions // _BYTES_A_TOKEN, *_SEGMENT_TOKENS))
    segments = range(0, max(corpus.size, 1), length)
    steps = len(bands) * (len(segments) + (len(segments) > 1))
    done = itertools.count(1)
    threads = min(options.threads, max(shares.threads // _BYTES_A_THREAD, 2))

    def each_band(starts: range, use: Callable[[_Rows, _Sums], Any]) -> Iterator[Any]:
        """Call `use` on each band's sums over the segments that begin at `starts`."""
        if len(starts) > 1:
            group = -(-len(starts) // _PARTS_AT_A_TIME)
            parts = [spill(starts[at : at + group]) for at in range(0, len(starts), group)]
            sums = partial(counter.merge, parts)
        else:
            text = _index(corpus, starts[0], starts[0] + length, len(weights), wanted)
            sums = partial(counter.count, text)
        for result in map_in_order(lambda n: use(bands[n], sums(n)), range(len(bands)), threads):
            if len(starts) in (1, len(segments)):
                progress(Status("Counting pairs", next(done), steps, "bands"))
            yield result

    def spill(starts: range) -> list[Stored]:
        store = SpillStore(0, options.tmp_dir)  # Its file goes when the parts have been merged.
        return list(each_band(starts, lambda _, sums: store.put(*sums)))

    def finish(rows: _Rows, sums: _Sums) -> T:
        return digest(Band(rows, sums.starts, sums.columns, sums.values * (1 / _ONE)))

    return each_band(segments, finish)


def check_paired(corpus: EncodedCorpus, paired: NDArray[np.bool_]) -> None:
    """Report the words that have no neighbour, of which counts can say nothing."""
    if not paired.any():
        raise W2VError(
            "no line holds two words of the vocabulary; put a sentence or a document on each line"
        )
    if alone := np.count_nonzero(corpus.counts[~paired]):
        _log.warning(f"{alone:,} of {len(paired):,} words have no neighbour and get zero vectors")


def _index(corpus: EncodedCorpus, start: int, stop: int, window: int, rows: _Rows) -> _Text:
    """Where `rows` occur between `start` and `stop`, in the text with a window's margin."""
    margin, stop = min(window, start), min(stop, corpus.size)
    ids = corpus.ids(start - margin, stop + window)
    wanted = np.zeros(len(corpus.vocab), np.uint8)
    wanted[rows] = 1
    text = _Text(ids, np.zeros(len(wanted) + 2, np.int64), np.empty(stop - start, np.int32))
    index_positions(ids, margin, margin + stop - start, wanted, text.offsets, text.positions)
    return text


class _Counter:
    def __init__(
        self, counts: NDArray[np.int64], rows: _Rows, weights: NDArray[np.float64], triangle: bool
    ) -> None:
        self._size = len(counts)
        self._weights = np.rint(weights * _ONE).astype(np.uint64)
        self._triangle = triangle
        self._local = threading.local()
        needed = self._most_entries(rows, counts[rows]) // _PAIRS_IN_A_BAND
        bands = min(max(needed, _FEWEST_BANDS), len(rows))
        # Dealt out like cards, so that each band gets frequent and rare words alike.
        self.bands = [rows[first::bands].copy() for first in range(bands)]

    def count(self, text: _Text, band: int) -> _Sums:
        rows = self.bands[band]
        occurrences = text.offsets[rows + 1] - text.offsets[rows]
        fill = partial(self._native().count, text, self._weights, rows, self._last_columns(rows))
        return _filled(fill, len(rows), self._most_entries(rows, occurrences))

    def merge(self, parts: list[list[Stored]], band: int) -> _Sums:
        starts, columns, values = zip(*(part[band]() for part in parts), strict=True)
        bases = np.cumsum([0, *map(len, columns)])
        joined = np.stack(starts) + bases[:-1, None], *map(np.concatenate, (columns, values))
        return _filled(partial(self._native().merge, *joined), len(self.bands[band]), bases[-1])

    def _last_columns(self, rows: _Rows) -> NDArray[np.int32]:
        return rows if self._triangle else np.full_like(rows, self._size - 1)

    def _most_entries(self, rows: _Rows, occurrences: NDArray[np.int64]) -> int:
        neighbours = np.minimum(occurrences, self._size) * 2 * len(self._weights)
        return int(np.minimum(neighbours, self._last_columns(rows) + 1).sum())

    def _native(self) -> RowCounter:
        if not hasattr(self._local, "counter"):
            scratch = np.zeros(self._size + 1, np.uint64), np.empty(self._size + 1, np.int32)
            self._local.counter = RowCounter(*scratch)
        counter: RowCounter = self._local.counter
        return counter


def _filled(fill: Callable[[_Sums], None], rows: int, most_entries: int) -> _Sums:
    room = most_entries + 1
    out = _Sums(np.zeros(rows + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.uint64))
    fill(out)
    used = out.starts[-1]
    return _Sums(out.starts, out.columns[:used].copy(), out.values[:used].copy())
