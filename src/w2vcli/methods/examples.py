"""Drawing a chunk's examples from its text: the words that stay, their windows, and noise."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli import native
from w2vcli.methods.network import tapers
from w2vcli.native.sampling import alias_table, draw_dropout, draw_noise, draw_windows
from w2vcli.settings import Settings

_DRAWS_A_NOISE_WORD = 3
"""How many of a position's negatives one shared noise word stands for. More costs quality."""
_DRAWS_WITH_SUBWORDS = 1.5
"""There the n-grams take most of the time, so the quality is cheap."""
_LEAST_NOISE_WORDS_A_DRAW = 2.4
"""With few targets, as in CBOW, a block would otherwise learn from too few noise words."""
_CBOW_NOISE_GAP = 16
"""Neighbouring blocks have much the same context, so a noise word would teach the second little."""
_PREDICTIONS_A_STEP = 48
"""A hidden vector that sums more gradients than this before it moves can overshoot."""
_NEG_LIKE_A_SOFTMAX = 5


class Noise(NamedTuple):
    words: NDArray[np.int32]
    shared: int
    """How many each block is set against: a multiple of the chunk's rounds."""
    gap: int = 1
    """Blocks between two uses of the same ones: a power of two."""


class Chunk(NamedTuple):
    words: NDArray[np.int32]
    widths: NDArray[np.uint16]
    """How many words before and after each word are its context."""
    rates: tuple[float, float]
    """At the chunk's start and end."""
    noise: Noise | None = None
    rounds: int = 1
    """The steps that a block's targets and noise words are dealt over."""
    dropout: NDArray[np.uint64] | None = None
    contexts: float = 1
    """The summed weight of a word's context, on average."""


class Sampler:
    def __init__(self, counts: NDArray[np.int64], settings: Settings) -> None:
        self._settings = settings
        self._keep = keep_thresholds(counts, settings.sample)
        self.kept_counts = counts * (self._keep / 2**32)
        self.noise = noise_distribution(counts, settings.noise_power)
        self._noise_table = alias_table(self.noise)
        self._varies = not (tapers(settings.model, settings.loss) or settings.model == "positional")
        self._words_a_draw = native.sgd.BLOCK_SIZE * native.sgd.NOISE_USES

    def draw(self, ids: NDArray[np.int32], seed: int, rates: tuple[float, float]) -> Chunk:
        settings = self._settings
        words, widths, lines = draw_windows(
            ids, self._keep, settings.window, self._varies, settings.unordered, seed
        )
        contexts = mean_contexts(settings, len(words) / max(lines, 1))
        rounds, shared = _rounds_and_noise(settings, contexts)
        noise = dropout = None
        if shared:
            gap = 1 if settings.model == "skipgram" else _CBOW_NOISE_GAP
            count = gap * shared * math.ceil(len(words) / gap / self._words_a_draw)
            noise = Noise(draw_noise(self._noise_table, count, seed ^ 1), shared, gap)
        if settings.model == "positional":
            dropout = draw_dropout(len(words), seed ^ 3)
        return Chunk(words, widths, rates, noise, rounds, dropout, contexts)


def mean_contexts(settings: Settings, line_length: float = math.inf) -> float:
    """The summed weight of a word's context, on average over a line."""
    window = settings.window
    far = max(min(window, line_length - 1), 1)  # The farthest that two words of a context are.
    cut = 1 / max(line_length, 2)  # Of the pairs at a distance d, d times this fall off the line.
    if settings.model == "positional":
        return 0.75 * far * (2 - cut * (far + 1))
    # The sum over d of 2 (1 - cut d) (1 - (d - 1) / window).
    return far * (2 - (far - 1) / window - cut * (far + 1) * (1 - 2 * (far - 1) / (3 * window)))


def most_noise(settings: Settings) -> int:
    """A bound on the noise words of a block, in any chunk."""
    return sum(_rounds_and_noise(settings, mean_contexts(settings)))


def _rounds_and_noise(settings: Settings, contexts: float) -> tuple[int, int]:
    targets, neg = contexts if settings.model == "skipgram" else 1, settings.neg
    rounds = math.ceil(targets * (1 + (neg or _NEG_LIKE_A_SOFTMAX)) / _PREDICTIONS_A_STEP)
    draws = _DRAWS_A_NOISE_WORD if settings.subwords == "none" else _DRAWS_WITH_SUBWORDS
    wanted = round(neg * max(targets / draws, _LEAST_NOISE_WORDS_A_DRAW))
    return rounds, rounds * math.ceil(wanted / rounds)


def keep_thresholds(counts: NDArray[np.int64], sample: float) -> NDArray[np.uint32]:
    """Subsampling as the C tool and gensim do it, with each probability scaled to 32 bits."""
    allowed = (sample or 1) * counts.sum(dtype=np.float64) / np.maximum(counts, 1)
    return np.asarray(np.minimum(np.sqrt(allowed) + allowed, 1) * (2**32 - 1), np.uint32)


def noise_distribution(counts: NDArray[np.int64], power: float) -> NDArray[np.float64]:
    """A word that the text lacks is never noise: nothing would push it back."""
    weights = np.where(counts > 0, np.maximum(counts, 1) ** float(power), 0)
    return np.asarray(weights / weights.sum())
