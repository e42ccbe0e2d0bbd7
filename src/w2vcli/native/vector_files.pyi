import numpy as np
from numpy.typing import NDArray

def scan_text(
    lines: bytes, vectors: NDArray[np.float32], keys: NDArray[np.uint8], offsets: NDArray[np.int64]
) -> tuple[int, int, int]: ...
def scan_binary(
    data: memoryview,
    vectors: NDArray[np.float32],
    keys: NDArray[np.uint8],
    offsets: NDArray[np.int64],
) -> tuple[int, int]: ...
def room_for_rows(key_bytes: int, rows: int, dim: int) -> int: ...
def print_rows(
    keys: bytes | None,
    offsets: NDArray[np.int64] | None,
    vectors: NDArray[np.float32],
    binary: bool,
    separator: int,
    buffer: NDArray[np.uint8],
) -> int: ...
