"""One rank's copy of the network, which counts the uses of its rows between merges."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.cluster.merge import Curvature, SharedMatrix
from w2vcli.cluster.world import World
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.methods.network import Chunk, Ngrams
from w2vcli.methods.prediction import PredictionLearner
from w2vcli.model import Floats
from w2vcli.settings import Settings

_SAMPLE_ROWS = 512
_FITTED_CURVATURE = 0.8
"""A trained network's curvature, as a share of that of one that knows nothing."""
_OVERLAP = 0.5
"""The share of a word's n-grams that are taken to move with any one of them. Less overshoots."""


class Replica(PredictionLearner):
    """A use of a row is one product of it with a row of the other matrix, in one prediction."""

    def __init__(
        self, world: World, corpus: EncodedCorpus, settings: Settings, threads: int, chunks: int
    ) -> None:
        super().__init__(corpus, settings, threads, chunks)
        self._world, self._merging = world, native.merging
        self._shared: list[SharedMatrix] = []
        self._as_source, self._as_target = np.zeros((2, len(corpus.vocab)), np.float32)
        kept = self._kept_counts
        frequencies = self._frequencies = (kept / kept.sum()).astype(np.float32)
        self._typical_words = _typical(frequencies)
        output_uses = self._output_uses(frequencies)
        self._typical_outputs = _typical(output_uses)
        self._products_a_prediction = settings.neg + float(output_uses.sum())

    def start_from_leader(self) -> None:
        """Take rank 0's weights, which may be a checkpoint's, as what all ranks agree on."""
        network, world = self._network, self._world
        self._shared = [
            SharedMatrix(world, m, network.dim) for m in (network.output, network.input)
        ]
        if ngrams := network.ngrams:
            self._shared.append(
                SharedMatrix(world, ngrams.rows, network.dim, self._cohesion(ngrams))
            )

    def merge(self, done: float) -> None:
        """`done` is the share of the whole run that lay behind in the middle of this round."""
        network, odds = self._network, self._settings.neg or 1
        scale = self._rate * (1 - done) * _FITTED_CURVATURE * odds / (1 + odds) ** 2
        # A rank that has trained little has seen little of how the vectors grew.
        weight = float(self._as_source.sum())
        total = sum(self._world.gather(weight))
        if not total:
            return
        samples = np.stack([self._typical_hidden(), network.output[self._typical_outputs]])
        samples = self._world.sum(samples * np.float32(weight / total))
        for_output, for_input = (Curvature.of(sample, network.dim, scale) for sample in samples)

        outputs, inputs, *ngrams = self._shared
        input_uses = self._as_source * np.float32(self._products_a_prediction)
        outputs.merge(self._output_uses(self._as_target), for_output)
        inputs.merge(input_uses, for_input)
        if network.ngrams:
            ngrams[0].merge(self._ngram_uses(input_uses, network.ngrams), for_input)
        self._as_source[:] = self._as_target[:] = 0

    def _step(self, chunk: Chunk) -> tuple[float, int]:
        loss, predictions = super()._step(chunk)
        # Validation moves no row, and a lone rank has nobody to tell.
        if predictions and self._rate and self._shared:
            count, words = self._merging.count_uses, chunk.words
            contexts = max(2 * float(chunk.reach[:4096].mean()), predictions / len(words))
            count(words, contexts, self._as_source)
            count(words, predictions / len(words), self._as_target)
            if chunk.noise:
                noise = chunk.noise.words
                count(noise, self._settings.neg * predictions / len(noise), self._as_target)
        return loss, predictions

    def _output_uses(self, as_target: Floats) -> Floats:
        if paths := self._network.paths:
            as_target = self._merging.spread_uses(as_target, *paths[:2], len(as_target))
        return as_target

    def _ngram_uses(self, by_word: Floats, ngrams: Ngrams) -> Floats:
        uses: Floats = self._merging.spread_uses(by_word, *ngrams[1:], len(ngrams.rows))
        return uses

    def _cohesion(self, ngrams: Ngrams) -> Floats:
        """How fast each n-gram's gap closes, beside that of a word that is used as often.

        If one word makes all its uses, that word's whole vector moves with it. If many words share
        it, only the n-grams that overlap it do, and at their own pace.
        """
        assert self._network.paces is not None
        word_paces, paces = np.split(self._network.paces, [len(self._frequencies)])
        sums = np.r_[0, paces[ngrams.buckets].cumsum(dtype=np.float64)][ngrams.offsets]
        mean_paces = (word_paces + np.diff(sums)) / (1 + np.diff(ngrams.offsets))
        uses = self._ngram_uses(self._frequencies, ngrams)

        def mean_over_uses(by_word: NDArray[Any]) -> Floats:
            weighted = self._ngram_uses((self._frequencies * by_word).astype(np.float32), ngrams)
            return np.asarray(weighted / np.where(uses, uses, 1))

        one_word = mean_over_uses(self._frequencies) / np.where(uses, uses, 1)
        many_words = np.minimum(_OVERLAP * paces * mean_over_uses(1 / mean_paces), 1)
        return np.asarray(one_word + (1 - one_word) * many_words, np.float32)

    def _typical_hidden(self) -> Floats:
        network, words = self._network, self._typical_words
        hidden = network.input[words]
        if network.ngrams:
            rows, offsets, buckets = network.ngrams
            for vector, word in zip(hidden, words, strict=True):
                own = buckets[offsets[word] : offsets[word + 1]]
                vector[:] = (vector + rows[own].sum(axis=0)) / (1 + len(own))
        return hidden


def _typical(uses: Floats) -> NDArray[np.intp]:
    """A sample of rows in proportion to their uses."""
    ends = uses.cumsum(dtype=np.float64)
    return np.asarray(ends.searchsorted((np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * ends[-1]))
