"""An epoch as rounds, in which each rank trains on a part of its share and all merge."""

import math
from dataclasses import KW_ONLY, dataclass, field, replace

from threadpoolctl import threadpool_limits

from w2vcli.cluster.replica import Replica
from w2vcli.cluster.world import World
from w2vcli.train.epochs import Run
from w2vcli.train.loop import Position, plan_epoch, run_tasks

_TICKS_AN_EPOCH = 1 << 32
_MOST_TOKENS_A_WORD = 500
"""In one rank's round. A merge costs by the vocabulary, so at this length it is a small part."""


def rounds_an_epoch(ranks: int, tokens: int, words: int) -> int:
    """More ranks drift further apart in a round, and a long corpus can afford more merges."""
    return max(
        round(5 * math.log2(ranks)) - 3, math.ceil(tokens / ranks / words / _MOST_TOKENS_A_WORD)
    )


@dataclass
class ClusterRun(Run):
    """`position` is the whole job's, and is the same on all ranks.

    Its `chunks` are equal ticks of the epoch, so any number of ranks can resume from it.
    """

    learner: Replica
    _: KW_ONLY
    world: World
    rounds: int
    _work: int = field(init=False)
    _is_due: bool = field(init=False, default=False)
    _signals: list[int] = field(init=False, default_factory=list)

    def finish(self) -> None:
        self.position = self.world.gather(self.position)[0]
        self._work = sum(self.world.gather(int(self.learner.work.sum())))
        if self.world.size > 1:
            self.learner.start_from_leader()
        # The merge's matrix products are tiny, and BLAS threads would spin on other ranks' cores.
        with threadpool_limits(1):
            super().finish()

    def _advance(self) -> None:
        position = self.position
        next_round = position.chunks * self.rounds // _TICKS_AN_EPOCH + 1
        ticks = position.chunks, -(-next_round * _TICKS_AN_EPOCH // self.rounds)
        start, stop = ((position.epoch + tick / _TICKS_AN_EPOCH) / self.epochs for tick in ticks)
        own = self._train_between(start, stop)
        if self.world.size > 1:
            self.learner.merge((start + stop) / 2)
        for other in self.world.gather(own):
            position.loss += other.loss
            position.predictions += other.predictions
        position.chunks = ticks[1]
        position.work = self._work * position.chunks // _TICKS_AN_EPOCH
        self._report(position)
        if position.chunks == _TICKS_AN_EPOCH:
            self._end_epoch()
        self._agree_on_checkpoint()

    def _train_between(self, start: float, stop: float) -> Position:
        """Train on this rank's part of the round between two shares of the whole run."""
        position, world = self.position, self.world
        tasks = plan_epoch(self.learner.work, self.seed + world.rank, position.epoch, self.epochs)
        # Cutting by work, not by the number of chunks, lets all ranks end a round together.
        tasks = [task for task in tasks if start <= (task.start + task.stop) / 2 < stop]
        own = Position(position.epoch)

        def show_progress() -> bool:
            work = position.work + own.work * world.size
            self._report(replace(position, work=min(work, self._work)))
            return True

        run_tasks(self.learner, tasks, own, self.threads, show_progress)
        return own

    def _epoch_work(self) -> int:
        return self._work

    def _agree_on_checkpoint(self) -> None:
        """Clocks differ and a signal may reach only one rank, but all must stop at one merge."""
        if self.checkpoint:
            votes = self.world.gather((self.checkpoint.is_due(), list(self.checkpoint.caught)))
            self._signals = [number for _, caught in votes for number in caught]
            self._is_due = votes[0][0]
            self.checkpoint.caught += self._signals

    def _checkpoint_is_due(self) -> bool:
        return self._is_due

    def _interrupted(self) -> bool:
        return bool(self._signals)

    def _save(self) -> None:
        if self.world.leads:
            super()._save()
        self.world.wait()
