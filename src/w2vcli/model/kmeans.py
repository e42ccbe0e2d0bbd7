"""Seeded k-means. SciPy's holds every distance at once, and scikit-learn is a large dependency."""

import numpy as np
from numpy.typing import NDArray

from w2vcli.model import Floats
from w2vcli.parallel import row_blocks

_SAMPLE_A_CENTRE = 256
_SEEDING_SAMPLE_A_CENTRE = 10
_SEEDING_TRIALS = 8


def find_centres(points: Floats, count: int, passes: int = 20) -> Floats:
    """Lloyd's method from a k-means++ start, on a sample where there are many points."""
    random = np.random.default_rng(0)
    centres = _spread_out(_sample(points, _SEEDING_SAMPLE_A_CENTRE * count, random), count, random)
    points = _sample(points, _SAMPLE_A_CENTRE * count, random)
    for _ in range(passes):
        labels = nearest_centres(points, centres)
        order = np.argsort(labels, kind="stable")
        used, starts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
        means = [
            points[order[at : at + n]].mean(axis=0) for at, n in zip(starts, sizes, strict=True)
        ]
        if np.array_equal(centres[used], means):
            break
        centres[used] = means
    return centres


def nearest_centres(points: Floats, centres: Floats) -> NDArray[np.int32]:
    labels = np.empty(len(points), np.int32)
    half_squares = np.vecdot(centres, centres) / 2
    for rows in row_blocks(len(points), len(centres)):
        closeness = points[rows] @ centres.T
        closeness -= half_squares
        labels[rows] = closeness.argmax(axis=1)
    return labels


def _sample(points: Floats, size: int, random: np.random.Generator) -> Floats:
    if len(points) <= size:
        return points
    return points[np.sort(random.choice(len(points), size, replace=False))]


def _spread_out(points: Floats, count: int, random: np.random.Generator) -> Floats:
    """Each centre is the best of a few points, drawn by their squared distance from the others."""
    squares = np.vecdot(points, points)
    chosen, gaps = [], np.full(len(points), 4 * squares.max())
    for _ in range(count):
        totals = gaps.cumsum(dtype=np.float64)
        trials = totals.searchsorted(random.random(_SEEDING_TRIALS) * totals[-1])
        distances = squares[trials, None] + squares - 2 * points[trials] @ points.T
        outcomes = distances.clip(0, gaps)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(trials[best])
        gaps = outcomes[best]
    return points[chosen]
