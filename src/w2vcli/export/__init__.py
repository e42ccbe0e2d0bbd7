"""Turning a model into the file that another program needs."""

from w2vcli.export.job import export
from w2vcli.export.reshaping import reduce_dim
from w2vcli.export.shrinking import shrink

__all__ = ["export", "reduce_dim", "shrink"]
