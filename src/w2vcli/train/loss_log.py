"""`--log`: a JSON line an epoch."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from w2vcli.files import StrPath, is_stream, open_output
from w2vcli.train.loop import Record

_SECONDS_BETWEEN_REWRITES = 1


@contextmanager
def loss_log(path: StrPath | None) -> Iterator[Callable[[Record], None]]:
    """A pipe gets each record as it comes. A file is replaced whole, so no line is ever cut."""
    if path is None:
        yield lambda record: None
    elif is_stream(path):
        # A reader that leaves, as `head` does, ends the log and not the training.
        opened = ExitStack()
        stream = opened.enter_context(open_output(path))

        def send(record: Record) -> None:
            with suppress(BrokenPipeError):
                stream.write(_line(record))
                stream.flush()

        try:
            yield send
        finally:
            with suppress(BrokenPipeError):
                opened.close()
    else:
        log = _LogFile(path)
        try:
            yield log.add
        finally:
            log.write()


class _LogFile:
    def __init__(self, path: StrPath) -> None:
        self._path = path
        self._lines: list[bytes] = []
        self._written_at = -math.inf

    def add(self, record: Record) -> None:
        self._lines.append(_line(record))
        if time.monotonic() - self._written_at >= _SECONDS_BETWEEN_REWRITES:
            self.write()

    def write(self) -> None:
        if self._lines:
            with open_output(self._path) as file:
                file.writelines(self._lines)
        self._written_at = time.monotonic()


def _line(record: Record) -> bytes:
    return f"{json.dumps(record)}\n".encode()
