"""Checkpoints: full models that also record which run they are from, and how far it has come."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from w2vcli import formats
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.errors import W2VError
from w2vcli.files import StrPath
from w2vcli.model import Model, Weights
from w2vcli.options import Given, flag, given_for
from w2vcli.settings import Settings
from w2vcli.train.options import Job
from w2vcli.train.outputs import Failures
from w2vcli.train.schedule import Position

_log = logging.getLogger(__name__)

_SHORTEST_TIMER = 0.1


@dataclass(frozen=True, kw_only=True)
class RunState:
    """What a checkpoint holds beside its model. The defaults are those of version 1."""

    version: int = 1
    settings: dict[str, Any]
    given: list[str] = field(default_factory=list)
    """The settings that were not defaults."""
    inputs: dict[str, Any]
    """A fingerprint of each thing that was read, under its name in messages."""
    chunk_size: int = 0
    chunks: int = 0
    """Version 1 recorded how many chunks it aimed for, instead of their size."""
    replicas: int = 0
    position: Position
    finished: bool = False
    """Whether the model is the job's result, with all that follows the epochs done."""

    def defaults(self) -> Given:
        """The run keeps the defaults that it began with, even if this `w2v` has others."""
        settings = given_for(Settings, self.settings)
        if settings.get("subwords", "none") != "none":
            settings.setdefault("whole_words", 0)  # Version 1 gave every word its n-grams.
        return {name: value for name, value in settings.items() if name not in self.given}

    def chunk_size_for(self, corpus: EncodedCorpus) -> int:
        if self.version > 1:
            return self.chunk_size
        largest = 400_000
        if self.settings.get("loss") == "softmax":
            largest = largest * 32 // max(len(corpus.vocab), 32)
        return max(min(corpus.size // self.chunks, largest), 1000)


def find_resumed(job: Job, given: Given) -> RunState | None:
    """The run to go on with. Refuses to replace anything but a finished run's checkpoint."""
    path = job.checkpoint
    if not path or not Path(path).exists() or not Path(path).stat().st_size:
        return None
    if job.resume:
        state = _state_of(path, formats.load(path, limit=1))
        _check_settings(path, state, given | {"repeatable": job.repeatable})
        return state
    if job.force:
        return None
    try:
        state = _state_of(path, formats.load(path, limit=1))
    except W2VError:
        raise W2VError(
            f"{path} exists and is not a checkpoint; name another, or add --force to replace it"
        ) from None
    if state.position.epoch < state.settings["epochs"]:
        raise W2VError(
            f"{path} holds an unfinished run; "
            "add --resume to go on with it, or --force to start again"
        )
    return None


class Checkpoint:
    def __init__(
        self,
        path: StrPath,
        seconds: float,
        state: RunState,
        as_model: Callable[[Weights, Position], Model],
        failures: Failures,
    ) -> None:
        self._path, self._seconds, self._state = path, max(seconds, _SHORTEST_TIMER), state
        self._as_model, self._failures = as_model, failures
        self._saved_at = time.monotonic()
        self.caught: list[int] = []
        """Signals that wait for the checkpoint."""

    def is_due(self) -> bool:
        return bool(self.caught) or time.monotonic() - self._saved_at >= self._seconds

    def save_unfinished(self, weights: Weights, position: Position) -> bool:
        return self.save(self._as_model(weights, position), position, finished=False)

    def save(self, model: Model, position: Position, finished: bool = True) -> bool:
        """False if that failed, which does not end the run."""
        state = msgspec.to_builtins(replace(self._state, position=position, finished=finished))
        saved = self._failures.attempt(
            lambda: formats.save(replace(model, checkpoint=state), self._path, "w2v")
        )
        self._saved_at = time.monotonic()
        return saved

    def restore(self, weights: Weights, inputs: dict[str, object]) -> Position:
        """Fill `weights` from the file, whose run must have had these `inputs`."""
        path, saved = self._path, formats.load(self._path)
        state = _state_of(path, saved)
        _check_settings(path, state, self._state.settings)
        for name in sorted(state.inputs.keys() | inputs.keys()):
            if state.inputs.get(name) != inputs.get(name):
                raise _mismatch(path, f"another {name}")
        assert saved.weights
        stored = saved.weights.arrays()
        for name, array in weights.arrays().items():
            if name not in stored or stored[name].shape != array.shape:
                raise W2VError(f"{path} was trimmed, so it cannot be resumed; use --init")
            array[...] = stored[name]
        done, epochs = state.position.epoch, state.settings["epochs"]
        _log.info("going on from %s, with %d of %d epochs done", path, done, epochs)
        return state.position

    @contextmanager
    def holding_signals(self) -> Iterator[None]:
        """Let a signal to stop make a checkpoint due, and act on it when the block ends."""
        meanings: dict[int, int] = {signal.SIGINT: signal.SIGINT, signal.SIGTERM: signal.SIGTERM}
        if signal.getsignal(signal.SIGUSR1) == signal.SIG_DFL:
            # Open MPI follows SIGTERM with SIGKILL at once, but only passes this one on.
            meanings[signal.SIGUSR1] = signal.SIGTERM
        may_handle = threading.current_thread() is threading.main_thread()
        handlers = {
            number: signal.signal(number, lambda number, _: self.caught.append(meanings[number]))
            for number in meanings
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


def _state_of(path: StrPath, saved: Model) -> RunState:
    if saved.checkpoint is None or saved.weights is None:
        raise W2VError(f"{path} is not a checkpoint; to go on from a finished model, use --init")
    try:
        return msgspec.convert(saved.checkpoint, RunState)
    except msgspec.ValidationError as error:
        raise W2VError(f"{path}: the checkpoint is damaged: {error}") from error


def _check_settings(path: StrPath, state: RunState, settings: dict[str, Any]) -> None:
    before = {"repeatable": False} | state.settings
    differences = [
        f"{flag(name)} {before[name]}, not {value}"
        for name, value in settings.items()
        if before.get(name, value) != value
    ]
    if differences:
        raise _mismatch(path, "; ".join(differences))


def _mismatch(path: StrPath, difference: str) -> W2VError:
    return W2VError(
        f"{path} is from a run with {difference}; "
        "resume it as it was started, or name another --checkpoint"
    )
