import numpy as np
from numpy.typing import NDArray

PADDING: int

class Decoder:
    def __init__(
        self,
        codes: NDArray[np.uint8],
        scales: NDArray[np.float32],
        levels: NDArray[np.float32],
        dim: int,
    ) -> None: ...
    def row(self, row: int) -> NDArray[np.float32]: ...
    def sum_rows(
        self, rows: NDArray[np.int32], offsets: NDArray[np.int64] | None = None
    ) -> NDArray[np.float32]: ...

def multiply(
    codes: NDArray[np.uint8],
    weights: NDArray[np.float32],
    constants: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None: ...
