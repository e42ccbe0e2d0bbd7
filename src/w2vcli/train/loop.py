"""Running a learner over shuffled chunks on several threads.

The threads share the matrices without locks (Hogwild; Niu et al., 2011). An update touches few
rows, so collisions are rare, and one costs at most a lost step, which SGD absorbs as noise.
"""

import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.methods.learner import Learner, Task

_SECONDS_BETWEEN_TICKS = 0.1

Record: TypeAlias = dict[str, float]
"""What the log holds of an epoch."""


@dataclass
class Position:
    """How far a run has come."""

    epoch: int = 0
    chunks: int = 0
    """Done in this epoch, as are `work`, `loss` and `predictions`."""
    work: int = 0
    loss: float = 0.0
    predictions: int = 0
    records: list[Record] = field(default_factory=list)
    """One a finished epoch."""

    @property
    def mean_loss(self) -> float | None:
        return self.loss / self.predictions if self.predictions else None


class DivergedError(W2VError):
    def __init__(self) -> None:
        super().__init__("training diverged: the loss grew without bound; lower --lr")


def plan_epoch(work: NDArray[np.int64], seed: int, epoch: int, epochs: int) -> list[Task]:
    rng = np.random.default_rng([seed, epoch])
    order = rng.permutation(len(work))
    seeds = rng.integers(2**64, size=len(work), dtype=np.uint64)
    shares = ((epoch + np.r_[0, work[order].cumsum()] / max(work.sum(), 1)) / epochs).tolist()
    return list(map(Task, order.tolist(), seeds.tolist(), shares, shares[1:]))


def run_tasks(
    learner: Learner,
    tasks: list[Task],
    position: Position,
    threads: int,
    keep_going: Callable[[], bool],
) -> None:
    """Do `tasks` from `position.chunks` on, until they end or `keep_going`, polled here, says no.

    However it ends, even by a signal, no thread is still at work and `position` is exact.
    """
    pending = iter(tasks[position.chunks :])
    lock = threading.Lock()
    stopping = threading.Event()

    def take() -> Task | None:
        with lock:
            return None if stopping.is_set() else next(pending, None)

    def work() -> None:
        try:
            while task := take():
                loss, predictions = learner.learn(task)
                if not math.isfinite(loss):
                    raise DivergedError
                with lock:
                    position.chunks += 1
                    position.work += int(learner.work[task.chunk])
                    position.loss += loss
                    position.predictions += predictions
        finally:
            stopping.set()

    with ThreadPoolExecutor(threads) as pool:
        try:
            workers = [pool.submit(work) for _ in range(min(threads, len(tasks)))]
            while wait(workers, _SECONDS_BETWEEN_TICKS).not_done and keep_going():
                pass
        finally:
            stopping.set()
    learner.settle()
    for worker in workers:
        worker.result()
