"""Pairs of words, of words in context or of sentences, against ratings of their similarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.results import Outcomes, Result, resample_counts
from w2vcli.model import Floats
from w2vcli.model.matrices import Doubles, Mask


class Pair(NamedTuple):
    words: tuple[str, str]
    rating: float
    contexts: tuple[str, ...] = ()
    """The text around each word, with the word itself between <b> and </b>."""


@dataclass(frozen=True)
class PairSet:
    name: str
    pairs: list[Pair]
    sections: list[str]
    """The section of each pair."""
    left_out: list[str]
    """The section of each line that could not be read."""
    kind: str
    """`pairs`, `pairs-in-context` or `sentence-pairs`."""

    def score(self, lexicons: Sequence[Lexicon]) -> list[Result]:
        ratings = np.array([pair.rating for pair in self.pairs])
        covered, cosines = map(np.array, zip(*map(self._cosines, lexicons), strict=True))

        def score(chosen: Mask) -> Doubles:
            once = np.ones((1, chosen.sum()), np.int64)
            return _Spearman(ratings[chosen], cosines[:, chosen])(once)[:, 0]

        def resample(chosen: Mask) -> Doubles:
            spearman = _Spearman(ratings[chosen], cosines[:, chosen])
            return np.hstack(list(map(spearman, resample_counts(int(chosen.sum())))))

        outcomes = Outcomes(covered, score, resample)
        return outcomes.summarise(self.name, self.kind, self.sections, self.left_out)

    def _vectors(self, lexicon: Lexicon) -> tuple[Floats, Mask]:
        """Two rows a pair, and which of them are known."""
        words = [word for pair in self.pairs for word in pair.words]
        if self.kind == "sentence-pairs":
            vectors = lexicon.text_model.embed(words)
            return vectors, np.asarray(vectors.any(axis=1))
        rows, vectors, known = lexicon.read(words)
        if self.kind == "pairs-in-context":
            from w2vcli.query.senses import SenseChooser

            texts = [text for pair in self.pairs for text in pair.contexts]
            vectors = SenseChooser(lexicon.model).in_contexts(vectors, rows, texts)
        return vectors, known

    def _cosines(self, lexicon: Lexicon) -> tuple[Mask, Doubles]:
        vectors, known = self._vectors(lexicon)
        # In this form a word's cosine with itself is exactly 1, so rounding breaks no ties.
        a, b = vectors[::2].astype(np.float64), vectors[1::2].astype(np.float64)
        lengths = np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
        cosines = np.vecdot(a, b) / np.where(lengths, lengths, 1)
        return known[::2] & known[1::2], cosines


class _Spearman:
    """Rank correlations on resamples. The items are sorted once; a resample only weighs them."""

    def __init__(self, ratings: Doubles, cosines: Doubles) -> None:
        self._levels = [np.unique(values, return_inverse=True)[1] for values in (ratings, *cosines)]

    def __call__(self, counts: NDArray[np.int64]) -> Doubles:
        """A row a model, a column for each row of `counts`. NaN where one side is constant."""
        weights = counts.astype(np.float64)
        gold, *others = (_centred_ranks(levels, weights) for levels in self._levels)
        weighted = gold * weights
        spread = _row_dots(weighted, gold)
        with np.errstate(invalid="ignore"):
            return np.array(
                [
                    _row_dots(weighted, r) / np.sqrt(spread * _row_dots(r * weights, r))
                    for r in others
                ]
            )


def _row_dots(a: Doubles, b: Doubles) -> Doubles:
    """Not by BLAS, which would wake its threads for each long row."""
    dots: Doubles = np.einsum("ij,ij->i", a, b)
    return dots


def _centred_ranks(levels: NDArray[np.intp], weights: Doubles) -> Doubles:
    """Each item's rank less the mean rank. Equal items share the mean of their ranks."""
    resamples, items = weights.shape
    size = int(levels.max()) + 1
    cells = levels + size * np.arange(resamples)[:, None]
    tied = np.bincount(cells.ravel(), weights.ravel(), resamples * size).reshape(resamples, size)
    ranks: Doubles = (tied.cumsum(axis=1) - (tied + items) / 2).take(levels, axis=1)
    return ranks
