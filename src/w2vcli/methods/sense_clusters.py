"""Deciding how many senses a word has, from the contexts that it occurs in."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli import budget, native
from w2vcli.corpus.encoded import LINE_END, EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.model import Floats
from w2vcli.model.matrices import padded_width, unit, zero_rows
from w2vcli.model.senses import WINDOW, sif_weights
from w2vcli.parallel import map_in_order, row_blocks
from w2vcli.progress import Progress, Status
from w2vcli.settings import Settings

# Senses are found in a sample of the text, and from a sample of each word's contexts in it.
_SAMPLE_IDS = 1 << 26
_SAMPLE_SPAN = 1 << 14
_CONTEXTS_A_WORD = 600
_MIN_OCCURRENCES = 100
_WORDS_A_TASK = 32

_MAX_DIM = 128
_WORDS_FOR_SPREAD = 30_000
# Axes with next to no spread hold only noise, which must not be magnified.
_NOISE_FLOOR = 0.1

_SPARE_CLUSTERS = 2
# k-means parts the contexts of any word. Two parts are senses only if their directions differ...
_MAX_COSINE = 0.4
# ...and each has a direction: the contexts of `however` scatter evenly, and their mean is short.
_MIN_COHESION = 0.2
_MIN_SHARE = 0.05
_MIN_CONTEXTS = 25


class Clusters(NamedTuple):
    """The largest comes first."""

    centres: Floats
    sizes: NDArray[np.int64]


class ContextSpace:
    """Turns an occurrence into a direction: the weighted sum of the words around it."""

    def __init__(self, vectors: Floats, counts: NDArray[np.int64]) -> None:
        frequencies = counts / counts.sum()
        weights = sif_weights(frequencies).astype(np.float32)
        common = slice(_WORDS_FOR_SPREAD)
        mean, axes = _whitening(unit(vectors[common]), (frequencies * weights)[common])
        self._kernel = native.sense_contexts
        self.dim = axes.shape[1]
        self._table = zero_rows(len(vectors), self.dim)
        for rows in row_blocks(*vectors.shape):
            whitened = unit((unit(vectors[rows]) - mean) @ axes)
            self._table[rows, : self.dim] = whitened * weights[rows, None]

    def _contexts(self, ids: NDArray[np.int32], positions: NDArray[np.int64]) -> Floats:
        contexts = np.empty((len(positions), padded_width(self.dim)), np.float32)
        self._kernel.gather(ids, positions, self._table, WINDOW, contexts)
        return contexts

    def nearest(
        self,
        ids: NDArray[np.int32],
        positions: NDArray[np.int64],
        centres: Floats,
        firsts: NDArray[np.int64],
        sizes: NDArray[np.int64],
    ) -> NDArray[np.int32]:
        """For each position, the nearest to its context of its own run of `centres`."""
        labels = np.empty(len(positions), np.int32)
        self._kernel.assign(self._contexts(ids, positions), centres, firsts, firsts + sizes, labels)
        return labels

    def cluster(
        self,
        ids: NDArray[np.int32],
        occurrences: list[NDArray[np.int64]],
        most: int,
        rng: np.random.Generator,
    ) -> list[Clusters | None]:
        """Up to `most` clusters for each word, or None if its contexts do not separate.

        Starting with too many and merging finds a rare sense, which k-means alone would miss.
        """
        contexts = self._contexts(ids, np.concatenate(occurrences))
        usable = np.flatnonzero(np.vecdot(contexts, contexts))
        if not len(usable):
            return [None] * len(occurrences)
        if len(usable) < len(contexts):
            contexts = contexts[usable]
        bounds = usable.searchsorted(np.cumsum([0, *map(len, occurrences)]))
        draws = rng.random((len(occurrences), most + _SPARE_CLUSTERS)) * np.diff(bounds)[:, None]
        centres = contexts.take(bounds[:-1, None] + draws.astype(np.int64), axis=0, mode="clip")
        sizes = np.empty(draws.shape, np.int64)
        rules = {
            "most": most,
            "min_size": _MIN_CONTEXTS,
            "min_share": _MIN_SHARE,
            "max_cosine": _MAX_COSINE,
            "min_cohesion": _MIN_COHESION * min((100 / self.dim) ** 0.5, 2),
        }
        scratch = np.empty_like(centres[0]), np.empty(len(contexts), np.int32)
        self._kernel.cluster(contexts, bounds, rules, centres, sizes, *scratch)
        orders = (np.argsort(-row, kind="stable")[: np.count_nonzero(row)] for row in sizes)
        return [
            Clusters(centres[word, order], sizes[word, order]) if len(order) else None
            for word, order in enumerate(orders)
        ]


def find_senses(
    corpus: EncodedCorpus,
    space: ContextSpace,
    settings: Settings,
    options: ReadOptions,
    progress: Progress,
) -> dict[int, Clusters]:
    """The clusters of each word that has several, in row order, whatever the number of threads."""
    room = budget.beside_text(options.budget, corpus.size)
    ids, occurrences = _sample(corpus, room, np.random.default_rng(settings.seed))
    words = list(occurrences)

    def cluster_some(first: int) -> list[Clusters | None]:
        rng = np.random.default_rng([settings.seed, first])
        some = [occurrences[word] for word in words[first : first + _WORDS_A_TASK]]
        return space.cluster(ids, some, settings.senses, rng)

    found: list[Clusters | None] = []
    for some in map_in_order(cluster_some, range(0, len(words), _WORDS_A_TASK), options.threads):
        found += some
        progress(Status("Finding senses", len(found), len(words), "words"))
    return {word: clusters for word, clusters in zip(words, found, strict=True) if clusters}


def _sample(
    corpus: EncodedCorpus, room: int, rng: np.random.Generator
) -> tuple[NDArray[np.int32], dict[int, NDArray[np.int64]]]:
    """Evenly spread stretches of the text, and some positions in them of each frequent word."""
    # An id takes 4 bytes, and its share of the positions at most as much again.
    share = min(min(_SAMPLE_IDS, room // 8) / corpus.size, 1)
    expected = corpus.counts * share
    chances = np.where(expected >= _MIN_OCCURRENCES, _CONTEXTS_A_WORD / (expected + 1), 0)
    chances = np.append(chances, 0)  # For LINE_END.
    starts = range(0, corpus.size, int(_SAMPLE_SPAN / share))
    ids = np.full((len(starts), _SAMPLE_SPAN + 1), LINE_END, np.int32)
    drawn = []
    for number, start in enumerate(starts):
        stretch = corpus.ids(start, start + _SAMPLE_SPAN)
        ids[number, : len(stretch)] = stretch
        places = np.flatnonzero(rng.random(len(stretch), np.float32) < chances[stretch])
        drawn.append(stretch[places].astype(np.int64) << 32 | places + number * ids.shape[1])
    keys = np.concatenate(drawn)
    keys.sort()
    words = np.flatnonzero(chances)
    groups = np.split(keys, keys.searchsorted(words << 32))[1:]
    keys &= 0xFFFFFFFF
    return ids.ravel(), dict(zip(words.tolist(), groups, strict=True))


def _whitening(vectors: Floats, weights: NDArray[np.float64]) -> tuple[Floats, Floats]:
    """A mean, and axes along which the spread is even; else a few broad topics decide all."""
    mean = np.average(vectors, axis=0, weights=weights)
    spread, axes = np.linalg.eigh(np.atleast_2d(np.cov(vectors.T, aweights=weights, ddof=0)))
    spread, axes = spread[-_MAX_DIM:], axes[:, -_MAX_DIM:]
    scales = (spread + _NOISE_FLOOR * spread.mean() + 1e-20) ** -0.5
    return mean.astype(np.float32), (axes * scales).astype(np.float32)
