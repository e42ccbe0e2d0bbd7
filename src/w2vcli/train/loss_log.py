"""`--log`: a JSON line an epoch."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from w2vcli.files import StrPath, is_stream, open_output
from w2vcli.files.writing import naming_failures
from w2vcli.train.outputs import Failures
from w2vcli.train.schedule import Record

_SECONDS_BETWEEN_REWRITES = 1


@contextmanager
def loss_log(path: StrPath | None, failures: Failures) -> Iterator[Callable[[Record], None]]:
    if path is None:
        yield lambda record: None
        return
    log = _LogStream(path) if is_stream(path) else _LogFile(path)

    def add(record: Record) -> None:
        failures.attempt(lambda: log.add(f"{json.dumps(record)}\n".encode()))

    try:
        yield add
    finally:
        failures.attempt(log.close)


class _LogStream:
    """Gets each line as it comes. A reader that leaves, as `head` does, only ends the log."""

    def __init__(self, path: StrPath) -> None:
        self._path, self._opened = path, ExitStack()
        self._stream = self._opened.enter_context(open_output(path))

    def add(self, line: bytes) -> None:
        with suppress(BrokenPipeError), naming_failures(self._path):
            self._stream.write(line)
            self._stream.flush()

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._opened.close()


class _LogFile:
    """Is replaced whole, so that no line is ever cut."""

    def __init__(self, path: StrPath) -> None:
        self._path, self._text = path, bytearray()
        self._written_at = -math.inf

    def add(self, line: bytes) -> None:
        self._text += line
        if time.monotonic() - self._written_at >= _SECONDS_BETWEEN_REWRITES:
            self._write()

    def close(self) -> None:
        if self._text:
            self._write()

    def _write(self) -> None:
        self._written_at = time.monotonic()
        with open_output(self._path) as file:
            file.write(self._text)
