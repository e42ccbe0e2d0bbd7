import numpy as np
from numpy.typing import NDArray

def hash_ngrams(
    text: bytes,
    offsets: NDArray[np.int64],
    minn: int,
    maxn: int,
    min_bytes: int,
    bucket_count: int,
    cursors: NDArray[np.int64],
    buckets: NDArray[np.int32] | None,
) -> None: ...
def add_rows(
    table: NDArray[np.float32],
    offsets: NDArray[np.int64],
    buckets: NDArray[np.int32],
    sums: NDArray[np.float32],
) -> None: ...
