from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def learn(
    pairs: NDArray[np.void],
    words: NDArray[np.float32],
    contexts: NDArray[np.float32],
    scalars: NDArray[np.float32],
    dim: int,
    rule: Mapping[str, float],
) -> float: ...
