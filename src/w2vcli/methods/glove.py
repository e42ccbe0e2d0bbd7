"""GloVe: vectors whose dot products, with two biases, fit the logarithms of the counts."""

import math

import numpy as np

from w2vcli import budget, native
from w2vcli.corpus.cooccurrence import Band, check_paired, count_cooccurrences, distance_weights
from w2vcli.corpus.spill import Kept, SpillStore
from w2vcli.methods.learner import Task
from w2vcli.methods.registry import Method, Problem
from w2vcli.model import Objective, Weights
from w2vcli.model.matrices import padded_width, random_rows
from w2vcli.settings import Settings

PAIR = np.dtype([("first", np.int32), ("second", np.int32), ("log_count", np.float32)])

_DAMPING = 0.01  # Of a row's squared gradient. As one over `dim`, it would make wide rows unstable.
_FULL_RATE = 0.4
_COLUMN_GROUPS = 1024  # Shuffling only this many groups of columns takes one pass of a radix sort.


class GloveLearner:
    """A chunk is one band of the matrix, shuffled: its own rows stay in the CPU's cache."""

    unit = "pairs"

    def __init__(self, problem: Problem) -> None:
        corpus, settings, options, progress, *_ = problem
        size, dim = len(corpus.vocab), settings.dim
        self._settings = settings
        self._kernel = native.glove
        self._store = SpillStore(
            budget.for_pairs(options.budget, corpus.size).stored, options.tmp_dir
        )
        self._paired = np.zeros(size, bool)
        weights = distance_weights(settings.window, settings.distance)
        bands = count_cooccurrences(corpus, weights, options, self._keep, progress, triangle=True)
        chunks, untrained_losses = zip(*bands, strict=True)
        self._chunks: list[Kept] = [chunk for chunk in chunks if len(chunk)]
        check_paired(corpus, self._paired)
        self.work = np.array([len(chunk) for chunk in self._chunks], np.int64)
        # Far worse than no vectors at all; the floor is for tiny corpora, whose counts are near 1.
        self.worst_loss: float = 3 * sum(untrained_losses) / int(self.work.sum()) + 0.1

        rng = np.random.default_rng(settings.seed)
        self._words, self._contexts = (random_rows(size, dim, 0.5 / dim, rng) for _ in range(2))
        self._words[~self._paired] = self._contexts[~self._paired] = 0
        self._scalars = np.zeros((size, 2, 4), np.float32)
        self.weights = Weights(
            self._words[:, :dim],
            self._contexts[:, :dim],
            objective=Objective("glove"),
            biases=self._scalars[:, :, 0],
            squared_gradients=self._scalars[:, :, 1:3],
        )

    def learn(self, task: Task) -> tuple[float, int]:
        settings = self._settings
        pairs = self._chunks[task.chunk][:]
        left = 1 - (task.start + task.stop) / 2
        rule = {
            "rate": settings.lr * left,
            "bias_rate": left,
            # As in Stanford's trainer, a low rate sets the first steps but not AdaGrad's last.
            "row_damping": min(settings.lr / _FULL_RATE, 1) ** 2 * _DAMPING,
            "log_x_max": math.log(settings.x_max),
            "alpha": settings.alpha,
        }
        arrays = self._words, self._contexts, self._scalars
        return self._kernel.learn(pairs, *arrays, settings.dim, rule), 2 * len(pairs)

    def settle(self) -> None:
        """Threads train the weights themselves, so nothing waits."""

    def _keep(self, band: Band) -> tuple[Kept, float]:
        """Store the pairs, and give their loss under a model of zeros.

        They are in a random order of columns, so that each column is fetched once.
        """
        self._paired[band.columns] = self._paired[band.rows[np.diff(band.starts) > 0]] = True
        pairs = np.empty(len(band.columns), PAIR)
        pairs["first"] = band.spread(band.rows)
        pairs["second"] = band.columns
        pairs["log_count"] = logs = np.log(band.counts.astype(np.float32))
        shortfalls = np.minimum(logs - math.log(self._settings.x_max), 0)
        loss = float(np.sum(np.exp(self._settings.alpha * shortfalls) * logs**2)) / 2
        rng = np.random.default_rng([self._settings.seed, band.rows[0]])
        places = rng.permutation(_COLUMN_GROUPS).astype(np.uint16)[band.columns % _COLUMN_GROUPS]
        return self._store.keep(pairs.take(places.argsort(kind="stable"))), loss


def _memory(words: int, settings: Settings, threads: int) -> int:
    return 2 * 4 * words * padded_width(settings.dim)


METHOD = Method(GloveLearner, _memory, refuses=("init", "validate"))
