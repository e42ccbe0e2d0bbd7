"""Splitting a single vector into the few directions that it is a sum of (Arora et al., 2018)."""

from functools import cached_property

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.model import Floats, Model, require_model
from w2vcli.model.kmeans import find_centres
from w2vcli.model.matrices import unit
from w2vcli.query.senses import Meaning, trained_senses
from w2vcli.resources import load_scipy_blas

_WORDS = 30_000
_WORDS_AN_ATOM = 30
_MOST_DIRECTIONS = 5
# A direction that explains less of the vector's squared length than this is noise.
_MIN_GAIN = 0.04
# So is one that is no nearer than chance to the vector, or to what is left of it. These are
# standard deviations of the cosine of random directions.
_NEAR_VECTOR, _NEAR_REST = 2.5, 3.0


class Splitter:
    """Learns its dictionary of directions once, when a word first needs it."""

    def __init__(self, model: Model) -> None:
        require_model(model)
        self._model = model
        self._common = model.candidates(_WORDS)

    def split(self, word: str) -> list[Meaning]:
        """The word's trained senses if it has any, and else its directions, strongest first."""
        load_scipy_blas()
        from scipy.optimize import nnls

        if senses := trained_senses(self._model, word):
            return senses
        vector = unit(self._model[word])
        if not vector.any():
            raise W2VError(f"the vector of '{word}' is all zeros, so it has no directions")
        mean, atoms = self._dictionary
        target = rest = unit(vector - mean)
        chance = max(self._model.dim, 100) ** -0.5
        atoms = atoms[atoms @ target > _NEAR_VECTOR * chance]
        chosen: list[int] = []
        weights = np.ones(0)
        # Orthogonal matching pursuit, less the negative weights, which would name no meaning.
        while len(chosen) < min(_MOST_DIRECTIONS, len(atoms)):
            trial = [*chosen, int((atoms @ rest).argmax())]
            trial_weights, miss = nnls(atoms[trial].T, target)
            left = float(rest @ rest)
            if left - miss**2 < max(_MIN_GAIN, left * (_NEAR_REST * chance) ** 2):
                break
            chosen, weights = trial, trial_weights
            rest = target - weights @ atoms[chosen]
        if not chosen:
            return [Meaning(word, vector, 1.0)]
        return [
            Meaning(f"{word} ({number})", atoms[chosen[at]] + mean, weights[at] / weights.sum())
            for number, at in enumerate(np.argsort(-weights)[: np.count_nonzero(weights)], 1)
        ]

    @cached_property
    def _dictionary(self) -> tuple[Floats, Floats]:
        vectors = unit(self._common)
        mean = vectors.mean(axis=0)
        size = max(len(vectors) // _WORDS_AN_ATOM, 1)
        return mean, unit(find_centres(unit(vectors - mean), size, passes=10))
