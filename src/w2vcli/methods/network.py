"""The network that skip-gram and CBOW train, in the form that the kernel takes it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError
from w2vcli.model import Floats, Weights, huffman
from w2vcli.model.matrices import padded_width, random_rows, zero_rows
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.model.weights import Objective
from w2vcli.settings import Loss, Settings
from w2vcli.vocab import Vocab

Architecture: TypeAlias = Literal["skipgram", "mean", "sum", "positional"]
"""The middle two are CBOW's."""

MAX_SOFTMAX_WORDS = 100_000
_OWN_ROW_SCALE = 0.125


class Ngrams(NamedTuple):
    rows: Floats
    offsets: NDArray[np.int64]
    buckets: NDArray[np.int32]
    """Word w has `buckets[offsets[w] : offsets[w + 1]]`."""
    shares: Floats
    """Word after word, how far its own row and then each of its buckets move with its vector."""
    most: int
    """The buckets of the longest word."""

    def own_shares(self) -> NDArray[np.int64]:
        """Where each word's part of `shares` starts."""
        return self.offsets[:-1] + np.arange(len(self.offsets) - 1)


class Network(NamedTuple):
    """Matrices are padded, as `model.matrices` makes them."""

    input: Floats
    output: Floats
    dim: int
    architecture: Architecture
    window: int
    loss: Loss
    neg: int
    ngrams: Ngrams | None = None
    paths: huffman.Paths | None = None
    positions: Floats | None = None
    position_rate: float = 0.003
    """As a share of the words' learning rate. Each prediction steps all the position weights."""

    @property
    def tapers(self) -> bool:
        return tapers(self.architecture, self.loss)

    def matrices(self) -> dict[str, Floats]:
        named = {"input": self.input, "output": self.output, "positions": self.positions}
        named["ngrams"] = self.ngrams.rows if self.ngrams else None
        return {name: matrix for name, matrix in named.items() if matrix is not None}

    def with_matrices(self, matrices: Mapping[str, Floats]) -> Self:
        return self._replace(
            input=matrices["input"],
            output=matrices["output"],
            positions=matrices.get("positions"),
            ngrams=self.ngrams._replace(rows=matrices["ngrams"]) if self.ngrams else None,
        )


def tapers(model: str, loss: Loss) -> bool:
    """Whether far words of a window weigh less, instead of its width being drawn.

    It is less noisy but meets more words, and in a tree each word costs a whole path.
    """
    return model == "skipgram" and loss != "hierarchical"


def new_network(vocab: Vocab, settings: Settings) -> tuple[Network, Weights]:
    """An untrained network, and unpadded views of its matrices."""
    assert vocab.counts is not None
    size, dim = len(vocab), settings.dim
    _check_size(size, settings)
    # A wider start would stay in the rows that training moves little.
    inputs = random_rows(size, dim, 1 / max(dim, 64), np.random.default_rng(settings.seed))
    outputs = zero_rows(size, dim)
    ngrams = table = paths = positions = None
    whole_words = min(settings.whole_words, size)
    if settings.subwords != "none":
        scheme = NgramScheme(settings.subwords, settings.minn, settings.maxn, settings.buckets or 0)
        ngrams = _new_ngrams(scheme, vocab, dim, whole_words)
        table = NgramTable(scheme, ngrams.rows[:, :dim])
    if settings.loss == "hierarchical":
        paths = huffman.paths(vocab.counts)
    if settings.model == "positional":
        positions = zero_rows(2 * settings.window, dim)
        positions[:, :dim] = 1
    architecture: Any = settings.combine if settings.model == "cbow" else settings.model
    shape = dim, architecture, settings.window, settings.loss, settings.neg
    return Network(inputs, outputs, *shape, ngrams, paths, positions), Weights(
        inputs[:, :dim],
        outputs[:, :dim],
        table,
        objective=Objective(settings.model, settings.loss, settings.combine),
        whole_words=whole_words,
        positions=None if positions is None else positions[:, :dim],
    )


def _new_ngrams(scheme: NgramScheme, vocab: Vocab, dim: int, whole_words: int) -> Ngrams:
    """A word's rows share its step by the inverse root of their use, as AdaGrad would have them.

    With equal shares, the few n-grams that most words have are thrown about by all of them, and the
    rare ones hardly learn. A word's own row is held back: it would learn its contexts by heart.
    """
    assert vocab.counts is not None
    offsets, buckets = scheme.hash_words(vocab.words[whole_words:])
    offsets = np.pad(offsets, (whole_words, 0))
    uses = row_uses(offsets, buckets, vocab.counts, scheme.buckets)
    own = _OWN_ROW_SCALE * np.maximum(vocab.counts, 1) ** -0.5
    by_bucket = (np.maximum(uses, 1) ** -0.5).astype(np.float32)
    shares = np.insert(by_bucket[buckets], offsets[:-1], own)
    sizes = 1 + np.diff(offsets)
    ngrams = Ngrams(zero_rows(scheme.buckets, dim), offsets, buckets, shares, int(sizes.max()) - 1)
    # They average 1, so that the mean of the rows moves by the whole step.
    shares *= np.repeat((sizes / np.add.reduceat(shares, ngrams.own_shares())).astype("f4"), sizes)
    return ngrams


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
