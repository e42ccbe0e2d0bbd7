"""Threads that share one model without locks (Hogwild; Niu et al., 2011).

An update touches few rows, so collisions are rare, and one costs at most a lost step, which SGD
absorbs as noise.
"""

from collections.abc import Callable, Iterable, Iterator

from w2vcli.methods.learner import Learner, Task
from w2vcli.parallel import map_in_order
from w2vcli.train.schedule import Done, Position, Schedule


class Hogwild:
    def __init__(self, learner: Learner, schedule: Schedule, threads: int) -> None:
        self._learner, self._schedule, self._threads = learner, schedule, threads
        self.chunks, self.work = len(learner.work), int(learner.work.sum())

    def train(self, start: Position, epochs: int, pause: Callable[[], bool]) -> Iterator[Done]:
        """No thread waits for the others at the end of an epoch."""

        def tasks(first_epoch: int, first_chunk: int) -> Iterator[Task]:
            for epoch in range(first_epoch, epochs):
                for task in self._schedule.tasks(epoch, first_chunk * (epoch == first_epoch)):
                    yield task
                    if pause():
                        return

        return learn_all(self._learner, tasks(start.epoch, start.chunks), self._threads)


def learn_all(learner: Learner, tasks: Iterable[Task], threads: int) -> Iterator[Done]:
    def learn(task: Task) -> Done:
        return Done(1, int(learner.work[task.chunk]), *learner.learn(task))

    yield from map_in_order(learn, tasks, threads)
    learner.settle()
