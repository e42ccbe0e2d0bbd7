"""How the mean of an unseen word's n-gram rows reaches the space of a model's vectors."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from w2vcli import native
from w2vcli.model.matrices import Floats, padded_width


@dataclass(frozen=True, eq=False)
class Projection:
    """The affine map `mean @ linear + offset`. None stands for a step that changes nothing."""

    matrix: str = "input"
    """The `--matrix` that the vectors were made by."""
    linear: Floats | None = None
    """A matrix with a column for each dimension of the vectors, or just its diagonal."""
    offset: Floats | None = None
    normalized: bool = False
    """Whether vectors are scaled to length 1 after that."""

    def apply(self, means: Floats) -> Floats:
        if self.linear is not None:
            is_diagonal = self.linear.ndim == 1
            means = means * self.linear if is_diagonal else multiply_rows(means, self.linear)
        return means if self.offset is None else means + self.offset

    def then(self, linear: Floats | None = None, offset: Floats | None = None) -> Self:
        """This map, followed by another."""
        step = Projection(linear=linear, offset=offset)
        if linear is None or self.linear is None:
            joined = self.linear if linear is None else linear
        elif self.linear.ndim < linear.ndim:
            joined = self.linear[:, None] * linear
        else:
            joined = Projection(linear=linear).apply(self.linear)
        moved = offset if self.offset is None else step.apply(self.offset)
        return replace(self, linear=joined, offset=moved)

    def without(self, directions: Floats) -> Self:
        """This map, followed by projecting out these orthonormal rows."""
        return self.then(np.eye(directions.shape[1], dtype=np.float32) - directions.T @ directions)


def multiply_rows(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`, where a row's result is the same to the last bit in any batch."""
    if rows.ndim == 1:
        return np.asarray(multiply_rows(rows[None], matrix)[0])
    columns = matrix.shape[1]
    padded = np.zeros((len(matrix), padded_width(columns)), np.float32)
    padded[:, :columns] = matrix
    products = np.empty((len(rows), padded.shape[1]), np.float32)
    native.text_sums.multiply(np.ascontiguousarray(rows, np.float32), padded, products)
    return np.ascontiguousarray(products[:, :columns])
