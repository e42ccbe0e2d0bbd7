"""The one model type that every method returns and every reader yields, and its parts."""

from w2vcli.model.model import Floats, Model, Neighbour, Weighting, require_model
from w2vcli.model.reading import Reading
from w2vcli.model.search.queries import AnalogyMethod, Metric, batch_size
from w2vcli.model.weights import Objective, Weights

__all__ = [
    "AnalogyMethod",
    "Floats",
    "Metric",
    "Model",
    "Neighbour",
    "Objective",
    "Reading",
    "Weighting",
    "Weights",
    "batch_size",
    "require_model",
]
