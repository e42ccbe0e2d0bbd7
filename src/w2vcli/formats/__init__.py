"""Reading and writing vector files. NumPy is imported only once a file is."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from w2vcli.errors import UsageError
from w2vcli.files import StrPath, input_name, open_input, open_output
from w2vcli.formats.names import format_for, output_files

if TYPE_CHECKING:
    from w2vcli.model import Model
    from w2vcli.vocab import Vocab

__all__ = ["check_format", "check_words", "format_for", "load", "output_files", "save"]


def load(path: StrPath, *, limit: int | None = None) -> "Model":
    """Read a file in any format, recognised by content, or just its first `limit` rows."""
    from w2vcli.formats.detect import reader_for
    from w2vcli.formats.source import Source

    if limit is not None and limit < 1:
        raise UsageError(f"the limit must be 1 or more, not {limit}")
    with open_input(path) as stream:
        source = Source(input_name(path), stream)
        return reader_for(source)(source, limit)


def save(model: "Model", path: StrPath, format: str | None = None) -> None:
    """Write a file whole or not at all. By default its suffix picks the format."""
    from w2vcli.formats import binary, checks, fasttext, full_model, tables, text

    format = format_for(path, format)
    checks.check_vectors(model)
    check_words(format, model.vocab)
    if format in ("npy", "projector"):
        matrix_path, words_path = output_files(path, format)
        with open_output(words_path) as words, open_output(matrix_path) as matrix:
            (tables.write_npy if format == "npy" else tables.write_projector)(model, matrix, words)
            words.flush()  # A full disk must show before either file is replaced.
        return
    writers = {
        "binary": binary.write,
        "text": text.write,
        "glove": text.write_glove,
        "fasttext": fasttext.write,
        "w2v": full_model.write,
    }
    with open_output(path) as file:
        writers[format](model, file)


def check_format(format: str, settings: Mapping[str, Any]) -> None:
    """Refuse, before training, a format that cannot hold a model with these settings."""
    if format == "fasttext":
        from w2vcli.formats.fasttext import check_settings

        check_settings(settings)


def check_words(format: str, vocab: "Vocab") -> None:
    """Refuse words that would not read back from this format."""
    from w2vcli.formats.checks import check_keys

    check_keys(format, vocab)
