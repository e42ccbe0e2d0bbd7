"""Hashed character n-grams, which give vectors to words that training never saw."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class NgramScheme:
    kind: Literal["char", "jamo"]
    minn: int
    maxn: int
    buckets: int


@dataclass(frozen=True, eq=False)
class NgramTable:
    scheme: NgramScheme
    rows: NDArray[np.float32]
    """One row a bucket."""
