"""Merging replicas of a network, or threads' copies of its rows, into what one would have learnt.

Near its optimum, u uses of a row close the share 1 - exp(-cu) of the gap, where c is the rate times
the curvature of the loss. If T replicas each use it u times, their changes sum to T(1 - exp(-cu)),
whereas one process would close 1 - exp(-cTu). The sum is scaled by the ratio of the two. That keeps
the sum for a rare row, and takes the average for one that each replica has fitted on its own.

The curvature is not the same in all directions. It follows the second moment of the vectors that
the row is multiplied with, which is some fifty times as large along their mean as along most
directions, so the stiffest few are scaled apart from the rest.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.methods.examples import Chunk, Sampler, mean_contexts
from w2vcli.methods.network import Network, Ngrams
from w2vcli.model import Floats
from w2vcli.native.ngrams import add_rows
from w2vcli.settings import PREDICTION_METHODS, Settings

_STIFF_DIRECTIONS = 8
"""As in `merge_rule.pxd`."""
_POWER_ITERATIONS = 4
_MARGIN = 2.0
"""On the other directions' mean curvature. Too low a guess overshoots; too high costs little."""
_DONE_A_ROUND = 4
"""A round trains on at most a quarter as much as has been trained on before it."""
_SAMPLE_ROWS = 512
_FITTED_CURVATURE = 0.5
"""A trained network's curvature, as a share of that of one that knows nothing.

Among a hundred replicas, 0.4 oscillates, and 0.8 lets the frequent words drift from the rest.
"""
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
    """Orthonormal rows, and rows of zeros if there are too few dimensions."""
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
        directions = np.zeros((_STIFF_DIRECTIONS, partners.shape[1]), np.float32)
        directions[:count, :dim] = basis.T
        along = np.resize(along, _STIFF_DIRECTIONS)
        scale /= len(sample)
        return cls(directions, along * np.float32(scale), float(_MARGIN * elsewhere * scale))


