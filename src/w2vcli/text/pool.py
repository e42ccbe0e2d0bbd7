"""Analysers in worker processes, since MeCab holds the GIL.

These are plain subprocesses: multiprocessing's pools outlive a killed parent, and import the
caller's script again.
"""

import subprocess
import sys
import threading
from importlib.util import find_spec
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Literal, Self

from w2vcli.errors import W2VError
from w2vcli.text import analysers

_PACKAGES = {"mecab": "mecab_ko", "kiwi": "kiwipiepy"}


class AnalyserPool:
    """Each thread that calls it gets a process of its own. Use `size` threads."""

    def __init__(self, name: Literal["mecab", "kiwi"], pos: bool, cpus: int) -> None:
        if find_spec(_PACKAGES[name]) is None:
            raise W2VError(
                f"--tokenizer {name} needs the extra `ko`; "
                'run pip install ".[ko]" in your clone of w2v'
            )
        # Kiwi has threads of its own, which share its large model.
        self.size = 1 if name == "kiwi" else cpus
        self._name = name
        self._setup = (name, pos, cpus // self.size)
        self._workers: dict[int, tuple[subprocess.Popen[bytes], Connection]] = {}

    def __call__(self, text: bytes) -> bytes:
        process, connection = self._workers.get(threading.get_ident()) or self._start()
        try:
            connection.send_bytes(text)
            return connection.recv_bytes()
        except (EOFError, OSError):
            raise W2VError(
                f"the {self._name} analyser stopped with status {process.wait()}; "
                "if memory ran out, give the job more, or fewer --threads"
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process, connection in self._workers.values():
            process.kill()
            process.wait()
            connection.close()

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        ours.send(self._setup)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", analysers.__file__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                process_group=0,  # Ctrl-C is the parent's to handle.
            )
        return self._workers.setdefault(threading.get_ident(), (process, ours))
