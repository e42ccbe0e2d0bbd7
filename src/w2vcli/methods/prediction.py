"""Skip-gram, CBOW and positional CBOW: handing each chunk's examples to the kernel."""

import copy
import math
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from w2vcli import native
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.methods.examples import Chunk, Sampler, most_noise
from w2vcli.methods.learner import Task
from w2vcli.methods.merge_rule import MergeRule
from w2vcli.methods.network import Network, network_memory, new_network
from w2vcli.methods.registry import Method, Problem
from w2vcli.methods.workers import Workers, rows_worth_copying
from w2vcli.model.matrices import padded_width
from w2vcli.settings import Settings

_CHUNK_TOKENS = (1_000, 400_000)
_FEWEST_CHUNKS = 64
_CHUNKS_A_THREAD = 8
"""In the whole run. With fewer, rates far apart run at once; each more costs time under the GIL."""
_LARGEST_SET = 10_000
"""A longer line may be cut between chunks, and its parts are then shuffled apart."""
_USUAL_ROWS = 64
"""That a block meets. Where it meets more, chunks are shorter."""
_LAST_RATE = 1e-4
"""As a share of the first."""
_TOKENS_BEFORE_COPIES = 500_000
"""Untrained copies would each grow along axes of their own, so at first all rows are shared."""


class PredictionLearner:
    unit = "words"

    def __init__(self, problem: Problem) -> None:
        corpus, settings, threads = problem.corpus, problem.settings, problem.threads
        self._settings, self._chunk_size = settings, problem.chunk_size
        self._rate, self._threads = settings.lr, threads
        self.network, self.weights = new_network(corpus.vocab, settings)
        self._sampler = Sampler(corpus.counts, settings)
        if settings.neg:
            self.weights = replace(self.weights, noise=self._sampler.noise.astype(np.float32))
        # Twice the loss of a network that knows nothing.
        choices = math.log2(len(corpus.vocab)) + 1
        self.worst_loss = 2 * math.log(2) * (1 + settings.neg if settings.neg else choices)
        self._read(corpus)
        in_run = corpus.size * settings.epochs
        kept_share = self._sampler.kept_counts.sum() / corpus.counts.sum()
        if count := rows_worth_copying(in_run * kept_share, threads):
            start = max(threads * self._chunk_size, _TOKENS_BEFORE_COPIES) / in_run
            self._workers.copy_rows(self.merge_rule, count, threads, start)

    @cached_property
    def merge_rule(self) -> MergeRule:
        return MergeRule(self.network, self._settings, self._sampler)

    def rate_at(self, done: float) -> float:
        return self._rate * max(1 - done, _LAST_RATE)

    def learn(self, task: Task) -> tuple[float, float]:
        return self.step(self.draw(task), task)

    def draw(self, task: Task) -> Chunk:
        """The examples of a task, which do not depend on the weights."""
        ids = self._corpus.ids(self._bounds[task.chunk], self._bounds[task.chunk + 1])
        # The other threads' chunks run meanwhile, and the last ones must all end at a rate near 0.
        meanwhile = (self._threads - 1) * (task.stop - task.start)
        first, last = max(task.start - meanwhile / 2, 0), task.stop + meanwhile
        return self._sampler.draw(ids, task.seed, (self.rate_at(first), self.rate_at(last)))

    def step(self, chunk: Chunk, task: Task, replica: Network | None = None) -> tuple[float, float]:
        """Train the network that threads share, or a `replica` that this thread has to itself."""
        if not len(chunk.words):
            return 0.0, 0.0
        if replica:
            return native.sgd.Worker(replica, most_noise(self._settings), {}).learn(chunk)
        return self._workers.learn(chunk, task.start)

    def settle(self) -> None:
        self._workers.settle()

    def frozen(self, corpus: EncodedCorpus) -> Self:
        """The same network on other text, giving its loss there and learning nothing."""
        observer = copy.copy(self)
        observer._rate = 0.0
        observer._read(corpus)
        return observer

    def _read(self, corpus: EncodedCorpus) -> None:
        bounds = corpus.chunks(self._chunk_size)
        self._corpus, self._bounds, self.work = corpus, bounds.tolist(), np.diff(bounds)
        self._workers = Workers(self.network, most_noise(self._settings))


def chunk_size(corpus: EncodedCorpus, settings: Settings, threads: int) -> int:
    least, most = _CHUNK_TOKENS
    rows = len(corpus.vocab) if settings.loss == "softmax" else most_noise(settings)
    most = most * _USUAL_ROWS // max(rows, _USUAL_ROWS)
    an_epoch = threads * max(math.ceil(_CHUNKS_A_THREAD / settings.epochs), 2)
    size = min(corpus.size // max(_FEWEST_CHUNKS, an_epoch), most)
    return max(size, _LARGEST_SET + 1 if settings.unordered else least)


def _memory(words: int, settings: Settings, threads: int) -> int:
    """A thread holds a copy and a base of each hot row, the words of a window, and a chunk."""
    rows = 4 * min(rows_worth_copying(math.inf, threads), words) + 12 * (settings.window + 2)
    tables = 60 * words if settings.loss == "softmax" else 0
    thread = 4 * padded_width(settings.dim) * rows + tables + 8 * _CHUNK_TOKENS[1]
    return network_memory(words, settings) + threads * thread


METHOD = Method(PredictionLearner, _memory, chunk_size=chunk_size)
