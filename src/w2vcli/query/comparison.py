"""Comparing two models: rotate one onto the other, then see which words moved."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import UsageError, W2VError
from w2vcli.model import Floats, Model, require_model
from w2vcli.model.matrices import Doubles, unit
from w2vcli.model.transforms import transformed
from w2vcli.parallel import row_blocks

Rows = NDArray[np.intp]

NEIGHBOURS = 10

# The commonest shared words are the best learnt, so they fix the rotation.
_COMMON_WORDS = 5000
_ANCHORS_A_DIMENSION = 10
_REFITS = 3
_SUMMARY_QUERIES = 1000
# Added to the usual spread of cosines, or a trifle would stand out where all else is still.
_LEAST_SPREAD = 0.06

_log = logging.getLogger(__name__)


class Change(NamedTuple):
    word: str
    cosine: float
    """Between the word's two vectors, once they are aligned."""
    overlap: float
    """The share of its ten nearest neighbours that it has in both models."""
    score: float
    """How far it moved, where 0 is usual for such a word, and 1 is as far as chance goes."""
    old_neighbours: list[str]
    new_neighbours: list[str]


class Summary(NamedTuple):
    shared: int
    only_old: int
    only_new: int
    cosine: float
    """The mean over the 5,000 commonest shared words."""
    overlap: float
    """The mean over 1,000 of those, evenly spread."""
    outliers: int
    """Shared words with a score above 1."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. `words`, `cosines` and `scores` have the commonest word first."""

    old: Model
    new: Model
    rotation: Floats
    """`new[word] @ rotation` is in the old model's space."""
    words: list[str]
    cosines: Floats
    scores: Doubles

    def changes(self, k: int = 10) -> list[Change]:
        """The `k` words that changed most."""
        if k < 1:
            raise UsageError(f"k must be at least 1, not {k}")
        return self._describe(np.argsort(-self.scores, kind="stable")[:k].tolist())

    def summary(self) -> Summary:
        shared = len(self.words)
        common = min(shared, _COMMON_WORDS)
        sample = self._describe(range(0, common, -(-common // _SUMMARY_QUERIES)))
        return Summary(
            shared=shared,
            only_old=len(self.old.candidates()) - shared,
            only_new=len(self.new.candidates()) - shared,
            cosine=float(self.cosines[:common].mean()),
            overlap=float(np.mean([change.overlap for change in sample])),
            outliers=int(np.count_nonzero(self.scores > 1)),
        )

    def aligned(self) -> Model:
        """The new model in the old one's space, n-grams included, less its trained matrices."""
        return transformed(self.new, self.rotation)

    def _describe(self, places: Sequence[int]) -> list[Change]:
        words = [self.words[at] for at in places]
        olds, news = _neighbours(self.old, words), _neighbours(self.new, words)
        return [
            Change(word, float(self.cosines[at]), _overlap(a, b), float(self.scores[at]), a, b)
            for at, word, a, b in zip(places, words, olds, news, strict=True)
        ]


def compare(old: Model, new: Model) -> Comparison:
    """Align `new` with `old` by orthogonal Procrustes on common words that did not move."""
    require_model(old, new)
    old_rows, new_rows, rarity, lengths = _shared_words(old, new)
    _check_enough(len(old_rows), min(old.dim, new.dim))
    usual = _noise_features(rarity, lengths)

    common = slice(max(_COMMON_WORDS, 2 * _ANCHORS_A_DIMENSION * new.dim))
    targets = unit(old.vectors[old_rows[common]])
    sources = unit(new.vectors[new_rows[common]])
    # The steadier half serves, but a small vocabulary can spare only a few words.
    anchor_count = np.clip(_ANCHORS_A_DIMENSION * new.dim, 0.5 * len(sources), 0.9 * len(sources))
    rotation = _procrustes(sources, targets)
    for _ in range(_REFITS):
        scores = _scores(_cosines(sources @ rotation, targets), usual[common])
        anchors = np.argsort(scores)[: max(int(anchor_count), min(old.dim, new.dim))]
        rotation = _procrustes(sources[anchors], targets[anchors])

    cosines = np.empty(len(old_rows), np.float32)
    for block in row_blocks(len(cosines), new.dim):
        moved = new.vectors[new_rows[block]] @ rotation
        cosines[block] = _cosines(moved, old.vectors[old_rows[block]])
    words = [old.words[row] for row in old_rows.tolist()]
    return Comparison(old, new, rotation, words, cosines, _scores(cosines, usual))


def _shared_words(old: Model, new: Model) -> tuple[Rows, Rows, Doubles, Doubles]:
    """Their rows in each model, rarity and product of lengths, with the commonest word first."""
    old_lengths, new_lengths = _lengths(old), _lengths(new)
    words = old.words[: len(old_lengths)]
    matches = new.vocab.rows(words)
    for form in ("NFC", "NFD"):
        absent = np.flatnonzero(matches < 0)
        matches[absent] = new.vocab.rows([normalize(form, words[row]) for row in absent.tolist()])
    old_rows = np.flatnonzero((matches >= 0) & (matches < len(new_lengths)))
    # Two spellings of a word may find one row, which counts once.
    new_rows, firsts = np.unique(matches[old_rows], return_index=True)
    old_rows = old_rows[firsts]
    lengths = old_lengths[old_rows] * new_lengths[new_rows]
    rarity = _rarity(old, old_rows) + _rarity(new, new_rows)
    order = np.argsort(rarity, kind="stable")
    order = order[lengths[order] > 0]  # A zero vector has no direction to compare.
    return old_rows[order], new_rows[order], rarity[order], lengths[order]


def _lengths(model: Model) -> Doubles:
    rows = model.candidates()
    blocks = (rows[block].astype(np.float64) for block in row_blocks(*rows.shape))
    return np.concatenate([np.sqrt(np.vecdot(block, block)) for block in blocks])


def _rarity(model: Model, rows: Rows) -> Doubles:
    """One over the count. Without counts, Zipf's law makes it proportional to the row number."""
    counts = model.vocab.counts
    return (rows + 1) / len(model) if counts is None else 1 / np.maximum(counts[rows], 1)


def _check_enough(shared: int, dim: int) -> None:
    if shared <= dim:
        raise W2VError(
            f"the models share {shared:,} words, and aligning {dim:,} dimensions takes more than "
            f"{dim:,}; check that both were trained on text that is tokenised alike"
        )
    if shared < _ANCHORS_A_DIMENSION * dim:
        _log.warning(
            f"a rotation fitted to only {shared:,} words in {dim:,} dimensions flatters their "
            "cosines; the overlap of neighbours does not depend on it"
        )


def _procrustes(sources: Floats, targets: Floats) -> Floats:
    """The rotation that takes `sources` nearest to `targets` (Schönemann, 1966)."""
    left, _, right = np.linalg.svd((sources.T @ targets).astype(np.float64), full_matrices=False)
    return np.asarray(left @ right, np.float32)


def _cosines(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.clip(np.vecdot(unit(first), unit(second)), -1, 1))


def _noise_features(rarity: Doubles, lengths: Doubles) -> Doubles:
    """What predicts how far chance moves a word: it turns rare words and short vectors most."""

    def standardised(values: Doubles) -> Doubles:
        # A polynomial would run wild at the extremes. Unit vectors' lengths are only rounding.
        logs = np.log(np.clip(values, *np.quantile(values, [0.005, 0.995])))
        return np.asarray(np.round(logs - logs.mean(), 3) / max(logs.std(), 0.01))

    rare, long = standardised(rarity), standardised(lengths)
    return np.column_stack([np.ones_like(rare), rare, rare**2, rare**3, long, rare * long])


def _scores(cosines: Floats, features: Doubles) -> Doubles:
    """How far each word moved beyond the usual, as a share of the most that chance would add."""

    def usual(values: Doubles) -> Doubles:
        # Fitted to logarithms, so that the few words that did move have little say.
        return np.asarray(np.exp(features @ np.linalg.lstsq(features, np.log(values + 1e-3))[0]))

    distances = 1 - cosines.astype(np.float64)
    excess = distances - usual(distances)
    # A normal variable's standard deviation is 1.9 times the geometric mean of its size.
    spread = 1.9 * usual(np.abs(excess)) + _LEAST_SPREAD
    # The largest of n normal draws is about sqrt(2 ln n), and rare words are many.
    draws = np.arange(len(excess)) + 100
    return np.asarray(excess / (spread * np.sqrt(2 * np.log(draws))))


def _neighbours(model: Model, words: list[str]) -> Iterator[list[str]]:
    return ([word for word, _ in found] for found in model.neighbours_batch(words, NEIGHBOURS))


def _overlap(old: list[str], new: list[str]) -> float:
    old_words, new_words = ({normalize("NFC", word) for word in words} for words in (old, new))
    return len(old_words & new_words) / max(len(old), len(new))
