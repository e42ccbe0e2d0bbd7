import numpy as np
from numpy.typing import NDArray

def huffman_paths(
    counts: NDArray[np.int64], by_count: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.uint8]]: ...
