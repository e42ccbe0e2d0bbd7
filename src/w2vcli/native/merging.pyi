import numpy as np
from numpy.typing import NDArray

from w2vcli.methods.merge_rule import Curvature

def count_uses(rows: NDArray[np.int32], weight: float, uses: NDArray[np.float32]) -> None: ...
def spread_uses(
    by_word: NDArray[np.float32], offsets: NDArray[np.int64], rows: NDArray[np.int32], size: int
) -> NDArray[np.float32]: ...
def pack(
    matrix: NDArray[np.float32], uses: NDArray[np.float32], records: NDArray[np.float32]
) -> list[NDArray[np.float32]]: ...
def unpack(
    records: NDArray[np.float32], counts: NDArray[np.int64], matrix: NDArray[np.float32]
) -> None: ...
def settle(
    records: NDArray[np.float32],
    counts: NDArray[np.int64],
    owner: int,
    agreed: NDArray[np.float32],
    cohesion: NDArray[np.float32],
    curvature: Curvature,
    results: NDArray[np.float32],
) -> int: ...
def fetch(
    agreed: NDArray[np.float32], uses: NDArray[np.float32], replica: NDArray[np.float32]
) -> None: ...
def merge_replicas(
    agreed: NDArray[np.float32],
    replicas: NDArray[np.float32],
    uses: NDArray[np.float32],
    cohesion: NDArray[np.float32],
    curvature: Curvature,
    owner: int,
) -> None: ...
