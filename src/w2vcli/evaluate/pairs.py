"""Word pairs, alone or each word in a context, against people's ratings of their similarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.results import Doubles, Mask, Outcomes, Result, resample_counts
from w2vcli.query.senses import SenseChooser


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

    @property
    def in_context(self) -> bool:
        return bool(self.pairs[0].contexts)

    def score(self, lexicons: Sequence[Lexicon]) -> list[Result]:
        ratings = np.array([pair.rating for pair in self.pairs])
        covered, cosines = map(np.array, zip(*map(self._cosines, lexicons), strict=True))

        def score(chosen: Mask) -> Doubles:
            once = np.ones((1, chosen.sum()), np.int64)
            return _Spearman(ratings[chosen], cosines[:, chosen])(once)[:, 0]

        def resample(chosen: Mask) -> Doubles:
            spearman = _Spearman(ratings[chosen], cosines[:, chosen])
            return np.hstack(list(map(spearman, resample_counts(int(chosen.sum())))))

        kind = "pairs-in-context" if self.in_context else "pairs"
        return Outcomes(covered, score, resample).summarise(self.name, kind, self.sections)

    def _cosines(self, lexicon: Lexicon) -> tuple[Mask, Doubles]:
        found = lexicon.look_up([word for pair in self.pairs for word in pair.words])
        vectors = found.vectors
        if self.in_context:
            texts = [text for pair in self.pairs for text in pair.contexts]
            vectors = SenseChooser(lexicon.model).in_contexts(vectors, found.rows, texts)
        # In this form a word's cosine with itself is exactly 1, so rounding breaks no ties.
        a, b = vectors[::2].astype(np.float64), vectors[1::2].astype(np.float64)
        lengths = np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))
        cosines = np.vecdot(a, b) / np.where(lengths, lengths, 1)
        return found.known[::2] & found.known[1::2], cosines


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
