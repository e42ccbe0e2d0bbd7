"""One rank's copy of the network, which counts the uses of its rows between merges."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.cluster.merge import Curvature, SharedMatrix
from w2vcli.cluster.world import World
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.model import Floats
from w2vcli.native import load_kernel
from w2vcli.train.network import Chunk
from w2vcli.train.prediction import PredictionLearner
from w2vcli.train.settings import Settings

_SAMPLE_ROWS = 512
_FITTED_CURVATURE = 0.8
"""A trained network's curvature, as a share of that of one that knows nothing."""


class Replica(PredictionLearner):
    """A use of a row is one product of it with a row of the other matrix, in one prediction."""

    def __init__(
        self, world: World, corpus: EncodedCorpus, settings: Settings, threads: int, chunks: int
    ) -> None:
        super().__init__(corpus, settings, threads, chunks)
        self._world, self._merging = world, load_kernel("merging")
        self._shared: list[SharedMatrix] = []
        self._as_source, self._as_target = np.zeros((2, len(corpus.vocab)), np.float32)
        frequencies = corpus.counts * (self._keep / 2**32)
        frequencies = (frequencies / frequencies.sum()).astype(np.float32)
        self._typical_words = _typical(frequencies)
        output_uses = self._output_uses(frequencies)
        self._typical_outputs = _typical(output_uses)
        self._products_a_prediction = settings.neg + float(output_uses.sum())

    def start_from_leader(self) -> None:
        """Take rank 0's weights, which may be a checkpoint's, as what all ranks agree on."""
        network = self._network
        matrices = [network.output, network.input]
        matrices += [network.ngrams.rows] if network.ngrams else []
        self._shared = [SharedMatrix(self._world, matrix, network.dim) for matrix in matrices]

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
            rows, *lists = network.ngrams
            ngrams[0].merge(self._merging.spread_uses(input_uses, *lists, len(rows)), for_input)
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
    return ends.searchsorted((np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * ends[-1])
