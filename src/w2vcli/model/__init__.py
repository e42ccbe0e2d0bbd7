"""The one model type that every method returns and every reader yields, and its parts."""

from w2vcli.model.model import Floats, Method, Metric, Model, Neighbour, Weights, batch_size

__all__ = ["Floats", "Method", "Metric", "Model", "Neighbour", "Weights", "batch_size"]
