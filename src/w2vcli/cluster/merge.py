"""Merging the ranks' copies of a matrix into what one process would have learnt.

Near its optimum, u uses of a row close the share 1 - exp(-cu) of the gap, where c is the rate times
the curvature of the loss. If T ranks each use it u times, their changes sum to T(1 - exp(-cu)),
whereas one process would close 1 - exp(-cTu). The sum is scaled by the ratio of the two. That keeps
the sum for a rare row, and takes the average for one that each rank has fitted on its own.

The curvature is not the same in all directions. It follows the second moment of the vectors that
the row is multiplied with, which is some fifty times as large along their mean as along most
directions, so the stiffest few are scaled apart from the rest.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from w2vcli import native
from w2vcli.cluster.world import World
from w2vcli.model import Floats
from w2vcli.parallel import row_blocks

_STIFF_DIRECTIONS = 8
_POWER_ITERATIONS = 4
_MARGIN = 1.7
"""On the other directions' mean curvature. Too low a guess overshoots; too high costs little."""
_FLOATS_AN_OWNER = 1 << 18
"""In a block of rows: a message long enough for a network, in buffers that stay in cache."""
_MOST_FLOATS_A_BLOCK = 1 << 24


class Curvature(NamedTuple):
    """What one use of a row closes of its gap to the optimum."""

    directions: Floats
    """Orthonormal rows."""
    along: Floats
    elsewhere: float

    @classmethod
    def of(cls, partners: Floats, dim: int, scale: float) -> Self:
        """From a sample of the padded vectors that the rows are multiplied with."""
        count = min(_STIFF_DIRECTIONS, dim)
        sample = partners[:, :dim]
        basis = np.random.default_rng(0).standard_normal((dim, count), np.float32)
        for _ in range(_POWER_ITERATIONS):
            basis = np.linalg.qr(sample.T @ (sample @ basis)).Q
        along = np.square(sample @ basis).sum(axis=0)
        elsewhere = max(np.square(sample).sum() - along.sum(), 0) / max(dim - count, 1)
        directions = np.zeros((count, partners.shape[1]), np.float32)
        directions[:, :dim] = basis.T
        scale /= len(sample)
        return cls(directions, along * np.float32(scale), float(_MARGIN * elsewhere * scale))


class SharedMatrix:
    """The ranks own the rows in turn. An owner keeps its rows as they were last agreed on."""

    def __init__(
        self, world: World, matrix: Floats, dim: int, cohesion: Floats | None = None
    ) -> None:
        """`matrix` is padded, and all ranks start from rank 0's.

        A row's `cohesion` scales its curvature in all directions but the stiffest.
        """
        cohesion = np.ones(len(matrix), np.float32) if cohesion is None else cohesion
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
