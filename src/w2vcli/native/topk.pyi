import numpy as np
from numpy.typing import NDArray

COLUMN_MULTIPLE: int

def measure(
    block: NDArray[np.float32],
    vectors: NDArray[np.float32],
    dots: NDArray[np.float32],
    scales: NDArray[np.float32],
) -> None: ...
def keep_best(
    dots: NDArray[np.float32],
    scales: NDArray[np.float32],
    first_row: int,
    rows: int,
    starts: NDArray[np.int64],
    terms: NDArray[np.int64],
    weights: NDArray[np.float32],
    multiply: bool,
    best_scores: NDArray[np.float32],
    best_rows: NDArray[np.int64],
) -> None: ...
