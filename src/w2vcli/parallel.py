"""Spreading work that releases the GIL over threads.

Each item costs a few microseconds under the GIL. A `ThreadPoolExecutor` costs five times that,
which on 64 cores is a good part of a whole job.
"""

import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import repeat
from queue import PriorityQueue, SimpleQueue
from typing import Generic, TypeVar

from w2vcli.resources import usable_cpus

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Outcome(Generic[Result]):
    """What a call on another thread returns or raises."""

    def __init__(self) -> None:
        self._box: SimpleQueue[tuple[Result] | BaseException] = SimpleQueue()

    def run(self, function: Callable[[Item], Result], item: Item) -> None:
        try:
            self._box.put((function(item),))
        except BaseException as error:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        self._box.put(error)

    def wait(self) -> Result:
        if isinstance(outcome := self._box.get(), BaseException):
            raise outcome
        return outcome[0]


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Generator[Result, None, None]:
    """Like `Executor.map`, but drawing on `items` only a little ahead of the results.

    When it ends, for whatever reason, no call is still running.
    """
    threads = threads or usable_cpus()
    calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
    pending: deque[_Outcome[Result]] = deque()
    workers: list[threading.Thread] = []
    has_ended = False

    def work() -> None:
        while (call := calls.get()) and not has_ended:
            call()
            del call  # It holds the item and the result.
        calls.put(None)  # Passed on, it also ends a thread whose start a signal interrupted.

    try:
        for item in items:
            pending.append(_Outcome())
            calls.put(partial(pending[-1].run, function, item))
            if len(workers) < threads:
                workers.append(_start(work))
            if len(pending) > 2 * threads:
                yield pending.popleft().wait()
        while pending:
            yield pending.popleft().wait()
    finally:
        has_ended = True
        calls.put(None)
        for worker in workers:
            # An abandoned generator may be closed on any thread, or after all have been stopped.
            if worker is not threading.current_thread() and not sys.is_finalizing():
                worker.join()


def run_all(
    function: Callable[[Item], object], items: Iterable[Item], threads: int | None = None
) -> None:
    """`map_in_order` for calls that give nothing back. A lone item is not worth a thread."""
    items = list(items)
    for _ in map_in_order(function, items, threads) if len(items) > 1 else map(function, items):
        pass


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
    outcomes: list[SimpleQueue[_Outcome[Result] | None]] = [SimpleQueue() for _ in streams]

    def work(worker: Callable[[Item], Result]) -> None:
        while (index := idle.get()) >= 0:
            outcome: _Outcome[Result] = _Outcome()
            try:
                item = next(streams[index], None)
            except BaseException as error:
                outcome.fail(error)
                outcomes[index].put(outcome)
                continue
            outcomes[index].put(None if item is None else outcome)
            if item is not None:
                idle.put(index)
                outcome.run(worker, item)

    try:
        for worker in workers:
            _start(partial(work, worker))
        for queue in outcomes:
            while outcome := queue.get():
                yield outcome.wait()
    finally:
        # They are not joined: one that waits on a silent pipe would keep a failed job alive.
        for _ in workers:
            idle.put(-1)


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The items, made on another thread a little before they are wanted. None is not one."""
    with closing(map_in_order(lambda _: next(items, None), repeat(0), threads=1)) as made:
        yield from iter(made.__next__, None)


def row_blocks(rows: int, width: int, cells: int = 1 << 18) -> Iterator[slice]:
    """Runs of rows with about `cells` values each, so that temporaries stay small."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def _start(work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
