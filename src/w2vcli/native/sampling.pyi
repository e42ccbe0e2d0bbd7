import numpy as np
from numpy.typing import NDArray

def draw_windows(
    ids: NDArray[np.int32],
    keep: NDArray[np.uint32],
    window: int,
    varies: bool,
    shuffles: bool,
    seed: int,
) -> tuple[NDArray[np.int32], NDArray[np.uint16], int]: ...
def draw_dropout(count: int, seed: int) -> NDArray[np.uint64]: ...
def alias_table(probabilities: NDArray[np.float64]) -> NDArray[np.uint32]: ...
def draw_noise(table: NDArray[np.uint32], count: int, seed: int) -> NDArray[np.int32]: ...
