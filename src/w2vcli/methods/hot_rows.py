"""Lending each thread its own copies of the most used rows; `cext/hot_rows.pxd` merges them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.methods.matrices import zero_rows
from w2vcli.methods.network import Network, row_uses
from w2vcli.model import Floats

_ROWS_IN_ALL, _LEAST_ROWS_A_THREAD = 16_384, 1024
"""Of each matrix. The threads' copies compete for the cache that they share."""
_TOKENS_A_ROW = 1024
"""Of a thread's part of the corpus. A row that it seldom uses does not repay a copy."""


class HotRows(NamedTuple):
    """One thread's copies from one matrix."""

    ranked: NDArray[np.int32]
    """Most used first."""
    places: NDArray[np.int32]
    """For each row of the matrix, `~rank` if it is hot, or else its own number."""
    copies: Floats
    laps: NDArray[np.int64]


def rows_worth_copying(tokens: int, threads: int) -> int:
    most = max(_ROWS_IN_ALL // threads, _LEAST_ROWS_A_THREAD)
    # Among more threads, merging the copies overshoots and harms the vectors.
    return 0 if not 2 <= threads <= 4 else min(1 + tokens // threads // _TOKENS_A_ROW, most)


class Lender:
    def __init__(self, network: Network, frequencies: NDArray[Any], count: int) -> None:
        """Lends `count` rows of each matrix, given how often each word is trained on."""
        self._kernel = native.sgd
        self._matrices = {"input": network.input, "output": network.output}
        self._rankings: dict[str, tuple[NDArray[np.int32], NDArray[np.int32]]] = {}
        self._returned: list[dict[str, HotRows]] = []
        if not count:
            return
        uses = {"input": frequencies, "output": frequencies}
        if network.paths:
            uses["output"] = row_uses(*network.paths[:2], frequencies, len(network.output))
        if network.ngrams:
            self._matrices["ngrams"] = network.ngrams.rows
            uses["ngrams"] = row_uses(*network.ngrams[1:], frequencies, len(network.ngrams.rows))
        for name, used in uses.items():
            all_are_hot = (name, network.loss) == ("output", "softmax")
            ranked = np.argsort(-used, kind="stable")[: None if all_are_hot else count]
            places = np.arange(len(used), dtype=np.int32)
            places[ranked] = ~np.arange(len(ranked))
            self._rankings[name] = ranked.astype(np.int32), places

    @contextmanager
    def borrow(self) -> Iterator[dict[str, HotRows]]:
        """Copies by matrix, for one chunk. The next chunk goes on with them, unmerged."""
        try:
            hot = self._returned.pop()
        except IndexError:
            hot = {name: self._copy(name) for name in self._rankings}
        yield hot
        self._returned.append(hot)

    def settle(self) -> None:
        """Merge and drop all copies. None may be on loan."""
        while self._returned:
            for name, rows in self._returned.pop().items():
                self._kernel.merge_hot_rows(self._matrices[name], rows)

    def _copy(self, name: str) -> HotRows:
        (ranked, places), matrix = self._rankings[name], self._matrices[name]
        room = zero_rows(2 * len(ranked), matrix.shape[1])
        rows = HotRows(ranked, places, room, np.zeros(1, np.int64))
        self._kernel.copy_hot_rows(matrix, rows)
        return rows
