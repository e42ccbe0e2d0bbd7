from typing import Any

import numpy as np
from numpy.typing import NDArray

def add_gram_product(
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
    vector: NDArray[np.floating[Any]],
    total: NDArray[np.floating[Any]],
) -> None: ...
