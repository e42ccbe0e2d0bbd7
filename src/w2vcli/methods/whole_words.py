"""Words that were trained without n-grams lend them their meaning afterwards."""

import numpy as np

from w2vcli.model import Weights
from w2vcli.native.ngrams import add_rows
from w2vcli.vocab import Vocab


def teach_ngrams(weights: Weights, vocab: Vocab) -> None:
    """Move each whole word's n-grams until their mean is its vector, so that its typos find it.

    An n-gram moves less the more words have it. The other words' own rows make up for the change,
    so no input vector moves.
    """
    if not (weights.ngrams and weights.whole_words):
        return
    whole, table = weights.whole_words, weights.ngrams.rows
    offsets, buckets = weights.ngrams.scheme.hash_words(vocab.words)
    freedom = 1 / np.maximum(np.bincount(buckets), 1).astype(np.float32)
    others = weights.input[whole:]
    untrained, sums = ~others.any(axis=1), np.zeros(others.shape, np.float32)
    add_rows(table, offsets[whole:], buckets, sums)
    for word in reversed(range(whole)):  # The most frequent have the last say.
        own = buckets[offsets[word] : offsets[word + 1]]
        if len(own) and weights.input[word].any():
            gap = len(own) * weights.input[word] - table[own].sum(axis=0)
            table[own] += np.outer(freedom[own] / freedom[own].sum(), gap)
    add_rows(table, offsets[whole:], buckets, np.negative(sums, out=sums))
    sums[untrained] = 0
    others -= sums
