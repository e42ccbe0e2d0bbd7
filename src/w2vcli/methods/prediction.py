"""Skip-gram and CBOW: drawing each chunk's examples and handing them to the kernel."""

import copy
import math
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.methods.hot_rows import Lender, rows_worth_copying
from w2vcli.methods.learner import Task
from w2vcli.methods.matrices import padded_width
from w2vcli.methods.network import Chunk, Network, Noise, network_memory, new_network
from w2vcli.methods.registry import Method, Problem
from w2vcli.native.sampling import alias_table, draw_noise, draw_windows
from w2vcli.settings import Settings

_CHUNK_TOKENS = (1_000, 400_000)
_FEWEST_CHUNKS, _CHUNKS_A_THREAD = 64, 16
_LAST_RATE = 1e-4
"""As a share of the first."""

_DRAWS_A_NOISE_WORD = 2.0
"""How many of a position's negatives one shared noise word stands for. More costs quality."""
_LEAST_NOISE_WORDS_A_DRAW = 2
"""With few targets, as in CBOW, a block would otherwise learn from too few noise words."""
_BLOCKS_A_NOISE_WORD = 4
"""How long a noise word stays in use, and so in the CPU's cache."""
_PREDICTIONS_A_STEP = 48
"""A hidden vector that sums more gradients than this before it moves can overshoot."""
_NEG_LIKE_A_SOFTMAX = 5


class PredictionLearner:
    unit = "words"

    def __init__(self, problem: Problem) -> None:
        corpus, settings = problem.corpus, problem.settings
        self.settings, self._chunk_size = settings, problem.chunk_size
        self._rate = settings.lr
        self._kernel = native.sgd
        self.network, self.weights = new_network(corpus.vocab, settings)
        self._keep = keep_thresholds(corpus.counts, settings.sample)
        noise = noise_distribution(corpus.counts, settings.noise_power)
        self._noise_table = alias_table(noise)
        if settings.neg:
            self.weights = replace(self.weights, noise=noise.astype(np.float32))
        # Twice the loss of a network that knows nothing.
        choices = math.log2(len(corpus.vocab)) + 1
        self.worst_loss = 2 * math.log(2) * (1 + settings.neg if settings.neg else choices)
        self._read(corpus)
        self.kept_counts = corpus.counts * (self._keep / 2**32)
        count = rows_worth_copying(corpus.size, problem.threads)
        self._lender = Lender(self.network, self.kept_counts, count)

    def learn(self, task: Task) -> tuple[float, int]:
        return self.step(self.draw(task))

    def draw(self, task: Task) -> Chunk:
        """The examples of a task, which do not depend on the weights."""
        ids = self._corpus.ids(*self._bounds[task.chunk : task.chunk + 2].tolist())
        words, reach = draw_windows(ids, self._keep, self.settings.window, task.seed)
        if not len(words):
            return Chunk(words, reach, (0, 0))
        cbow, neg = self.settings.model == "cbow", self.settings.neg
        targets = 1 if cbow else 2 * float(reach[:4096].mean())
        first, last = (self._rate * max(1 - done, _LAST_RATE) for done in (task.start, task.stop))
        rounds = math.ceil(targets * (1 + (neg or _NEG_LIKE_A_SOFTMAX)) / _PREDICTIONS_A_STEP)
        noise = None
        if neg:
            wanted = neg * max(targets / _DRAWS_A_NOISE_WORD, _LEAST_NOISE_WORDS_A_DRAW)
            shared = rounds * math.ceil(wanted / rounds)
            fresh = rounds * math.ceil(wanted / rounds / _BLOCKS_A_NOISE_WORD)
            count = shared + fresh * (len(words) // self._kernel.BLOCK_SIZE)
            noise = Noise(draw_noise(self._noise_table, count, task.seed ^ 1), shared, fresh)
        return Chunk(words, reach, (first, last), noise, rounds)

    def step(self, chunk: Chunk, replica: Network | None = None) -> tuple[float, int]:
        """Train the network that threads share, or a `replica` that this thread has to itself."""
        if not len(chunk.words):
            return 0.0, 0
        if replica:
            return self._kernel.learn(replica, chunk)
        with self._lender.borrow() as hot:
            return self._kernel.learn(self.network, chunk._replace(hot=hot))

    def settle(self) -> None:
        self._lender.settle()

    def frozen(self, corpus: EncodedCorpus) -> Self:
        """The same network on other text, giving its loss there and learning nothing."""
        observer = copy.copy(self)
        observer._rate = 0.0
        observer._read(corpus)
        return observer

    def _read(self, corpus: EncodedCorpus) -> None:
        self._corpus = corpus
        self._bounds = corpus.chunks(self._chunk_size)
        self.work = np.diff(self._bounds)


def chunk_size(corpus: EncodedCorpus, settings: Settings, threads: int) -> int:
    least, most = _CHUNK_TOKENS
    if settings.loss == "softmax":  # Each token costs a pass over the whole matrix.
        most = most * 32 // max(len(corpus.vocab), 32)
    return max(min(corpus.size // max(_FEWEST_CHUNKS, _CHUNKS_A_THREAD * threads), most), least)


def _memory(words: int, settings: Settings, threads: int) -> int:
    copies = 2 * 3 * rows_worth_copying(10**12, threads)  # A copy and a base, of three matrices.
    if settings.loss == "softmax" and copies:
        copies += 2 * words
    return network_memory(words, settings) + 4 * padded_width(settings.dim) * threads * copies


METHOD = Method(PredictionLearner, _memory, chunk_size=chunk_size)


def keep_thresholds(counts: NDArray[np.int64], sample: float) -> NDArray[np.uint32]:
    """Subsampling as the C tool and gensim do it, with each probability scaled to 32 bits."""
    allowed = (sample or 1) * counts.sum(dtype=np.float64) / np.maximum(counts, 1)
    return np.asarray(np.minimum(np.sqrt(allowed) + allowed, 1) * (2**32 - 1), np.uint32)


def noise_distribution(counts: NDArray[np.int64], power: float) -> NDArray[np.float64]:
    """A word that the text lacks is never noise: nothing would push it back."""
    weights = np.where(counts > 0, np.maximum(counts, 1) ** float(power), 0)
    return np.asarray(weights / weights.sum())
