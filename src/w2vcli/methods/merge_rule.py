"""Merging replicas of a network into what one process would have learnt.

Near its optimum, u uses of a row close the share 1 - exp(-cu) of the gap, where c is the rate times
the curvature of the loss. If T replicas each use it u times, their changes sum to T(1 - exp(-cu)),
whereas one process would close 1 - exp(-cTu). The sum is scaled by the ratio of the two. That keeps
the sum for a rare row, and takes the average for one that each replica has fitted on its own.

The curvature is not the same in all directions. It follows the second moment of the vectors that
the row is multiplied with, which is some fifty times as large along their mean as along most
directions, so the stiffest few are scaled apart from the rest.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.methods.network import Chunk, Network, Ngrams
from w2vcli.methods.prediction import PredictionLearner
from w2vcli.model import Floats
from w2vcli.native.ngrams import add_rows
from w2vcli.settings import PREDICTION_METHODS, Settings

_STIFF_DIRECTIONS = 8
_POWER_ITERATIONS = 4
_MARGIN = 1.7
"""On the other directions' mean curvature. Too low a guess overshoots; too high costs little."""
_DONE_A_ROUND = 4
"""A round trains on at most a quarter as much as has been trained on before it."""
_OWN_MEAN = 3
"""Among many replicas the input rows drift along their own mean, unless it counts as stiff too."""
_SAMPLE_ROWS = 512
_FITTED_CURVATURE = 0.8
"""A trained network's curvature, as a share of that of one that knows nothing."""
_OVERLAP = 0.5
"""The share of a word's n-grams that are taken to move with any one of them. Less overshoots."""


def can_merge(settings: Settings) -> bool:
    return settings.model in PREDICTION_METHODS and settings.loss != "softmax"


def rounds_an_epoch(replicas: int, tokens: int, longest: int) -> int:
    """More replicas drift further apart. None reads more than `longest` tokens between merges."""
    return max(round(5 * math.log2(replicas)) - 3, math.ceil(tokens / replicas / longest))


def round_length(done: int, shortest: int, longest: int) -> int:
    """Early rounds are short: untrained replicas would each grow along axes of their own."""
    return min(max(done // _DONE_A_ROUND, shortest), longest)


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


class MergeRule:
    """A use of a row is one product of it with a row of the other matrix, in one prediction.

    Dictionaries here have the keys of `Network.matrices`.
    """

    def __init__(self, learner: PredictionLearner) -> None:
        self._network = network = learner.network
        self._settings, self._kernel = learner.settings, native.merging
        kept = learner.kept_counts
        frequencies = self._frequencies = (kept / kept.sum()).astype(np.float32)
        output_uses = self._output_uses(frequencies)
        self._products_a_prediction = network.neg + float(output_uses.sum())
        self.sampled_rows = {"input": _typical(frequencies), "output": _typical(output_uses)}
        """All that `sample` reads."""
        self.cohesion = {k: np.ones(len(m), np.float32) for k, m in network.matrices().items()}
        """It scales a row's curvature in all directions but the stiffest."""
        if ngrams := network.ngrams:
            _, offsets, buckets = ngrams
            lists = [buckets[offsets[w] : offsets[w + 1]] for w in self.sampled_rows["input"]]
            self._sampled_offsets = np.cumsum([0, *map(len, lists)])
            self.sampled_rows["ngrams"] = np.concatenate(lists)
            self.cohesion["ngrams"] = self._ngram_cohesion(ngrams)

    def no_uses(self) -> Floats:
        """Each word's uses as a source, and as a target, for `count` to add to."""
        return np.zeros((2, len(self._frequencies)), np.float32)

    def count(self, chunk: Chunk, counts: Floats) -> None:
        if not len(words := chunk.words):
            return
        as_source, as_target = counts
        contexts = max(2 * float(chunk.reach[:4096].mean()), 1)
        predictions_a_word = 1 if self._network.combine else contexts
        self._kernel.count_uses(words, contexts, as_source)
        self._kernel.count_uses(words, predictions_a_word, as_target)
        if chunk.noise:
            noise, draws = chunk.noise.words, self._network.neg * predictions_a_word * len(words)
            self._kernel.count_uses(noise, draws / len(noise), as_target)

    def row_uses(self, counts: Floats) -> dict[str, Floats]:
        """Above zero for every row that the counted chunks read or write."""
        as_source, as_target = counts
        uses = {
            "input": as_source * np.float32(self._products_a_prediction),
            "output": self._output_uses(as_target),
        }
        if ngrams := self._network.ngrams:
            uses["ngrams"] = self._ngram_uses(uses["input"], ngrams)
        return uses

    def sample(self, network: Network) -> Floats:
        """Typical hidden vectors, and typical output rows."""
        rows = self.sampled_rows
        hidden = network.input[rows["input"]]
        if network.ngrams:
            add_rows(network.ngrams.rows, self._sampled_offsets, rows["ngrams"], hidden)
            hidden /= 1 + np.diff(self._sampled_offsets)[:, None]
        return np.stack([hidden, network.output[rows["output"]]])

    def curvatures(self, sample: Floats, done: float) -> dict[str, Curvature]:
        """`done` is the share of the whole run that lay behind in the middle of the round."""
        odds = self._network.neg or 1
        scale = self._settings.lr * (1 - done) * _FITTED_CURVATURE * odds / (1 + odds) ** 2
        (hidden, outputs), dim = sample, self._network.dim
        signs = np.resize(np.array([_OWN_MEAN, -_OWN_MEAN], np.float32), (len(outputs), 1))
        for_input = Curvature.of(outputs + signs * hidden.mean(axis=0), dim, scale)
        for_output = Curvature.of(hidden, dim, scale)
        return {"input": for_input, "output": for_output, "ngrams": for_input}

    def _output_uses(self, as_target: Floats) -> Floats:
        if paths := self._network.paths:
            as_target = self._kernel.spread_uses(as_target, *paths[:2], len(as_target))
        return as_target

    def _ngram_uses(self, by_word: Floats, ngrams: Ngrams) -> Floats:
        return self._kernel.spread_uses(by_word, *ngrams[1:], len(ngrams.rows))

    def _ngram_cohesion(self, ngrams: Ngrams) -> Floats:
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


def _typical(uses: Floats) -> NDArray[Any]:
    """A sample of rows in proportion to their uses."""
    ends = uses.cumsum(dtype=np.float64)
    return np.asarray(ends.searchsorted((np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * ends[-1]))
