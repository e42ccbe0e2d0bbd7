"""Messages on stderr, and users' text made safe for a terminal."""

import io
import logging
import os
import sys
from typing import TextIO

from w2vcli.escaping import printable


def prepare_streams() -> None:
    """Speak UTF-8 whatever the locale, and pass other bytes through unchanged."""
    # Python leaves None for a closed stream. Opened the wrong way round, stdin and stdout fail
    # only if they are used, and no file of ours takes their numbers.
    sys.stdin = sys.stdin or os.fdopen(os.open(os.devnull, os.O_WRONLY))
    sys.stdout = sys.stdout or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    sys.stderr = sys.stderr or os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")


def discard(stream: TextIO) -> None:
    """Python flushes a stream once more as it ends, and would complain of one that has failed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def as_utf8(argument: str) -> str:
    """In an ASCII locale, Python leaves the other bytes of an argument undecoded."""
    return argument.encode(errors="surrogateescape").decode(errors="surrogateescape")


def error(message: str) -> None:
    note(f"error: {message}")


def note(message: str) -> None:
    try:
        sys.stderr.write(f"w2v: {printable(message)}\n")
    except OSError:  # A full or closed log is no reason to lose the job.
        discard(sys.stderr)


def show_notes(quiet: bool) -> None:
    """Send what the library logs to stderr, or with `quiet`, nowhere."""
    logger = logging.getLogger("w2vcli")
    logger.handlers = [_NoteHandler()]
    logger.propagate = False
    logger.setLevel(logging.ERROR if quiet else logging.INFO)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())
