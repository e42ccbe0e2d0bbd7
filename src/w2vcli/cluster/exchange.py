"""Sending the rows of the ranks' replicas to their owners, and the merged rows back."""

import math

import numpy as np

from w2vcli import native
from w2vcli.cluster.world import World
from w2vcli.methods.merge_rule import Curvature
from w2vcli.model import Floats
from w2vcli.parallel import row_blocks

_FLOATS_AN_OWNER = 1 << 18
"""In a block of rows: a message long enough for a network, in buffers that stay in cache."""
_MOST_FLOATS_A_BLOCK = 1 << 24


class SharedMatrix:
    """The ranks own the rows in turn. An owner keeps its rows as they were last agreed on."""

    def __init__(self, world: World, matrix: Floats, dim: int, cohesion: Floats) -> None:
        """`matrix` is padded, and all ranks start from rank 0's."""
        self._world, self._matrix, self._kernel = world, matrix, native.merging
        floats = min(_FLOATS_AN_OWNER * world.size, _MOST_FLOATS_A_BLOCK)
        self._blocks = list(row_blocks(len(matrix), dim, floats))
        for block in self._blocks:
            world.wait_for(world.comm.Ibcast(matrix[block]))
        own = slice(world.rank, None, world.size)
        self._owned = [(matrix[b][own].copy(), cohesion[b][own].copy()) for b in self._blocks]
        share = math.ceil(self._blocks[0].stop / world.size)
        self._outgoing, self._incoming = np.empty((2, world.size, share, dim + 2), np.float32)

    def merge(self, uses: Floats, curvature: Curvature) -> None:
        """Send each row that was used here to its owner, and take all that moved from theirs."""
        world, kernel, incoming = self._world, self._kernel, self._incoming
        for block, owned in zip(self._blocks, self._owned, strict=True):
            rows, results = self._matrix[block], self._outgoing[0]
            counts = world.exchange(kernel.pack(rows, uses[block], self._outgoing), incoming)
            moved = kernel.settle(incoming, counts, world.rank, *owned, curvature, results)
            counts = world.exchange([results[:moved]] * world.size, incoming)
            kernel.unpack(incoming, counts, rows)
