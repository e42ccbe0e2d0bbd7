"""Several vectors a word: cluster its contexts, relabel it, train again (Huang et al., 2012)."""

import logging
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli import budget
from w2vcli.corpus.encoded import LINE_END, EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.spill import SpillStore
from w2vcli.errors import UsageError
from w2vcli.methods.sense_clusters import Clusters, ContextSpace, find_senses
from w2vcli.model import Model
from w2vcli.model.senses import WINDOW, SenseTable, sense_names
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, Status
from w2vcli.settings import Settings
from w2vcli.vocab import Vocab

_IDS_AT_A_TIME = 1 << 16

_log = logging.getLogger(__name__)


def train_senses(
    corpus: EncodedCorpus,
    settings: Settings,
    options: ReadOptions,
    fit: Callable[[EncodedCorpus, Settings], Model],
    progress: Progress,
) -> Model:
    """The words of `corpus` in their order, and after them the senses of those that split."""
    if settings.dim < settings.senses:
        raise UsageError(f"--senses {settings.senses} needs a --dim of at least as much")
    single = replace(settings, senses=1)
    model = fit(corpus, single)
    space = ContextSpace(model.vectors, corpus.counts)
    clusters = find_senses(corpus, space, settings, options, progress)
    if not clusters:
        _log.warning("no word has contexts that separate, so each keeps one vector")
        return model
    del model
    labels = _Labels(corpus, clusters)
    _log.info(f"split {len(clusters):,} words into {len(labels.names):,} senses")
    with SpillStore(budget.beside_text(options.budget, corpus.size), options.tmp_dir) as store:
        relabelled = labels.relabel(space, store, options.threads, progress)
        del space
        return labels.restore_words(fit(relabelled, single), relabelled.counts)


class _Labels:
    """Numbers the senses after the words, and maps those numbers to the rows that are trained."""

    def __init__(self, corpus: EncodedCorpus, clusters: dict[int, Clusters]) -> None:
        self._corpus = corpus
        vocab = corpus.vocab
        self.names: list[str] = []
        for word, (_, sizes) in clusters.items():
            free = (name for name in sense_names(vocab.word(word)) if vocab.row(name) is None)
            self.names += islice(free, len(sizes))
        self._centres = np.concatenate([found.centres for found in clusters.values()])
        # The last entry is the one that LINE_END indexes.
        self._senses = np.zeros(len(vocab) + 1, np.int64)
        self._senses[list(clusters)] = [len(found.sizes) for found in clusters.values()]
        self._firsts = np.cumsum(self._senses) - self._senses
        words = np.arange(len(vocab))
        self._words = np.concatenate([words, np.repeat(words, self._senses[:-1])])

        counts = corpus.counts if vocab.counts is None else vocab.counts
        shares = [np.ones(len(vocab)), *(c.sizes / c.sizes.sum() for c in clusters.values())]
        counts = np.ceil(counts[self._words] * np.concatenate(shares)).astype(np.int64)
        self._all = Vocab(vocab.words + self.names, counts)
        # Trainers expect the most frequent rows first.
        order = np.argsort(-counts, kind="stable")
        self._trained = order[~np.isin(order, list(clusters))]
        self._rows = np.full(len(counts) + 1, LINE_END, np.int32)
        self._rows[self._trained] = np.arange(len(self._trained))

    def relabel(
        self, space: ContextSpace, store: SpillStore, threads: int, progress: Progress
    ) -> EncodedCorpus:
        """The corpus with each occurrence of a split word replaced by its nearest sense."""
        corpus = self._corpus

        def relabel_span(span: tuple[int, int]) -> NDArray[np.int32]:
            start, stop = span
            margin = min(start, WINDOW)
            around = corpus.ids(start - margin, stop + WINDOW)
            ids = around[margin : margin + stop - start]
            positions = np.flatnonzero(self._senses[ids])
            firsts, sizes = self._firsts[ids[positions]], self._senses[ids[positions]]
            senses = space.nearest(around, positions + margin, self._centres, firsts, sizes)
            rows = self._rows[ids]
            rows[positions] = self._rows[len(corpus.vocab) + senses]
            return rows

        spans = pairwise([*range(0, corpus.size, _IDS_AT_A_TIME), corpus.size])
        kept, done = [], 0
        for rows in map_in_order(relabel_span, spans, threads):
            kept.append(store.keep(rows))
            done += len(rows)
            progress(Status("Labelling senses", done, corpus.size, "words"))
        return EncodedCorpus.from_ids(self._all.select(self._trained), kept)

    def restore_words(self, model: Model, occurrences: NDArray[np.int64]) -> Model:
        """Give each split word the mean of its senses, weighted by their `occurrences`."""
        from scipy.sparse import csr_array

        words, seen = self._words[self._trained], np.maximum(occurrences, 1)
        senses = np.flatnonzero(words != self._trained)
        shares = seen[senses] / np.bincount(words, seen)[words[senses]]
        values = np.concatenate([np.ones(len(words)), shares]).astype(np.float32)
        rows = np.concatenate([self._trained, words[senses]])
        mixing = csr_array((values, (rows, np.concatenate([np.arange(len(words)), senses]))))

        def mix(matrix: NDArray[Any]) -> NDArray[Any]:
            return np.asarray(mixing @ matrix)

        weights = model.weights
        if weights:
            weights = replace(
                weights,
                input=mix(weights.input),
                # A Huffman tree's nodes mean nothing beside another vocabulary.
                output=weights.output[:0] if weights.objective.has_tree else mix(weights.output),
                biases=None if weights.biases is None else mix(weights.biases),
                # A word was drawn whenever one of its senses was.
                noise=None if weights.noise is None else mixing.sign() @ weights.noise,
            )
        first = len(self._corpus.vocab)
        by_row = np.argsort(self._trained[senses])
        table = SenseTable(self._words[first:], shares[by_row].astype(np.float32))
        vectors = mix(model.vectors)
        return replace(model, vocab=self._all, vectors=vectors, weights=weights, sense_table=table)
