"""Placing labels beside their points so that none overlaps another, or hides a point."""

from itertools import count

import numpy as np

from w2vcli.model.matrices import Doubles, Mask

# All lengths are in points. The directions are in order of preference: beside, above, oblique.
_ANGLES = np.radians([0, 180, 90, 270, 30, 330, 150, 210, 60, 300, 120, 240])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_DOT = 3.0
_MARGIN = np.array([2.0, 0.5])
_RING = 4.0
# A label goes this many rings further out to keep clear of the arrows, and no more.
_RINGS_TO_AVOID_LINES = 3


def place_labels(points: Doubles, sizes: Doubles, lines: Doubles) -> Doubles:
    """The centre of each label, as near to its point as is free. Earlier labels choose first.

    `lines` are points along the arrows. The plane has no edge, so every label finds a place.
    """
    centres = np.concatenate([points, points])
    half_sizes = np.concatenate([np.full_like(points, _DOT), sizes / 2 + _MARGIN])
    for label in range(len(points), len(centres)):
        point, half_size = centres[label], half_sizes[label]
        touching = _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True) * (half_size + _DOT)
        for ring in count():
            places = point + touching + _DIRECTIONS * (0.5 + ring * _RING)
            free = ~_overlap(places, centres[:label], half_sizes[:label] + half_size)
            if ring < _RINGS_TO_AVOID_LINES:
                free &= ~_overlap(places, lines, half_size)
            if free.any():
                centres[label] = places[free.argmax()]
                break
    return centres[len(points) :]


def _overlap(places: Doubles, centres: Doubles, half_sizes: Doubles) -> Mask:
    """For each place, whether it is inside any of the boxes around `centres`."""
    x, y = (
        abs(places[:, None, axis] - centres[:, axis]) < half_sizes[..., axis] for axis in (0, 1)
    )
    return np.asarray((x & y).any(axis=1))
