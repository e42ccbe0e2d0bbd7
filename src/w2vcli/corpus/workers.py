"""Threads that read from several shards at once, and share one shard's blocks among them."""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from queue import PriorityQueue, SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_streams(
    workers: Sequence[Callable[[Item], Result]], streams: Sequence[Iterator[Item]]
) -> Generator[Result, None, None]:
    """A result for each item of each stream, in order, and likewise the first error.

    Each worker has a thread, and draws on the earliest stream that no other is drawing on.
    Results wait without bound, so they should be small.
    """
    idle: PriorityQueue[int] = PriorityQueue()
    for index in range(len(streams)):
        idle.put(index)
    outcomes: list[SimpleQueue[Future[Result] | None]] = [SimpleQueue() for _ in streams]

    def run(worker: Callable[[Item], Result]) -> None:
        while (index := idle.get()) >= 0:
            outcome: Future[Result] = Future()
            try:
                item = next(streams[index], None)
                outcomes[index].put(None if item is None else outcome)
            except BaseException as error:
                outcome.set_exception(error)
                outcomes[index].put(outcome)
                continue
            if item is not None:
                idle.put(index)
                try:
                    outcome.set_result(worker(item))
                except BaseException as error:
                    outcome.set_exception(error)

    try:
        for worker in workers:
            # One that waits on a silent pipe must not keep a failed or interrupted job alive.
            threading.Thread(target=run, args=[worker], daemon=True).start()
        for queue in outcomes:
            while outcome := queue.get():
                yield outcome.result()
    finally:
        for _ in workers:
            idle.put(-1)
