"""The safetensors container: a JSON index, then raw arrays.

Its own library copies what it loads and wants contiguous arrays to save. A model must be mapped,
and saved from padded rows to any stream with no second copy.
"""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_KINDS = {"F": "f", "I": "i", "U": "u"}
_DTYPES = {"BOOL": np.dtype(bool)} | {
    f"{name}{bits}": np.dtype(f"<{kind}{bits // 8}")
    for name, kind in _KINDS.items()
    for bits in (8, 16, 32, 64)
    if (name, bits) != ("F", 8)
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_ALIGNMENT = 64


def lay_out(
    metadata: Mapping[str, str], tensors: Mapping[str, NDArray[Any]]
) -> tuple[bytes, list[NDArray[Any]]]:
    """The header, and the arrays that follow it. Those of one type stay in the order given."""
    # No gaps are allowed, so only this order aligns every array.
    names = sorted(tensors, key=lambda name: -tensors[name].itemsize)
    index: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for name in names:
        tensor = tensors[name]
        index[name] = {
            "dtype": _DTYPE_NAMES[tensor.dtype.newbyteorder("<")],
            "shape": tensor.shape,
            "data_offsets": [end, end + tensor.nbytes],
        }
        end += tensor.nbytes
    header = json.dumps(index, separators=(",", ":")).encode()
    header += b" " * (-(8 + len(header)) % _ALIGNMENT)
    return len(header).to_bytes(8, "little") + header, [tensors[name] for name in names]


def header_size(data: NDArray[np.uint8]) -> int:
    return 8 + int.from_bytes(data[:8].tobytes(), "little")


def read(data: NDArray[np.uint8]) -> tuple[dict[str, str], dict[str, NDArray[Any]]]:
    """The metadata, and views of the arrays. An index that does not fit raises ValueError."""
    start = header_size(data)
    if start > len(data):
        raise ValueError(f"expected at least {start:,} bytes, found {len(data):,}")
    index = json.loads(data[8:start].tobytes())
    metadata = index.pop("__metadata__", {})
    size = start + max((entry["data_offsets"][1] for entry in index.values()), default=0)
    if size != len(data):
        raise ValueError(f"expected {size:,} bytes, found {len(data):,}")
    tensors = {}
    for name, entry in index.items():
        dtype, shape = _DTYPES[entry["dtype"]], entry["shape"]
        first, last = entry["data_offsets"]
        if first < 0 or last - first != math.prod(shape) * dtype.itemsize:
            raise ValueError(f"the size of {name} does not match its shape")
        tensors[name] = data[start + first : start + last].view(dtype).reshape(shape)
    return metadata, tensors
