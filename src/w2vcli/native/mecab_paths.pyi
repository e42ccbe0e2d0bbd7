import numpy as np
from numpy.typing import NDArray

FUNCTIONS: tuple[str, ...]

class PathFinder:
    def __init__(
        self,
        functions: NDArray[np.uintp],
        model: int,
        connection: NDArray[np.int16],
        space_penalty: NDArray[np.int32],
        user_words: tuple[bytes, NDArray[np.int64]],
        entries: NDArray[np.int32],
        tags: bytes,
    ) -> None: ...
    def analyse(self, lines: bytes, tagged: bool) -> bytes: ...
