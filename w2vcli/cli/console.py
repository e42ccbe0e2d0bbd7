"""Messages on stderr, and users' text made safe for a terminal."""

import io
import logging
import re
import sys

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\udc80-\udcff]")


def use_utf8() -> None:
    """Speak UTF-8 whatever the locale, and pass other bytes through unchanged."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes spelled out as escapes."""

    def escape(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code & 0xFF:02x}" if code < 0x100 or code >= 0xDC80 else f"\\u{code:04x}"

    return _UNPRINTABLE.sub(escape, text)


def error(message: str) -> None:
    note(f"error: {message}")


def note(message: str) -> None:
    sys.stderr.write(f"w2v: {printable(message)}\n")


def show_notes(quiet: bool) -> None:
    """Send what the library logs to stderr, or with `quiet`, nowhere."""
    logger = logging.getLogger("w2vcli")
    logger.handlers = [_NoteHandler()]
    logger.propagate = False
    logger.setLevel(logging.ERROR if quiet else logging.INFO)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())
