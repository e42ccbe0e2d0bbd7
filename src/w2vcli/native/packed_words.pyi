from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

def pack(words: Sequence[str], offsets: NDArray[np.int64]) -> bytes: ...
def unpack(text: bytes, offsets: NDArray[np.int64]) -> list[str]: ...
def fill_slots(text: bytes, offsets: NDArray[np.int64], slots: NDArray[np.int32]) -> None: ...

class Finder:
    def __init__(
        self, text: bytes, offsets: NDArray[np.int64], slots: NDArray[np.int32]
    ) -> None: ...
    def row(self, word: object, /) -> int | None: ...

class VectorCopier:
    def __init__(
        self, finder: Finder, matrix: NDArray[np.float32], is_stale: Callable[[], bool] | None
    ) -> None: ...
    def copy(self, word: object, /) -> NDArray[np.float32] | None: ...

def find_rows(
    text: bytes,
    offsets: NDArray[np.int64],
    slots: NDArray[np.int32],
    words: bytes,
    word_offsets: NDArray[np.int64],
    rows: NDArray[np.int64],
) -> None: ...
