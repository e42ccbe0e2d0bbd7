import numpy as np
from numpy.typing import NDArray

PADDING: int

def sum_rows(
    codes: NDArray[np.uint8],
    scales: NDArray[np.float32],
    levels: NDArray[np.float32],
    offsets: NDArray[np.int64] | None,
    rows: NDArray[np.int32],
    dim: int,
    out: NDArray[np.float32],
) -> None: ...
def multiply(
    codes: NDArray[np.uint8],
    weights: NDArray[np.float32],
    constants: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None: ...
