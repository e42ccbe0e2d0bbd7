"""An epoch as rounds, in which each rank trains a replica on a part of its share and all merge."""

from collections.abc import Callable, Iterator

import numpy as np

from w2vcli.cluster.exchange import SharedMatrix
from w2vcli.cluster.world import World
from w2vcli.methods.learner import Task
from w2vcli.methods.merge_rule import round_length
from w2vcli.methods.prediction import PredictionLearner
from w2vcli.parallel import map_in_order
from w2vcli.train.schedule import Done, Position, Schedule

_SHORTEST = 16
"""The first rounds are this many times shorter than the rest, which is about a chunk a thread."""


class Rounds:
    chunks = 1 << 32
    """Equal ticks of an epoch, so that any number of ranks can resume from a position."""

    def __init__(
        self,
        world: World,
        learner: PredictionLearner,
        schedule: Schedule,
        threads: int,
        rounds: int,
    ) -> None:
        """All ranks start from rank 0's weights, which may be a checkpoint's."""
        self._world, self._learner, self._schedule = world, learner, schedule
        self._threads, self._rounds = threads, rounds
        self.work = sum(world.gather(int(learner.work.sum())))
        self._rule = rule = learner.merge_rule
        self._counts = rule.no_uses()
        self._shared = {
            name: SharedMatrix(world, matrix, learner.network.dim, rule.cohesion[name])
            for name, matrix in learner.network.matrices().items()
            if world.size > 1
        }

    def train(self, start: Position, epochs: int, pause: Callable[[], bool]) -> Iterator[Done]:
        """One round."""
        full = -(-self.chunks // self._rounds)
        length = round_length(start.epoch * self.chunks + start.chunks, full // _SHORTEST, full)
        ticks = start.chunks, min(start.chunks + length, self.chunks)
        first, last = ((start.epoch + tick / self.chunks) / self._schedule.epochs for tick in ticks)
        # Cutting by work, not by the number of chunks, lets all ranks end a round together.
        tasks = self._schedule.tasks(start.epoch)
        tasks = (task for task in tasks if first <= (task.start + task.stop) / 2 < last)
        own = Position()
        for done in map_in_order(self._learn, tasks, self._threads):
            own.add(done)
            yield Done(0, done.work * self._world.size)  # An estimate, for the progress bar.
        self._learner.settle()
        self._merge((first + last) / 2)
        all_ranks = self._world.gather(own)
        yield Done(
            ticks[1] - ticks[0],
            sum(rank.work for rank in all_ranks) - own.work * self._world.size,
            sum(rank.loss for rank in all_ranks),
            sum(rank.predictions for rank in all_ranks),
        )

    def _learn(self, task: Task) -> Done:
        chunk = self._learner.draw(task)
        self._rule.count(chunk, self._counts)
        return Done(1, int(self._learner.work[task.chunk]), *self._learner.step(chunk, task))

    def _merge(self, done: float) -> None:
        world, rule = self._world, self._rule
        # A rank that has trained little has seen little of how the vectors grew.
        weight = float(self._counts[0].sum())
        if self._shared and (total := sum(world.gather(weight))):
            sample = world.sum(rule.sample(self._learner.network) * np.float32(weight / total))
            curvatures = rule.curvatures(sample, self._learner.rate_at(done))
            uses = rule.row_uses(self._counts)
            for name, shared in self._shared.items():
                shared.merge(uses[name], curvatures[name])
        self._counts[:] = 0
