import numpy as np
from numpy.typing import NDArray

def sum_lines(
    ids: NDArray[np.int32],
    table: NDArray[np.float32],
    sums: NDArray[np.float32],
    part: NDArray[np.float32],
) -> None: ...
def multiply(
    rows: NDArray[np.float32], matrix: NDArray[np.float32], out: NDArray[np.float32]
) -> None: ...
