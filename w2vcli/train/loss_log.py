"""`--log`: a JSON line an epoch."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from w2vcli.files import StrPath, open_output
from w2vcli.files.names import is_standard_stream
from w2vcli.train.loop import Record

_SECONDS_BETWEEN_REWRITES = 1


@contextmanager
def loss_log(path: StrPath | None) -> Iterator[Callable[[Record], None]]:
    """A pipe gets each record as it comes. A file is replaced whole, so no line is ever cut."""
    if path is None:
        yield lambda record: None
    elif is_standard_stream(path) or (Path(path).exists() and not Path(path).is_file()):
        with open_output(path) as stream:

            def send(record: Record) -> None:
                stream.write(_line(record))
                stream.flush()

            yield send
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
