"""The files that a trained model goes to. All that can fail before training is made to."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from w2vcli import formats
from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, is_stream
from w2vcli.formats.registry import FORMATS, formats_for
from w2vcli.model import Model
from w2vcli.vocab import Vocab

_log = logging.getLogger(__name__)


class Failures:
    """Writes that failed. They are reported at the end, so that none costs the run or another."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def attempt(self, write: Callable[[], object], *, is_last: bool = False) -> bool:
        try:
            write()
        except W2VError as error:
            if str(error) not in self.messages:
                self.messages.append(str(error))
                if not is_last:
                    _log.warning("%s; the job goes on", error)
            return False
        return True


class Outputs:
    def __init__(
        self, paths: Sequence[StrPath] = (), format: str | None = None, *, implied: bool = False
    ) -> None:
        """The paths are `implied` if the user named none."""
        targets = zip(paths, formats_for(paths, format), strict=True)
        # A pipe's reader may stall or leave, so files go first.
        self._targets = sorted(targets, key=lambda target: is_stream(target[0]))
        self._implied = implied
        self.written: list[StrPath] = []

    def files(self) -> list[StrPath]:
        return [file for target in self._targets for file in formats.output_files(*target)]

    def hold_weights(self) -> bool:
        """With no files, the caller gets the whole model."""
        return not self._targets or any(FORMATS[name].holds_weights for _, name in self._targets)

    def check_unnamed(self, force: bool) -> None:
        for path in self.files() if self._implied and not force else ():
            if Path(path).exists():
                raise UsageError(f"{path} exists; add --force to replace it, or name another -o")

    def check_settings(self, settings: Mapping[str, Any]) -> None:
        for _, format in self._targets:
            formats.check_format(format, settings)

    def check_words(self, vocab: Vocab) -> None:
        for _, format in self._targets:
            formats.check_words(format, vocab)

    def save(self, model: Model, failures: Failures, reading: ReadOptions) -> None:
        for path, format in self._targets:
            save = partial(formats.save, model, path, format, threads=reading.threads)
            with suppress(BrokenPipeError):  # Its reader has had enough.
                if failures.attempt(save, is_last=True):
                    self.written.append(path)
        if self._targets and not self.written and not is_stream(self._targets[0][0]):
            self._keep_elsewhere(model, failures, reading.tmp_dir)

    def _keep_elsewhere(self, model: Model, failures: Failures, tmp_dir: StrPath | None) -> None:
        """Hours of training must not be lost to one full disk or removed folder."""
        path, format = self._targets[0]
        with suppress(OSError):
            spare = Path(tempfile.mkdtemp(prefix="w2v-finished-", dir=tmp_dir), Path(path).name)
            try:
                formats.save(model, spare, format)
                failures.messages.append(f"the model is kept as {spare}")
            except W2VError:
                shutil.rmtree(spare.parent)