class MergeRule:
    """A use of a row is one product of it with a row of the other matrix, in one prediction.

    Dictionaries here have the keys of `Network.matrices`.
    """

    def __init__(self, network: Network, settings: Settings, sampler: Sampler) -> None:
        self._network, self._kernel = network, native.merging
        self._contexts, self._noise = mean_contexts(settings), sampler.noise
        kept = sampler.kept_counts
        frequencies = self._frequencies = (kept / kept.sum()).astype(np.float32)
        output_uses = self._output_uses(frequencies)
        self._products_a_prediction = network.neg + float(output_uses.sum())
        self.sampled_rows = {"input": _typical(frequencies), "output": _typical(output_uses)}
        """All that `sample` reads."""
        if ngrams := network.ngrams:
            offsets, buckets = ngrams.offsets, ngrams.buckets
            lists = [buckets[offsets[w] : offsets[w + 1]] for w in self.sampled_rows["input"]]
            self._sampled_offsets = np.cumsum([0, *map(len, lists)])
            self.sampled_rows["ngrams"] = np.concatenate(lists)
        if network.positions is not None:
            self.sampled_rows["positions"] = np.arange(len(network.positions))

    @cached_property
    def cohesion(self) -> dict[str, Floats]:
        """How fast each row's gap closes, beside a word's, in all directions but the stiffest."""
        cohesion = {k: np.ones(len(m), np.float32) for k, m in self._network.matrices().items()}
        if ngrams := self._network.ngrams:
            cohesion["ngrams"] = self._ngram_cohesion(ngrams)
        return cohesion

    def no_uses(self) -> Floats:
        """Each word's uses as a source, and as a target, for `count` to add to."""
        return np.zeros((2, len(self._frequencies)), np.float32)

    def count(self, chunk: Chunk, counts: Floats) -> None:
        as_source, as_target = counts
        predictions = self._predictions_a_word(chunk.contexts)
        self._kernel.count_uses(chunk.words, chunk.contexts, as_source)
        self._kernel.count_uses(chunk.words, predictions, as_target)
        if chunk.noise and len(noise := chunk.noise.words):
            draws = self._network.neg * predictions * len(chunk.words)
            self._kernel.count_uses(noise, draws / len(noise), as_target)

    def row_uses(self, counts: Floats) -> dict[str, Floats]:
        """Above zero for every row that the counted chunks read or write."""
        network, (as_source, as_target) = self._network, counts
        uses = {
            "input": as_source * np.float32(self._products_a_prediction),
            "output": self._output_uses(as_target),
        }
        if network.ngrams:
            uses["ngrams"] = self._ngram_uses(uses["input"], network.ngrams)
        if network.positions is not None:
            each = uses["input"].sum() * network.position_rate / len(network.positions)
            uses["positions"] = np.full(len(network.positions), each, np.float32)
        return uses

    def expected_uses(self) -> dict[str, Floats]:
        """`row_uses` for each word of text, on average."""
        as_target = self._frequencies + self._network.neg * self._noise
        predictions = self._predictions_a_word(self._contexts)
        counts = [self._contexts * self._frequencies, predictions * as_target]
        return self.row_uses(np.array(counts, np.float32))

    def sample(self, network: Network) -> Floats:
        """Typical input vectors as the hidden vector takes them, and typical output rows."""
        rows = self.sampled_rows
        hidden = network.input[rows["input"]]
        if network.ngrams:
            add_rows(network.ngrams.rows, self._sampled_offsets, rows["ngrams"], hidden)
            hidden /= 1 + np.diff(self._sampled_offsets)[:, None]
        if network.positions is not None:
            hidden *= network.positions.mean(axis=0)
        return np.stack([hidden, network.output[rows["output"]]])

    def curvatures(self, sample: Floats, rate: float) -> dict[str, Curvature]:
        network, (hidden, outputs) = self._network, sample
        odds = network.neg or 1
        scale = rate * _FITTED_CURVATURE * odds / (1 + odds) ** 2
        # A sum of n words is n times their mean, and moves n times as far when each takes a step.
        summed = self._contexts if network.architecture == "sum" else 1
        for_input = Curvature.of(outputs, network.dim, scale * summed)
        for_output = Curvature.of(hidden, network.dim, scale * summed**2)
        curvatures = {"input": for_input, "output": for_output, "ngrams": for_input}
        if network.positions is not None:
            curvatures["positions"] = Curvature.of(outputs * hidden[::-1], network.dim, scale)
        return curvatures

    def _predictions_a_word(self, contexts: float) -> float:
        return contexts if self._network.architecture == "skipgram" else 1

    def _output_uses(self, as_target: Floats) -> Floats:
        if paths := self._network.paths:
            as_target = self._kernel.spread_uses(as_target, *paths[:2], len(as_target))
        return as_target

    def _ngram_uses(self, by_word: Floats, ngrams: Ngrams) -> Floats:
        return self._kernel.spread_uses(by_word, ngrams.offsets, ngrams.buckets, len(ngrams.rows))

    def _ngram_cohesion(self, ngrams: Ngrams) -> Floats:
        """How fast each n-gram's gap closes, beside that of a word that is used as often.

        If one word makes all its uses, that word's whole vector moves with it. If many words share
        it, only the n-grams that overlap it do, and by their own shares.
        """
        uses = self._ngram_uses(self._frequencies, ngrams)
        squares = self._ngram_uses(self._frequencies**2, ngrams)
        one_word = squares / np.where(uses, uses, 1) ** 2
        by_entry = np.repeat(self._frequencies, np.diff(ngrams.offsets))
        by_entry *= np.delete(ngrams.shares, ngrams.own_shares())
        mean_shares = np.bincount(ngrams.buckets, by_entry, len(uses)) / np.where(uses, uses, 1)
        many_words = np.minimum(_OVERLAP * mean_shares, 1)
        return np.asarray(one_word + (1 - one_word) * many_words, np.float32)


def _typical(uses: Floats) -> NDArray[Any]:
    """A sample of rows in proportion to their uses."""
    ends = uses.cumsum(dtype=np.float64)
    return np.asarray(ends.searchsorted((np.arange(_SAMPLE_ROWS) + 0.5) / _SAMPLE_ROWS * ends[-1]))
