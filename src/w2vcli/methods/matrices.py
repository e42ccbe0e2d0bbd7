"""Matrices laid out for the kernels."""

from w2vcli.model.matrices import padded_width, random_rows, zero_rows

__all__ = ["padded_width", "random_rows", "zero_rows"]
