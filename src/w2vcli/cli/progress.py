"""Progress on stderr: a bar on a terminal, an occasional plain line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from w2vcli.cli import console
from w2vcli.progress import Progress, Status, silent

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def reporting(quiet: bool, *, prints: bool = False) -> Iterator[Progress]:
    """Show the library's notes and progress for the length of the block.

    If the block `prints` its data to a terminal, a bar would be drawn over that.
    """
    console.show_notes(quiet)
    if quiet or (prints and sys.stdout.isatty()):
        yield silent
    elif sys.stderr.isatty():
        with _bar() as progress:
            yield progress
    else:
        yield _plain_lines()


class _Meter:
    """Describes a status, measuring the rate from the first report of its stage."""

    def __init__(self) -> None:
        self._first = Status("", 0, None, "")
        self._started = 0.0

    def describe(self, status: Status) -> str:
        if status.stage != self._first.stage or status.done < self._first.done:
            self._first, self._started = status, time.monotonic()
        done, total = status.done, status.total
        parts = [f"{done / total:.0%}" if total else f"{_short(done)} {status.unit}"]
        if status.loss is not None:
            parts.append(f"loss {status.loss:.4f}")
        if done > self._first.done:
            rate = (done - self._first.done) / (time.monotonic() - self._started)
            parts.append(f"{_short(rate)} {status.unit}/s")
            if total:
                parts.append(f"{timedelta(seconds=round(max(total - done, 0) / rate))} left")
        return ", ".join(parts)


def _short(number: float) -> str:
    for scale, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= scale:
            return f"{number / scale:.1f}{suffix}"
    return f"{number:.0f}"


def _plain_lines() -> Progress:
    meter = _Meter()
    last_line = time.monotonic()

    def show(status: Status) -> None:
        nonlocal last_line
        description = meter.describe(status)
        if time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            console.note(f"{status.stage}: {description}")

    return show


@contextmanager
def _bar() -> Iterator[Progress]:
    import rich.console
    import rich.progress

    meter = _Meter()
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(bar_width=20),
        rich.progress.TextColumn("{task.fields[detail]}", markup=False),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task("", total=None, detail="", visible=False)

        def show(status: Status) -> None:
            bar.update(
                task,
                description=status.stage,
                completed=status.done,
                total=status.total,
                detail=meter.describe(status),
                visible=True,
            )

        yield show
