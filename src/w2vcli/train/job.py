"""The files that a training run reads and writes beside its corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

from w2vcli.corpus.sources import list_files
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, check_outputs, is_standard_stream, is_stream
from w2vcli.model import Objective
from w2vcli.model.finishing import check_matrix
from w2vcli.options import flag
from w2vcli.settings import Settings
from w2vcli.train import options
from w2vcli.train.checkpoint import is_unfinished

_OF_ONE_NETWORK = ("init", "validate", "checkpoint")
_UNUSABLE = {"glove": ("init", "validate"), "svd": (*_OF_ONE_NETWORK, "log")}


@dataclass(frozen=True)
class Job(options.Job):
    def check(self, settings: Settings, sources: Sequence[StrPath]) -> None:
        """Refuse options that contradict each other."""
        check_matrix(Objective.of(settings.model, settings.loss), settings.matrix)
        self._refuse(_UNUSABLE.get(settings.model, ()), f"--model {settings.model}")
        if settings.senses > 1:
            self._refuse(_OF_ONE_NETWORK, "--senses")
            if settings.subwords != "none":
                raise UsageError("--subwords has no use with --senses; leave one out")
        if self.init:
            self._refuse(["vocab"], "--init")
        if sum(map(is_standard_stream, self.inputs(sources, settings))) > 1:
            raise UsageError("stdin can be read only once; name a file for the other input")
        self._check_checkpoint()

    def check_files(self, settings: Settings, sources: Sequence[StrPath]) -> None:
        """Refuse inputs that are missing, and outputs that cannot be written or must not be."""
        for path in filter(None, [self.validate, settings.stop_words]):  # These are read late.
            list_files([path])
        check_outputs(self.outputs(), self.inputs(sources, settings))
        if self.checkpoint and not (self.resume or self.force) and is_unfinished(self.checkpoint):
            raise W2VError(
                f"{self.checkpoint} holds an unfinished run; "
                "add --resume to go on with it, or --force to start again"
            )

    def inputs(self, sources: Sequence[StrPath], settings: Settings) -> list[StrPath]:
        others = [self.vocab, self.init, self.validate, settings.stop_words]
        return [*sources, *filter(None, others)]

    def outputs(self) -> list[StrPath]:
        return list(filter(None, [self.checkpoint, self.log]))

    def _refuse(self, names: Sequence[str], cause: str) -> None:
        for name in names:
            if getattr(self, name):
                raise UsageError(f"{flag(name)} has no use with {cause}; leave it out")

    def _check_checkpoint(self) -> None:
        if not self.checkpoint:
            if self.resume or self.checkpoint_every != Job.checkpoint_every:
                option = "--resume" if self.resume else "--checkpoint-every"
                raise UsageError(f"{option} needs --checkpoint FILE")
        elif is_stream(self.checkpoint):
            raise UsageError("--checkpoint is written many times, so it must be a file")
