"""Building a Huffman tree, and listing each leaf's way to its root."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


def huffman_paths(const int64_t[::1] counts, const int64_t[::1] by_count):
    """`by_count` lists the leaves, most frequent first. Inner node n is numbered `leaves + n`."""
    cdef int64_t leaves = counts.shape[0], root = 2 * leaves - 2
    cdef int64_t[::1] weight = np.concatenate([counts, np.zeros(leaves - 1, np.int64)])
    cdef int64_t[::1] parent = np.zeros(root + 1, np.int64), depth = np.zeros(root + 1, np.int64)
    cdef uint8_t[::1] side = np.zeros(root + 1, np.uint8)
    cdef int64_t leaf = leaves - 1, inner = leaves, node, child, step, _
    cdef int turn

    # Inner nodes are made in order of weight, so the lightest is at the head of one of two queues.
    for node in range(leaves, root + 1):
        for turn in range(2):
            # Ties go to the inner node, as in fastText, except at 0: those would make a chain.
            if leaf >= 0 and (inner == node or weight[by_count[leaf]] < max(weight[inner], 1)):
                child = by_count[leaf]
                leaf -= 1
            else:
                child = inner
                inner += 1
            parent[child], side[child] = node, turn
            weight[node] += weight[child]
    for node in range(root - 1, -1, -1):
        depth[node] = depth[parent[node]] + 1

    offsets = np.concatenate([[0], np.cumsum(depth[:leaves])])
    cdef int32_t[::1] nodes = np.empty(offsets[leaves], np.int32)
    cdef uint8_t[::1] turns = np.empty(offsets[leaves], np.uint8)
    step = 0
    for leaf in range(leaves):
        node = leaf
        for _ in range(depth[leaf]):
            nodes[step], turns[step] = parent[node] - leaves, side[node]
            node = parent[node]
            step += 1
    return offsets, np.asarray(nodes), np.asarray(turns)
