"""What a method that learns a chunk at a time offers to the job that runs it."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from w2vcli.model import Weights


class Task(NamedTuple):
    """One chunk in one epoch. All of it follows from the seed, so a resumed run repeats it."""

    chunk: int
    seed: int
    """64 random bits."""
    start: float
    """The share of the whole run that is done before this chunk."""
    stop: float
    """The same, after it."""


class Learner(Protocol):
    work: NDArray[np.int64]
    """The size of each chunk. One should take 10 to 100 ms, and not depend on the threads."""
    unit: str
    """What `work` counts, such as "words"."""
    worst_loss: float
    """An epoch whose mean loss is above this has diverged."""
    weights: Weights
    """Views of all that is learnt. Resuming copies a checkpoint's arrays into them."""

    def learn(self, task: Task) -> tuple[float, float]:
        """Train on a chunk outside the GIL; give a summed loss and the weight of its terms."""

    def settle(self) -> None:
        """Bring `weights` up to date, once no thread is at work."""
