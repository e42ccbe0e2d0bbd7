"""`--repeatable`: each worker trains a replica of the model, and all are merged after each round.

No worker sees another's writes before the merge, so timing cannot change the result. The ranks of
a cluster work the same way, but send their rows where these workers read each other's memory.
"""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Executor

import numpy as np

from w2vcli import native
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.methods.learner import Task
from w2vcli.methods.merge_rule import Curvature, round_length, rounds_an_epoch
from w2vcli.methods.prediction import PredictionLearner
from w2vcli.model.matrices import zero_rows
from w2vcli.train.schedule import Done, Position, Schedule

_ROUNDS_A_WORKER = 12
"""The fewest in a whole run. One of few epochs would otherwise lose twice as much quality."""
_TOKENS_A_WORD = 32
"""In a worker's round, whose examples it holds in memory. A merge costs by the vocabulary."""
_FEWEST_TOKENS_A_ROUND = 400_000
"""The same limit, for a small vocabulary."""
_BYTES_AN_EXAMPLE = 12
_SMALLEST_CHUNK = 1000


def even_chunk_size(corpus: EncodedCorpus, workers: int, epochs: int, largest: int) -> int:
    """A size that gives each worker as many chunks in each round, so that none waits."""
    turns = workers * _rounds(corpus, workers, epochs)
    wanted = turns * math.ceil(corpus.size / turns / largest)
    size = max(math.ceil(corpus.size / wanted), _SMALLEST_CHUNK)
    while (count := len(corpus.chunks(size)) - 1) > wanted:  # Chunks stop short at line ends.
        size = math.ceil(size * count / wanted)
    return size


def examples_memory(corpus: EncodedCorpus, workers: int, epochs: int) -> int:
    return _BYTES_AN_EXAMPLE * corpus.size // _rounds(corpus, workers, epochs)


def _rounds(corpus: EncodedCorpus, workers: int, epochs: int) -> int:
    longest = max(_TOKENS_A_WORD * len(corpus.vocab), _FEWEST_TOKENS_A_ROUND)
    return max(rounds_an_epoch(workers, corpus.size, longest), _ROUNDS_A_WORKER * workers // epochs)


class Replicas:
    """The learner's own matrices are what all agree on. A worker copies the rows that it needs."""

    def __init__(
        self,
        learner: PredictionLearner,
        corpus: EncodedCorpus,
        schedule: Schedule,
        workers: int,
        pool: Executor,
    ) -> None:
        self._learner, self._schedule, self._workers, self._pool = learner, schedule, workers, pool
        self.chunks, self.work = len(learner.work), int(learner.work.sum())
        rounds = _rounds(corpus, workers, schedule.epochs)
        self._chunks_a_round = workers * math.ceil(self.chunks / workers / rounds)
        self._rule = learner.merge_rule
        self._kernel = native.merging
        self._agreed = learner.network.matrices()
        self._replicas = {
            name: zero_rows(workers * len(matrix), matrix.shape[1]).reshape(-1, *matrix.shape)
            for name, matrix in self._agreed.items()
        }
        self._uses = {
            name: np.zeros((workers, len(matrix)), np.float32)
            for name, matrix in self._agreed.items()
        }
        self._curvatures: dict[str, Curvature] = {}

    def train(self, start: Position, epochs: int, pause: Callable[[], bool]) -> Iterator[Done]:
        """One round."""
        length = round_length(start.epoch * self.chunks + start.chunks, 1, self._chunks_a_round)
        length -= length % min(length, self._workers)  # So that no worker waits for another.
        tasks = list(self._schedule.tasks(start.epoch, start.chunks, start.chunks + length))
        workers = range(self._workers)
        results = list(self._pool.map(lambda worker: self._learn(worker, tasks), workers))
        list(self._pool.map(self._merge, workers))
        work = int(self._learner.work[[task.chunk for task in tasks]].sum())
        losses, predictions = zip(*(step for steps in results for step in steps), strict=True)
        yield Done(len(tasks), work, sum(losses), sum(predictions))

    def _learn(self, worker: int, tasks: list[Task]) -> list[tuple[float, float]]:
        learner, rule = self._learner, self._rule
        own_tasks = tasks[worker :: self._workers]
        chunks = list(map(learner.draw, own_tasks))
        counts = rule.no_uses()
        for chunk in chunks:
            rule.count(chunk, counts)
        own = {name: replicas[worker] for name, replicas in self._replicas.items()}
        for name, uses in rule.row_uses(counts).items():
            self._uses[name][worker] = uses
            self._kernel.fetch(self._agreed[name], self._uses[name][worker], own[name])
        network = learner.network.with_matrices(own)
        # The first worker, which has a task in every round, measures the curvature for all.
        for name, rows in rule.sampled_rows.items() if worker == 0 else ():
            own[name][rows] = self._agreed[name][rows]
        steps = [learner.step(*pair, network) for pair in zip(chunks, own_tasks, strict=True)]
        if worker == 0:
            middle = (tasks[0].start + tasks[-1].stop) / 2
            self._curvatures = rule.curvatures(rule.sample(network), learner.rate_at(middle))
        return steps

    def _merge(self, worker: int) -> None:
        for name, agreed in self._agreed.items():
            self._kernel.merge_replicas(
                agreed,
                self._replicas[name],
                self._uses[name],
                self._rule.cohesion[name],
                self._curvatures[name],
                worker,
            )
