"""Multinomial logistic regression, for the labelled texts."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from w2vcli.model import Floats
from w2vcli.model.matrices import Doubles
from w2vcli.resources import load_scipy_blas

_MAX_STEPS = 200
_TOLERANCE = 1e-6


def fit_logistic(vectors: Floats, labels: NDArray[np.intp]) -> Callable[[Floats], NDArray[np.intp]]:
    """What predicts labels. Columns are standardised, and the penalty is scikit-learn's `C=1`."""
    load_scipy_blas()
    from scipy.optimize import minimize

    classes, targets = np.unique(labels, return_inverse=True)
    count, places = len(vectors), np.arange(len(vectors))
    mean, spread = vectors.mean(axis=0), vectors.std(axis=0)
    spread[spread == 0] = 1
    standard = (vectors - mean) / spread
    # Along axes of equal curvature the solver reaches the same optimum in a tenth of the steps.
    variances, axes = np.linalg.eigh((standard.T @ standard).astype(np.float64) / count)
    scales = (variances.clip(0) + 10 / count) ** -0.5
    basis = (axes * scales).astype(np.float32)
    inputs = np.vstack([basis.T @ standard.T, np.ones(count, np.float32)])
    penalties = np.append(scales**2, 0) / count

    def loss_and_gradient(flat: Doubles) -> tuple[float, Doubles]:
        weights = flat.reshape(len(classes), -1)
        scores = weights.astype(np.float32) @ inputs
        scores -= scores.max(axis=0)
        chances = np.exp(scores)
        totals = chances.sum(axis=0)
        loss = (np.log(totals) - scores[targets, places]).mean(dtype=np.float64)
        chances /= totals
        chances[targets, places] -= 1
        gradient = chances @ inputs.T / count + weights * penalties
        return float(loss + (weights**2 * penalties).sum() / 2), gradient.ravel()

    start = np.zeros(len(classes) * len(inputs))
    options = {"maxiter": _MAX_STEPS, "ftol": _TOLERANCE}
    found = minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options)
    weights = found.x.reshape(len(classes), -1).astype(np.float32)
    slopes, intercepts = basis @ weights[:, :-1].T, weights[:, -1]
    return lambda rows: classes[((rows - mean) / spread @ slopes + intercepts).argmax(axis=1)]
