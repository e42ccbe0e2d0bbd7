"""The kernel's workers, one for each thread, and the rows that each keeps a private copy of.

Threads share the matrices, but a row that all of them write would travel from core to core on every
update. So each thread copies the most used rows, and merges them back by the rule for replicas.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.methods.examples import Chunk
from w2vcli.methods.merge_rule import Curvature, MergeRule
from w2vcli.methods.network import Network
from w2vcli.model import Floats

if TYPE_CHECKING:
    from w2vcli.native.sgd import Worker

_ROWS_IN_ALL, _LEAST_ROWS_A_THREAD = 16_384, 1024
"""Of each matrix. The threads' copies compete for the cache that they share."""
_MERGES_A_DOUBLING = 10
"""How often a copy must be merged in the whole run: this, times the square of log2(threads)."""
_BLOCKS_A_MERGE = 24
_TIERS = 6
"""The least used copy waits for about this many merges for each copy that there is."""
_DELAY_MARGIN = 1.2
"""On the curvature. Threads merge at different times, and a late correction overshoots sooner."""
_LONGEST_INTERVAL = 0.1
"""The share of the run after which the curvature is measured again, at the latest."""


class HotRows(NamedTuple):
    """The rows to copy from one matrix."""

    ranked: range
    """Most used first. Words are in order of frequency, and a tree's nodes in the reverse."""
    uses: Floats
    """By rank, for each word of text."""
    merged_uses: NDArray[np.float64]
    """By rank, a cache line in which the threads count the uses that they have merged."""
    blocks_a_merge: int


def blocks_a_merge(threads: int) -> int:
    """More threads have more changes in flight, so each merges more often."""
    return math.ceil(_BLOCKS_A_MERGE / math.log2(max(threads, 2)))


def rows_worth_copying(words_in_run: float, threads: int) -> int:
    """A row that would seldom be merged stays shared, since its copies would drift apart."""
    if threads == 1:
        return 0
    merges = _MERGES_A_DOUBLING * math.log2(threads) ** 2
    words_a_merge = native.sgd.BLOCK_SIZE * blocks_a_merge(threads)
    affordable = words_in_run / threads / (merges * _TIERS * words_a_merge)
    return int(min(affordable, max(_ROWS_IN_ALL // threads, _LEAST_ROWS_A_THREAD)))


class Workers:
    def __init__(self, network: Network, most_noise: int) -> None:
        self._network, self._most_noise = network, most_noise
        self._hot: dict[str, HotRows] = {}
        self._rule: MergeRule | None = None
        self._curvatures: dict[str, Curvature] = {}
        self._copies_from = self._measure_at = math.inf
        self._sharing: list[Worker] = []
        self._copying: list[Worker] = []

    def copy_rows(self, rule: MergeRule, count: int, threads: int, start: float) -> None:
        """Give each thread `count` rows of each matrix, from the share `start` of the run on."""
        self._rule, self._copies_from, self._measure_at = rule, start, start
        for name, uses in rule.expected_uses().items():
            # The n-grams are too many to matter, and every word uses all the position weights.
            wanted = {"ngrams": 0, "positions": len(uses)}.get(name, count)
            ranked = range(len(uses))
            if name == "output" and self._network.paths:
                ranked = ranked[-2::-1]
            if ranked := ranked[:wanted]:
                merged = np.zeros((len(ranked), 8))
                self._hot[name] = HotRows(ranked, uses[ranked], merged, blocks_a_merge(threads))

    def learn(self, chunk: Chunk, done: float) -> tuple[float, float]:
        """`done` is the share of the run before this chunk. Threads may call this at once."""
        copies = done >= self._copies_from
        if copies and (done >= self._measure_at or not self._curvatures):
            self._measure(done)
        idle = self._copying if copies else self._sharing
        try:
            worker = idle.pop()
        except IndexError:
            worker = native.sgd.Worker(self._network, self._most_noise, self._hot if copies else {})
        worker.set_curvatures(self._curvatures)
        learnt = worker.learn(chunk)
        idle.append(worker)
        return learnt

    def settle(self) -> None:
        """Merge and drop all copies. No thread may be at work."""
        while self._copying:
            self._copying.pop().merge()

    def _measure(self, done: float) -> None:
        """The vectors grow fastest at first, and the curvature with them."""
        assert self._rule
        self._measure_at = done + min(done, _LONGEST_INTERVAL)
        self._curvatures = self._rule.curvatures(self._rule.sample(self._network), _DELAY_MARGIN)
