"""The order in which a run takes its chunks, and how far it has come."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.methods.learner import Task

Record: TypeAlias = dict[str, int | float]
"""What the log holds of an epoch."""


class DivergedError(W2VError):
    def __init__(self) -> None:
        super().__init__("training diverged: the loss grew without bound; lower --lr")


class Done(NamedTuple):
    """A piece of an epoch that has been trained on."""

    chunks: int
    work: int
    loss: float = 0.0
    predictions: float = 0


@dataclass
class Position:
    epoch: int = 0
    chunks: int = 0
    """Done in this epoch, as are `work`, `loss` and `predictions`."""
    work: int = 0
    loss: float = 0.0
    predictions: float = 0
    records: list[Record] = field(default_factory=list)
    """One a finished epoch."""

    @property
    def mean_loss(self) -> float | None:
        return self.loss / self.predictions if self.predictions else None

    def add(self, done: Done) -> None:
        if not math.isfinite(done.loss):
            raise DivergedError
        self.chunks += done.chunks
        self.work += done.work
        self.loss += done.loss
        self.predictions += done.predictions


class Schedule(NamedTuple):
    work: NDArray[np.int64]
    """The size of each chunk."""
    seed: int
    epochs: int

    def tasks(self, epoch: int, first: int = 0, stop: int | None = None) -> Iterator[Task]:
        """An epoch's chunks in shuffled order, or a slice of them."""
        rng, work = np.random.default_rng([self.seed, epoch]), self.work
        order = rng.permutation(len(work))
        seeds = rng.integers(2**64, size=len(work), dtype=np.uint64)
        shares = (epoch + np.r_[0, work[order].cumsum()] / max(work.sum(), 1)) / self.epochs
        columns = order, seeds, shares, shares[1:]
        return map(Task, *(column[first:stop].tolist() for column in columns))


class Sharing(Protocol):
    """A way for workers to train one model together."""

    chunks: int
    """In an epoch, as `Position` counts them."""
    work: int
    """In an epoch, over all workers."""

    def train(self, start: Position, epochs: int, pause: Callable[[], bool]) -> Iterator[Done]:
        """Do some of the run that is left, up to `epochs`, ending soon once `pause` says so.

        When the iterator ends, the learner's weights hold exactly what it has yielded.
        """
