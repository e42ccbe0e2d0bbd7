"""The neighbours that tell two words apart, by GloVe's ratio of probabilities."""

from typing import NamedTuple

import numpy as np

from w2vcli.corpus.cooccurrence import count_cooccurrences, distance_weights
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import UsageError, W2VError
from w2vcli.progress import Progress, silent


class Contrast(NamedTuple):
    word: str
    given_first: float
    """P(word | first): its share of the first word's neighbours, smoothed."""
    given_second: float
    ratio: float


def contrast(
    corpus: EncodedCorpus,
    first: str,
    second: str,
    options: ReadOptions,
    *,
    window: int = 5,
    k: int = 10,
    progress: Progress = silent,
) -> list[Contrast]:
    """Up to `k` words that favour `first`, and as many for `second`, by falling ratio."""
    if window < 1 or k < 1:
        raise UsageError(f"--window and -k must be at least 1, not {window} and {k}")
    rows = [_row(corpus, word.lower() if options.lowercase else word) for word in (first, second)]
    if rows[0] == rows[1]:
        raise UsageError(f"--contrast needs two different words, and both are {first!r}")
    counts = np.zeros((2, len(corpus.vocab)))
    weights = distance_weights(window, "flat")
    for band in count_cooccurrences(corpus, weights, options, lambda b: b, progress, rows=rows):
        counts[rows.index(band.rows[0]), band.columns] = band.counts
    totals = counts.sum(axis=1, keepdims=True)
    for word, total in zip((first, second), totals, strict=True):
        if not total:
            raise W2VError(f"{word!r} shares no line with any word; there is nothing to compare")
    # One more sighting beside the rarer word, and as large a share beside the other, keeps the
    # ratio finite and ranks a word seen once below one seen often.
    shares = counts / totals + 1 / totals.min()
    ratios = shares[0] / shares[1]
    ratios[rows] = 1
    order = np.argsort(-ratios, kind="stable")
    chosen = [*order[ratios[order] > 1][:k], *order[ratios[order] < 1][::-1][:k][::-1]]
    return [
        Contrast(corpus.vocab.word(row), shares.item(0, row), shares.item(1, row), ratios.item(row))
        for row in chosen
    ]


def _row(corpus: EncodedCorpus, word: str) -> int:
    row = corpus.vocab.find(word)
    if row is None:
        raise W2VError(
            f"{word!r} is not in the vocabulary; check its spelling, or lower --min-count"
        )
    return row
