from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

_Pair = TypeVar("_Pair", bound=tuple[str, float])

COLUMN_MULTIPLE: int

def normalize(rows: NDArray[np.float32], out: NDArray[np.float32]) -> None: ...
def scan(
    block: NDArray[np.float32],
    first_row: int,
    vectors: NDArray[np.float32],
    combinations: tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32], bool] | None,
    cosine: bool,
    skip_zeros: bool,
    heaps: NDArray[np.uint64],
    threads: int,
) -> None: ...
def serve() -> None: ...
def reserve_helpers(count: int) -> int: ...
def row_scales(block: NDArray[np.float32], cosine: bool, scales: NDArray[np.float32]) -> None: ...
def offer(
    products: NDArray[np.float32],
    scales: NDArray[np.float32],
    first_row: int,
    rows: int,
    combinations: tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float32], bool] | None,
    skip_zeros: bool,
    heaps: NDArray[np.uint64],
) -> None: ...
def decode(
    keys: NDArray[np.uint64], rows: NDArray[np.int64], scores: NDArray[np.float32]
) -> None: ...
def name_rows(
    keys: NDArray[np.uint64],
    excluded: list[set[int]],
    k: int,
    text: bytes,
    offsets: NDArray[np.int64],
    pair: type[_Pair],
) -> list[list[_Pair]]: ...
