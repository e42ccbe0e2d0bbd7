from typing import Any

import numpy as np
from numpy.typing import NDArray

def index_positions(
    ids: NDArray[np.int32],
    start: int,
    stop: int,
    wanted: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    positions: NDArray[np.int32],
) -> None: ...

class RowCounter:
    def __init__(self, zeros: NDArray[np.uint64], touched: NDArray[np.int32]) -> None: ...
    def count(
        self,
        text: Any,
        weights: NDArray[np.uint64],
        rows: NDArray[np.int32],
        last_columns: NDArray[np.int32],
        out: Any,
    ) -> None: ...
    def merge(
        self,
        part_starts: NDArray[np.int64],
        part_columns: NDArray[np.int32],
        part_sums: NDArray[np.uint64],
        out: Any,
    ) -> None: ...
