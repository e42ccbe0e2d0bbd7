"""Keeping a command from reading its own output, as `tokenize raw > raw/out` would without end."""

import os
import stat

from w2vcli.errors import UsageError

_redirected: dict[str, os.stat_result] = {}


def note_redirects() -> None:
    """Only the command line calls this: a Python program may well read what it has printed."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            _redirected[name] = status


def check_not_redirected(name: str, descriptor: int) -> None:
    for stream, written in _redirected.items():
        if os.path.samestat(os.fstat(descriptor), written):
            raise UsageError(f"{name} is both an input and {stream}; redirect {stream} elsewhere")
