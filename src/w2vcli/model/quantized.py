"""A matrix at 8, 4 or 2 bits a number, which stands in for a read-only float32 one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from w2vcli import native
from w2vcli.model.matrices import Floats
from w2vcli.parallel import row_blocks

BITS = (8, 4, 2)


def row_bytes(dim: int, bits: int) -> int:
    return -(-dim * bits // 8)


@dataclass(frozen=True, eq=False, repr=False)
class QuantizedMatrix(NDArrayOperatorsMixin):
    """The value at `[row, column]` is `scales[row] * (lows[column] + steps[column] * code)`.

    A row's W bytes hold the codes of its first W columns in their lowest bits, the next W in the
    bits above, and so on. A slice of rows is again quantised, and any other index decodes just
    the rows that it picks. Whatever else is asked of it, NumPy does on a decoded copy.
    """

    codes: NDArray[np.uint8]
    scales: Floats
    levels: Floats
    """Two rows: the lows and the steps."""
    bits: int
    part_of: "tuple[QuantizedMatrix, slice] | None" = None
    """A slice shares what has been computed for the whole."""

    ndim = 2
    dtype = np.dtype(np.float32)

    def __post_init__(self) -> None:
        """Native code trusts these shapes."""
        if self.part_of is None and not (
            self.bits in BITS
            and self.codes.dtype == np.uint8
            and self.scales.dtype == self.levels.dtype == np.float32
            and self.scales.ndim == 1
            and self.levels.shape == (2, self.shape[1])
            and self.codes.shape == (len(self), row_bytes(self.shape[1], self.bits))
        ):
            raise ValueError(f"the codes {self.codes.shape} do not fit a matrix of {self.shape}")

    def as_floats(self) -> Floats:
        """Itself, for code that takes any float32 matrix."""
        return cast(Floats, self)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return QuantizedMatrix, (self.codes, self.scales, self.levels, self.bits)

    def __repr__(self) -> str:
        return f"<QuantizedMatrix: {len(self):,} x {self.shape[1]}, {self.bits} bits>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.scales), self.levels.shape[1]

    @property
    def size(self) -> int:
        return len(self) * self.shape[1]

    def __len__(self) -> int:
        return len(self.scales)

    def __iter__(self) -> Iterator[Floats]:
        for block in row_blocks(*self.shape):
            yield from np.asarray(self[block])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, (int, np.integer)):
            return self._decoder.row(range(len(self.scales))[index])
        if isinstance(index, slice) and index.step is None:
            if index.indices(len(self)) == (0, len(self), 1):
                return self
            codes, scales = self.codes[index], self.scales[index]
            return replace(self, codes=codes, scales=scales, part_of=(self, index))
        if isinstance(index, tuple):
            return np.asarray(self)[index]
        rows = self._row_numbers[index]
        return self.sum_rows(rows.ravel()).reshape(*rows.shape, self.shape[1])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.sum_rows(self._row_numbers), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(out, QuantizedMatrix) for out in options.get("out", ())):
            raise ValueError("a quantised matrix is read-only; change np.array(matrix) instead")
        arrays = (np.asarray(x) if isinstance(x, QuantizedMatrix) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"a quantised matrix has no attribute {name!r}")
        decoded = np.asarray(self)
        decoded.flags.writeable = False  # A change to this copy would be lost.
        return getattr(decoded, name)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Any:
        return self if self.dtype == dtype and not copy else np.asarray(self, dtype)

    def sum_rows(self, rows: NDArray[np.int32], offsets: NDArray[np.int64] | None = None) -> Floats:
        """The sum of each `rows[offsets[i]:offsets[i + 1]]`, or else each row. Row -1 is zeros."""
        return self._decoder.sum_rows(rows, offsets)

    def weights_of(self, vectors: Floats) -> tuple[Floats, Floats]:
        """A dot product with a row is `scale * (weights . codes + constant)`. These are both."""
        lows, steps = self.levels
        return self._by_plane(vectors * steps), vectors @ lows

    @cached_property
    def unit_scales(self) -> Floats:
        """The scales that would give each row length 1. A zero row has 0."""
        if self.part_of:
            whole, rows = self.part_of
            return whole.unit_scales[rows]
        unscaled = replace(self, scales=np.sign(self.scales))
        blocks = (np.asarray(unscaled[rows]) for rows in row_blocks(*self.shape, 1 << 16))
        lengths: Floats = np.sqrt(np.concatenate([np.vecdot(block, block) for block in blocks]))
        np.divide(1, lengths, out=lengths, where=lengths > 0)
        return lengths

    @cached_property
    def _decoder(self) -> "native.codes.Decoder":
        return native.codes.Decoder(self.codes, self.scales, self._padded_levels, self.shape[1])

    @cached_property
    def _row_numbers(self) -> NDArray[np.int32]:
        return np.arange(len(self), dtype=np.int32)

    @cached_property
    def _padded_levels(self) -> Floats:
        return self.part_of[0]._padded_levels if self.part_of else self._by_plane(self.levels)

    def _by_plane(self, values: Floats) -> Floats:
        """Rows of a value a column, laid out as the kernel reads them."""
        width, multiple = self.codes.shape[1], native.codes.PADDING
        planes = np.zeros((len(values), 8 // self.bits, width + -width % multiple), np.float32)
        for plane, first in enumerate(range(0, self.shape[1], width)):
            columns = values[:, first : first + width]
            planes[:, plane, : columns.shape[1]] = columns
        return planes
