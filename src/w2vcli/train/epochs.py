"""Taking a learner through its epochs, with progress, checkpoints and a record of the loss."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from w2vcli.errors import W2VError
from w2vcli.methods.learner import Learner, Task
from w2vcli.progress import Progress, Status, silent
from w2vcli.train.checkpoint import Checkpoint
from w2vcli.train.loop import DivergedError, Position, Record, plan_epoch, run_tasks

logger = logging.getLogger(__name__)


@dataclass
class Run:
    learner: Learner
    epochs: int
    seed: int
    threads: int
    progress: Progress = silent
    checkpoint: Checkpoint | None = None
    held_out: Learner | None = None
    """The same network, frozen, on the validation text."""
    log: Callable[[Record], None] = lambda record: None
    position: Position = field(default_factory=Position)

    def finish(self) -> None:
        for record in self.position.records:
            self.log(record)
        with self.checkpoint.holding_signals() if self.checkpoint else nullcontext():
            while self._goes_on():
                self._advance()
                if self._goes_on() and self._checkpoint_is_due():
                    self._save()
            self._save()
            if self._interrupted():
                logger.info("interrupted; the checkpoint is saved, and --resume goes on from it")
        if not self.position.records:
            raise W2VError(
                "nothing to learn from: no line keeps two words of the vocabulary; "
                "put a sentence on each line, or lower --min-count or set --sample 0"
            )

    def _advance(self) -> None:
        """Train until the epoch ends or a checkpoint is due."""
        tasks = plan_epoch(self.learner.work, self.seed, self.position.epoch, self.epochs)
        self._train(tasks)
        self._report(self.position)
        if self.position.chunks == len(tasks):
            self._end_epoch()

    def _train(self, tasks: list[Task]) -> None:
        def keep_going() -> bool:
            self._report(self.position)
            return not self._checkpoint_is_due()

        run_tasks(self.learner, tasks, self.position, self.threads, keep_going)

    def _epoch_work(self) -> int:
        return int(self.learner.work.sum())

    def _report(self, position: Position) -> None:
        work = self._epoch_work()
        if (position.mean_loss or 0) > self.learner.worst_loss:
            raise DivergedError
        done, total = position.epoch * work + position.work, self.epochs * work
        self.progress(Status("Training", done, total, self.learner.unit, position.mean_loss))

    def _end_epoch(self) -> None:
        epoch, records = self.position.epoch + 1, self.position.records
        if (loss := self.position.mean_loss) is not None:
            records.append({"epoch": epoch, "loss": loss})
            if self.held_out:
                held_out_loss = records[-1]["validation_loss"] = self._measure(self.held_out)
                logger.info("epoch %d: loss %.4f, validation loss %.4f", epoch, loss, held_out_loss)
            self.log(records[-1])
        self.position = Position(epoch, records=records)

    def _measure(self, frozen: Learner) -> float:
        """Every epoch draws the same examples, so that the losses compare."""
        position, tasks = Position(), plan_epoch(frozen.work, self.seed, 0, 1)
        run_tasks(frozen, tasks, position, self.threads, lambda: True)
        if position.mean_loss is None:
            raise W2VError("no line of the --validate text keeps two words of the vocabulary")
        return position.mean_loss

    def _checkpoint_is_due(self) -> bool:
        return self.checkpoint is not None and self.checkpoint.is_due()

    def _goes_on(self) -> bool:
        return self.position.epoch < self.epochs and not self._interrupted()

    def _interrupted(self) -> bool:
        return self.checkpoint is not None and bool(self.checkpoint.caught)

    def _save(self) -> None:
        if self.checkpoint and (self.position.records or self.position.predictions):
            self.checkpoint.save(self.learner.weights, self.position)
