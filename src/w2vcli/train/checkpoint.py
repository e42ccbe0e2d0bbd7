"""Checkpoints: full models that also record which run they are from, and how far it has come."""

import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from w2vcli import formats
from w2vcli.errors import W2VError
from w2vcli.files import StrPath
from w2vcli.model import Model, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.provenance import Provenance
from w2vcli.options import flag
from w2vcli.text.pipeline import Pipeline
from w2vcli.train.loop import Position
from w2vcli.vocab import Vocab

logger = logging.getLogger(__name__)

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Checkpoint:
    def __init__(
        self,
        path: StrPath,
        seconds: float,
        vocab: Vocab,
        settings: dict[str, Any],
        inputs: dict[str, object],
        chunks: int,
    ) -> None:
        """`inputs` holds a fingerprint of each thing that was read, under its name in messages."""
        self._path, self._seconds, self._vocab = path, seconds, vocab
        self._settings, self._inputs, self._chunks = settings, inputs, chunks
        self._saved_at = time.monotonic()
        self.caught: list[int] = []
        """Signals that wait for the checkpoint."""

    def is_due(self) -> bool:
        return bool(self.caught) or time.monotonic() - self._saved_at >= self._seconds

    def save(self, weights: Weights, position: Position) -> None:
        state = {
            "settings": self._settings,
            "inputs": self._inputs,
            "chunks": self._chunks,
            "position": asdict(position),
        }
        # Input vectors take no extra memory, and let a checkpoint be queried like any model.
        pipeline = Pipeline(lowercase=self._settings["lowercase"])
        parts = {"pipeline": pipeline, "provenance": Provenance(self._settings)}
        model = finish(self._vocab, weights, "input", checkpoint=state, **parts)
        formats.save(model, self._path, "w2v")
        self._saved_at = time.monotonic()

    def restore(self, weights: Weights) -> Position:
        """Fill `weights` from the file. With no file yet, the run starts afresh."""
        if not Path(self._path).exists():
            return Position()
        saved = formats.load(self._path)
        check_resumable(self._path, saved, self._settings)
        state = saved.checkpoint or {}
        for name in sorted(state["inputs"].keys() | self._inputs.keys()):
            if state["inputs"].get(name) != self._inputs.get(name):
                raise _mismatch(self._path, f"another {name}")
        assert saved.weights
        if saved.vocab.packed.text != self._vocab.packed.text:
            raise W2VError(f"{self._path} was trimmed, so it cannot be resumed; use --init")
        stored = saved.weights.arrays()
        for name, array in weights.arrays().items():
            array[...] = stored[name]
        position = Position(**state["position"])
        done, epochs = position.epoch, self._settings["epochs"]
        logger.info("going on from %s, with %d of %d epochs done", self._path, done, epochs)
        return position

    @contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Let SIGINT and SIGTERM make a checkpoint due, and act on them when the block ends."""
        may_handle = threading.current_thread() is threading.main_thread()
        handlers = {
            number: signal.signal(number, lambda number, frame: self.caught.append(number))
            for number in _SIGNALS
            if may_handle and signal.getsignal(number) not in (signal.SIG_IGN, None)
        }
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if self.caught:
            signal.raise_signal(self.caught[0])
            raise KeyboardInterrupt  # The caller's own handler returned, but the run is not done.


def check_resumable(path: StrPath, saved: Model, settings: dict[str, Any]) -> None:
    """Refuse a file that is no checkpoint, or that differs in one of `settings`."""
    if saved.checkpoint is None or saved.weights is None:
        raise W2VError(f"{path} is not a checkpoint; to go on from a finished model, use --init")
    before = saved.settings
    differences = [
        f"{flag(name)} {before[name]}, not {value}"
        for name, value in settings.items()
        if before.get(name, value) != value
    ]
    if differences:
        raise _mismatch(path, "; ".join(differences))


def chunks_of(saved: Model) -> int:
    """How finely the run cut its corpus, which it must go on doing whatever its threads are now."""
    assert saved.checkpoint
    return int(saved.checkpoint["chunks"])


def is_unfinished(path: StrPath) -> bool:
    """Whether replacing this file would throw away a run that could be resumed."""
    try:
        state = formats.load(path, limit=1).checkpoint if Path(path).is_file() else None
    except W2VError:
        return False
    return state is not None and state["position"]["epoch"] < state["settings"]["epochs"]


def _mismatch(path: StrPath, difference: str) -> W2VError:
    return W2VError(
        f"{path} is from a run with {difference}; "
        "resume it as it was started, or name another --checkpoint"
    )
