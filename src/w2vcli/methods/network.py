"""The network that skip-gram and CBOW train, in the form that the kernel takes it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError
from w2vcli.methods.matrices import padded_width, random_rows, zero_rows
from w2vcli.model import Floats, Objective, Weights, huffman
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.settings import Combine, Loss, Settings
from w2vcli.vocab import Vocab

if TYPE_CHECKING:
    from w2vcli.methods.hot_rows import HotRows

MAX_SOFTMAX_WORDS = 100_000
_OWN_PACE = 0.125
_FIRST_REACH = 4.0
"""Input rows start uniform within this, divided by the dimension."""


class Ngrams(NamedTuple):
    rows: Floats
    offsets: NDArray[np.int64]
    buckets: NDArray[np.int32]


class Network(NamedTuple):
    """Matrices are padded, as `train.rows` makes them."""

    input: Floats
    output: Floats
    dim: int
    loss: Loss = "negative"
    neg: int = 0
    combine: Combine | None = None
    """How CBOW joins a window's words. None means skip-gram."""
    ngrams: Ngrams | None = None
    paths: huffman.Paths | None = None
    paces: Floats | None = None
    """With subwords: how fast each input row, then each n-gram row, moves beside the others."""

    def matrices(self) -> dict[str, Floats]:
        """All that is learnt, by name."""
        ngrams = {"ngrams": self.ngrams.rows} if self.ngrams else {}
        return {"input": self.input, "output": self.output, **ngrams}

    def with_matrices(self, matrices: Mapping[str, Floats]) -> "Network":
        ngrams = self.ngrams._replace(rows=matrices["ngrams"]) if self.ngrams else None
        return self._replace(input=matrices["input"], output=matrices["output"], ngrams=ngrams)


class Noise(NamedTuple):
    """Block b of a chunk is set against `words[b * fresh :][:shared]`.

    Both numbers are multiples of the chunk's rounds.
    """

    words: NDArray[np.int32]
    shared: int
    fresh: int


class Chunk(NamedTuple):
    words: NDArray[np.int32]
    reach: NDArray[np.uint16]
    """How many words before and after each word are its context."""
    rates: tuple[float, float]
    """At the chunk's start and end."""
    noise: Noise | None = None
    rounds: int = 1
    """The steps that a block's targets and noise words are dealt over."""
    hot: Mapping[str, "HotRows"] = {}
    """By matrix: "input", "output" or "ngrams"."""


def new_network(vocab: Vocab, settings: Settings) -> tuple[Network, Weights]:
    """An untrained network, and unpadded views of its matrices."""
    size, dim = len(vocab), settings.dim
    buckets = settings.buckets or 0
    _check_size(size, settings)
    rng, reach = np.random.default_rng(settings.seed), _FIRST_REACH / max(dim, 16)
    inputs, outputs = random_rows(size, dim, reach, rng), zero_rows(size, dim)
    ngrams = table = paths = paces = None
    if settings.subwords != "none":
        scheme = NgramScheme(settings.subwords, settings.minn, settings.maxn, buckets)
        ngrams = Ngrams(random_rows(buckets, dim, reach, rng), *scheme.hash_words(vocab.words))
        # A bucket that no word trains would add noise to the vectors of unseen words.
        ngrams.rows[np.bincount(ngrams.buckets, minlength=buckets) == 0] = 0
        table = NgramTable(scheme, ngrams.rows[:, :dim])
        assert vocab.counts is not None
        paces = _subword_paces(ngrams, vocab.counts)
    if settings.loss == "hierarchical":
        assert vocab.counts is not None
        paths = huffman.paths(vocab.counts)
    combine = settings.combine if settings.model == "cbow" else None
    network = Network(
        inputs, outputs, dim, settings.loss, settings.neg, combine, ngrams, paths, paces
    )
    objective = Objective(settings.model, settings.loss, settings.combine)
    return network, Weights(inputs[:, :dim], outputs[:, :dim], table, objective=objective)


def _subword_paces(ngrams: Ngrams, counts: NDArray[np.int64]) -> Floats:
    """The inverse root of each row's use, which is what AdaGrad's rates would come to.

    At one pace, the few n-grams that most words share are thrown about by all of them, while the
    rare ones hardly learn. A word's own row is held back: it would learn its contexts by heart.
    """
    uses = row_uses(*ngrams[1:], counts, len(ngrams.rows))
    paces: Floats = (np.maximum(np.concatenate([counts, uses]), 1) ** -0.5).astype(np.float32)
    paces[: len(counts)] *= _OWN_PACE
    return paces


def row_uses(
    offsets: NDArray[np.int64], rows: NDArray[np.int32], frequencies: NDArray[Any], size: int
) -> NDArray[Any]:
    """How often each row is used by the words that list it."""
    return np.bincount(rows, np.repeat(frequencies, np.diff(offsets)), size)


def network_memory(words: int, settings: Settings) -> int:
    return 4 * padded_width(settings.dim) * (2 * words + (settings.buckets or 0))


def _check_size(words: int, settings: Settings) -> None:
    if settings.loss == "softmax" and words > MAX_SOFTMAX_WORDS:
        raise UsageError(
            f"--loss softmax takes up to {MAX_SOFTMAX_WORDS:,} words and there are {words:,}; "
            "set --max-vocab, or choose another loss"
        )
