from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def gather(
    ids: NDArray[np.int32],
    positions: NDArray[np.int64],
    table: NDArray[np.float32],
    window: int,
    contexts: NDArray[np.float32],
) -> None: ...
def assign(
    contexts: NDArray[np.float32],
    centres: NDArray[np.float32],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    labels: NDArray[np.int32],
) -> None: ...
def cluster(
    contexts: NDArray[np.float32],
    bounds: NDArray[np.int64],
    rules: Mapping[str, float],
    centres: NDArray[np.float32],
    sizes: NDArray[np.int64],
    sums: NDArray[np.float32],
    labels: NDArray[np.int32],
) -> None: ...
