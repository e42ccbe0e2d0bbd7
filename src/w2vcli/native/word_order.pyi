from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

_Int64s: TypeAlias = NDArray[np.int64]

def rank(text: bytes, offsets: _Int64s, counts: _Int64s, rows: _Int64s) -> None: ...
def rank_buckets(
    text: bytes,
    offsets: _Int64s,
    counts: _Int64s,
    dividers: tuple[bytes, _Int64s, _Int64s],
    buckets: NDArray[np.uint8],
) -> None: ...
def take(text: bytes, offsets: _Int64s, rows: _Int64s, new_offsets: _Int64s) -> bytes: ...
def count_lines(text: bytes, offsets: _Int64s, counts: _Int64s) -> bytearray: ...
def pack_entries(
    text: bytes,
    offsets: _Int64s,
    counts: _Int64s,
    buckets: NDArray[np.uint8],
    rows: _Int64s,
    word_starts: _Int64s,
    byte_starts: _Int64s,
) -> bytes: ...
def count_entries(packed: NDArray[np.uint8]) -> int: ...
def unpack_entries(packed: NDArray[np.uint8], offsets: _Int64s, counts: _Int64s) -> bytes: ...
