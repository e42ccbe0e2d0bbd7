"""GloVe's format: word2vec's text without the header."""

import io
from typing import BinaryIO

from w2vcli.errors import W2VError
from w2vcli.formats import keyed, text
from w2vcli.formats.detect import format_of
from w2vcli.formats.source import Source
from w2vcli.model import Model
from w2vcli.vocab import Vocab

read = text.read


def recognises(source: Source) -> bool:
    return text.is_text(source.head)


def check_words(vocab: Vocab) -> None:
    keyed.check_keys(vocab, "glove", b"\r")
    text.check_words(vocab, "glove")


def write(model: Model, file: BinaryIO) -> None:
    if not _reads_back(model):
        raise W2VError(
            f"a glove file that starts with keys such as {model.vocab.word(0)!r} would not read "
            "back; use --format text"
        )
    keyed.write_rows(file, model.vocab, model.vectors)


def _reads_back(model: Model) -> bool:
    """With no header, the first bytes must tell the format, and the first rows the dimension."""
    sample = slice(text.SAMPLE_LINES)
    lines = bytes(keyed.print_rows(model.vocab.select(sample).packed, model.vectors[sample]))
    first = model.vocab.word(0)[:1]
    # These could be a byte order mark, or the start of compressed data.
    if first == "\ufeff" or "\0" <= first < " " or "\udc80" <= first <= "\udcff":
        return False
    try:
        format = format_of(Source("-", io.BufferedReader(io.BytesIO(lines))))
    except W2VError:
        return False
    return format == "glove" and text.infer_dim(lines) == model.dim
