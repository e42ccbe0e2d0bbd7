"""The Huffman tree of hierarchical softmax."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.native.huffman import huffman_paths


class Paths(NamedTuple):
    """The way from each word up to the root, as `nodes[offsets[word] : offsets[word + 1]]`.

    Nodes are rows of the output matrix, numbered as fastText numbers them: in order of rising
    count, so the root is row V - 2. At a node, the turn 1 has probability sigmoid(score).
    """

    offsets: NDArray[np.int64]
    nodes: NDArray[np.int32]
    turns: NDArray[np.uint8]
    depth: int
    """The length of the longest way."""


def paths(counts: NDArray[np.int64]) -> Paths:
    by_count = np.argsort(-counts, kind="stable")
    offsets, nodes, turns = huffman_paths(np.ascontiguousarray(counts, np.int64), by_count)
    return Paths(offsets, nodes, turns, int(np.diff(offsets).max()))
