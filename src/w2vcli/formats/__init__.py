"""Reading and writing vector files. NumPy is imported only once a file is."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple

from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, open_input, open_output
from w2vcli.formats.registry import format_for, module_of, output_files

if TYPE_CHECKING:
    from w2vcli.model import Model
    from w2vcli.vocab import Vocab

__all__ = ["check_format", "check_words", "format_for", "load", "output_files", "read", "save"]

_log = logging.getLogger(__name__)


class VectorFile(NamedTuple):
    model: "Model"
    format: str
    version: int | None


def load(path: StrPath, *, limit: int | None = None) -> "Model":
    """Read a file in any format, recognised by content, or just its first `limit` rows."""
    return read(path, limit).model


def read(path: StrPath, limit: int | None = None) -> VectorFile:
    from w2vcli.formats.detect import format_of
    from w2vcli.formats.source import Source
    from w2vcli.model.selection import without_cut_senses

    if limit is not None and limit < 1:
        raise UsageError(f"the limit must be 1 or more, not {limit}")
    with open_input(path) as stream:
        source = Source(path, stream)
        try:
            format = format_of(source)
            model = module_of(format).read(source, limit)
        finally:
            source.check_unchanged()  # If so, that is the cause of any other fault.
    model = without_cut_senses(model) if len(model) == limit else model
    return VectorFile(model, format, source.version)


def save(
    model: "Model", path: StrPath, format: str | None = None, *, threads: int | None = None
) -> None:
    """Write a file whole or not at all. By default its suffix picks the format."""
    from w2vcli.model import require_model

    require_model(model)
    format = format_for(path, format)
    _check_vectors(model)
    check_words(format, model.vocab)
    with ExitStack() as stack:
        files = [stack.enter_context(open_output(at, threads)) for at in output_files(path, format)]
        module_of(format).write(model, *files)
        for file in files:
            file.flush()  # A full disk must show before any file is replaced.
        model.check_file()
    if format != "w2v" and model.pipeline.folds_case:
        _log.warning(
            f"{path}: the {format} format cannot record --lowercase, so look words up in lower "
            "case there; a .w2v file does that by itself"
        )


def check_format(format: str, settings: Mapping[str, Any]) -> None:
    """Refuse, before training, a format that cannot hold a model with these settings."""
    if check := getattr(module_of(format), "check_settings", None):
        check(settings)


def check_words(format: str, vocab: "Vocab") -> None:
    """Refuse words that would not read back from this format."""
    if check := getattr(module_of(format), "check_words", None):
        check(vocab)


def _check_vectors(model: "Model") -> None:
    from w2vcli.formats.arrays import first_non_finite_row

    rows, dim = model.vectors.shape
    if rows != len(model.vocab) or not rows or not dim:
        raise W2VError(f"cannot write {len(model.vocab)} words with {rows} vectors of {dim} values")
    if (row := first_non_finite_row(model.vectors)) is not None:
        raise W2VError(
            f"the vector of {model.vocab.word(row)!r} is not finite; nothing was written"
        )
