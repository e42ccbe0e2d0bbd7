"""Spreading work that releases the GIL over threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from w2vcli.resources import usable_cpus

Item = TypeVar("Item")
Result = TypeVar("Result")

# Reading and writing keep no more than this busy, and each thread holds blocks in memory.
_DEFAULT_MAX_THREADS = 8


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
) -> Iterator[Result]:
    """Like `Executor.map`, but drawing on `items` only a little ahead of the results."""
    threads = threads or min(usable_cpus(), _DEFAULT_MAX_THREADS)
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The items, each made on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def row_blocks(rows: int, width: int, cells: int = 1 << 18) -> Iterator[slice]:
    """Runs of rows with about `cells` values each, so that temporaries stay small."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
