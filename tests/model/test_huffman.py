import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.model import huffman


@given(st.lists(st.integers(0, 10**10), min_size=2, max_size=40))
def test_the_huffman_tree_is_a_complete_optimal_code(counts):
    offsets, nodes, turns, depth = huffman.paths(np.array(counts))
    lengths = np.diff(offsets)
    ways = {(nodes[start], turns[start]) for start in offsets[:-1]}
    assert len(ways) == len(counts) and (0.5**lengths).sum() == 1 and depth == lengths.max()
    cost, weights = 0, sorted(counts)
    while len(weights) > 1:
        cost += weights[0] + weights[1]
        weights = sorted([weights[0] + weights[1], *weights[2:]])
    assert lengths @ counts == cost


def test_words_that_never_occur_keep_the_huffman_tree_shallow():
    counts = np.array([9, 5, 3, 2, *[0] * 4096])
    offsets, nodes, _, depth = huffman.paths(counts)
    assert depth == 4 + 12
    assert np.diff(offsets)[:4].tolist() == [1, 2, 3, 4]
    assert len(set(nodes.tolist())) == len(counts) - 1
