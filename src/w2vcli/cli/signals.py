"""Stopping on SIGINT and SIGTERM: clean up, and then die by the signal.

A shell goes on with its loop after a command that merely exits with 130.
"""

import atexit
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    received: list[int] = []
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]

    def unwind(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def die() -> None:
        # A rank must reach MPI's own exit handler, which stops the other ranks.
        if received and "mpi4py.MPI" not in sys.modules:
            signal.signal(received[-1], signal.SIG_DFL)
            signal.raise_signal(received[-1])

    def not_raised(failure: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that is raised inside a finaliser."""
        if isinstance(failure.exc_value, KeyboardInterrupt | SystemExit):
            die()
        sys.__unraisablehook__(failure)

    atexit.register(die)  # Registered first, it runs last.
    sys.unraisablehook = not_raised
    for number in numbers:
        signal.signal(number, unwind)
    try:
        yield
    except BaseException as ending:
        if isinstance(ending, SystemExit) and not ending.code:
            received.clear()  # The prompt takes Ctrl-C and goes on.
        if not received:
            raise
        # Whatever the exception is: an import that is interrupted may raise another.
        sys.exit(128 + received[-1])
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
