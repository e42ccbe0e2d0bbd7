from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

def pack(words: Sequence[str], offsets: NDArray[np.int64]) -> bytes: ...
def unpack(text: bytes, offsets: NDArray[np.int64]) -> list[str]: ...
def fill_slots(text: bytes, offsets: NDArray[np.int64], slots: NDArray[np.int32]) -> None: ...
def find_row(
    text: bytes, offsets: NDArray[np.int64], slots: NDArray[np.int32], word: bytes
) -> int: ...
def find_rows(
    text: bytes,
    offsets: NDArray[np.int64],
    slots: NDArray[np.int32],
    words: bytes,
    word_offsets: NDArray[np.int64],
    rows: NDArray[np.int64],
) -> None: ...
