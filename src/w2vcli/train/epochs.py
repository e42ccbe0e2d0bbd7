"""Taking a learner through its epochs, with progress, checkpoints and a record of the loss."""

import logging
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from w2vcli.errors import W2VError
from w2vcli.methods.learner import Learner
from w2vcli.progress import Progress, Status
from w2vcli.train.checkpoint import Checkpoint
from w2vcli.train.schedule import DivergedError, Position, Record, Sharing
from w2vcli.train.team import Team

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_REPORTS = 0.1


@dataclass
class Run:
    learner: Learner
    sharing: Sharing
    epochs: int
    team: Team
    progress: Progress
    log: Callable[[Record], None]
    validate: Callable[[], float] | None
    checkpoint: Checkpoint | None
    position: Position
    _reported_at: float = field(init=False, default_factory=time.monotonic)

    def finish(self) -> Position:
        """Train to the end, unless a signal comes: that saves a checkpoint, and is then raised."""
        with self.checkpoint.holding_signals() if self.checkpoint else nullcontext():
            for record in self.position.records:
                self.log(record)
            while self.position.epoch < self.epochs:
                self._advance()
                if self.checkpoint and self._save_if_due(self.checkpoint):
                    break
        if not self.position.records:
            raise W2VError(
                "nothing to learn from: no line keeps two words of the vocabulary; "
                "put a sentence or basket on each line, with spaces between its words, "
                "or lower --min-count or set --sample 0"
            )
        return self.position

    def _advance(self) -> None:
        until = self.position.epoch + 1 if self.validate else self.epochs
        pause = self.checkpoint.is_due if self.checkpoint else lambda: False
        for done in self.sharing.train(self.position, until, pause):
            self._end_epoch_if_done()
            self.position.add(done)
            if time.monotonic() - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
                self._report()
        self._end_epoch_if_done()

    def _report(self) -> None:
        position, work = self.position, self.sharing.work
        if (position.mean_loss or 0) > self.learner.worst_loss:
            raise DivergedError
        done, total = position.epoch * work + min(position.work, work), self.epochs * work
        self.progress(Status("Training", done, total, self.learner.unit, position.mean_loss))
        self._reported_at = time.monotonic()

    def _end_epoch_if_done(self) -> None:
        if self.position.chunks < self.sharing.chunks:
            return
        self._report()
        epoch, records = self.position.epoch + 1, self.position.records
        if (loss := self.position.mean_loss) is not None:
            records.append({"epoch": epoch, "loss": loss})
            if self.validate:
                held_out_loss = records[-1]["validation_loss"] = self.validate()
                _log.info("epoch %d: loss %.4f, validation loss %.4f", epoch, loss, held_out_loss)
            self.log(records[-1])
        self.position = Position(epoch, records=records)

    def _save_if_due(self, checkpoint: Checkpoint) -> bool:
        """Whether a signal ends the run.

        Clocks differ and a signal may reach only one rank, but all must stop at the same merge.
        """
        timers, caught = zip(
            *self.team.gather((checkpoint.is_due(), list(checkpoint.caught))), strict=True
        )
        signals = [number for numbers in caught for number in numbers]
        checkpoint.caught += signals
        position = self.position
        # At the end it is the finished model that is saved.
        if signals or (timers[0] and position.epoch < self.epochs):
            saves = self.team.rank == 0 and (position.records or position.predictions)
            if saves and checkpoint.save_unfinished(self.learner.weights, position) and signals:
                _log.info("interrupted; the checkpoint is saved, and --resume goes on from it")
            self.team.gather(None)  # A rank that left now would make the launcher kill rank 0.
        return bool(signals)
