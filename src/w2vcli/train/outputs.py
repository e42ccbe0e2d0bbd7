"""The files that a trained model goes to. All that can fail before training is made to."""

from collections.abc import Mapping, Sequence
from typing import Any

from w2vcli import formats
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, is_stream
from w2vcli.formats.names import formats_for
from w2vcli.model import Model
from w2vcli.vocab import Vocab


class Outputs:
    def __init__(self, paths: Sequence[StrPath] = (), format: str | None = None) -> None:
        targets = zip(paths, formats_for(paths, format), strict=True)
        # A pipe's reader may stall or leave, so files go first.
        self._targets = sorted(targets, key=lambda target: is_stream(target[0]))

    def files(self) -> list[StrPath]:
        return [file for target in self._targets for file in formats.output_files(*target)]

    def check_settings(self, settings: Mapping[str, Any]) -> None:
        for _, format in self._targets:
            formats.check_format(format, settings)

    def check_words(self, vocab: Vocab) -> None:
        for _, format in self._targets:
            formats.check_words(format, vocab)

    def save(self, model: Model) -> None:
        """One output that fails does not cost the others."""
        written: list[str] = []
        failures: list[W2VError | BrokenPipeError] = []
        for path, format in self._targets:
            try:
                formats.save(model, path, format)
                written.append(f"wrote {path}")
            except (W2VError, BrokenPipeError) as error:
                failures.append(error)
        if causes := [str(error) for error in failures if isinstance(error, W2VError)]:
            raise W2VError("; ".join([*dict.fromkeys(causes), *written]))
        if failures:
            raise failures[0]
