"""What word2vec's text and binary formats share: a header, then rows that start with a key."""

import logging
import re
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.escaping import as_cell
from w2vcli.formats.source import COPY_AGAIN, MAX_KEY_BYTES, Source
from w2vcli.model import Floats, Model
from w2vcli.native import vector_files as native
from w2vcli.parallel import map_in_order, row_blocks
from w2vcli.vocab import PackedWords, Vocab

_log = logging.getLogger(__name__)
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r*\n|\r|\Z)")
_QUOTED_BYTES = 60
_BYTE_NAMES = {b" ": "a space", b"\n": "a line break", b"\r": "a line break", b"\0": "a NUL"}


class Header(NamedTuple):
    rows: int
    dim: int
    size: int


def read_header(head: bytes) -> Header | None:
    match = _HEADER.match(head)
    return Header(int(match[1]), int(match[2]), match.end()) if match else None


def write_header(model: Model, file: BinaryIO) -> None:
    file.write(b"%d %d\n" % model.vectors.shape)


def quote(raw: bytes) -> str:
    """Part of a file, for a message."""
    shown = raw[:_QUOTED_BYTES].decode(errors="replace")
    return repr(shown + "…" * (len(raw) > _QUOTED_BYTES))


def check_keys(vocab: Vocab, format: str, *forbidden: bytes) -> None:
    """Refuse a key that is too long to read back, or holds one of these bytes."""
    keys, offsets = vocab.packed
    for byte in forbidden:
        if (at := keys.find(byte)) >= 0:
            row = int(offsets.searchsorted(at, "right")) - 1
            raise refuse_key(vocab, row, f"holds {_BYTE_NAMES[byte]}", format)
    for row in np.flatnonzero(np.diff(offsets) > MAX_KEY_BYTES).tolist():
        raise refuse_key(vocab, row, f"is over {MAX_KEY_BYTES:,} bytes", format)


def refuse_key(vocab: Vocab, row: int, cause: str, format: str) -> W2VError:
    key = quote(vocab.word(row).encode(errors="surrogateescape"))
    return W2VError(
        f"row {row + 1}: the key {key} {cause}, so it would not read back from the {format} "
        "format; leave it out, or write a .w2v file"
    )


def too_few_rows(expected: int, found: int) -> str:
    return f"row {found + 1}: expected {expected} rows, found {found}; {COPY_AGAIN}"


def assemble(source: Source, keys: PackedWords, vectors: Floats) -> Model:
    """The model of the rows read, keeping the first of each key."""
    vocab = Vocab(keys)
    kept = vocab.first_rows()
    if kept is None:
        return Model(vocab, vectors)
    dropped = np.setdiff1d(np.arange(len(vocab)), kept, assume_unique=True)
    _log.warning(
        f"{source.name}: row {dropped[0] + 1} repeats the key {vocab.word(dropped[0])!r}; "
        f"kept the first of each key, and left out {len(dropped)} of {len(vocab)} rows"
    )
    for block in row_blocks(len(kept), vectors.shape[1]):  # Rows only move up, so in place.
        vectors[block] = vectors[kept[block]]
    return Model(vocab.select(kept), vectors[: len(kept)])


def print_rows(
    keys: PackedWords | None, vectors: Floats, binary: bool = False, separator: str = " "
) -> memoryview:
    text, offsets = keys or (None, None)
    buffer = np.empty(native.room_for_rows(len(text or b""), *vectors.shape), np.uint8)
    rows = np.ascontiguousarray(vectors, np.float32)
    return buffer.data[: native.print_rows(text, offsets, rows, binary, ord(separator), buffer)]


def tsv_lines(keys: Sequence[str], vectors: Floats) -> memoryview:
    """As commands print them: a key cannot break its row."""
    cells = keys if "".join(keys).isprintable() else list(map(as_cell, keys))
    return print_rows(PackedWords.of(cells), vectors, separator="\t")


def write_rows(
    file: BinaryIO, vocab: Vocab | None, vectors: Floats, binary: bool = False, separator: str = " "
) -> None:
    def print_block(block: slice) -> memoryview:
        keys = None if vocab is None else vocab.select(block).packed
        return print_rows(keys, vectors[block], binary, separator)

    for lines in map_in_order(print_block, row_blocks(*vectors.shape)):
        file.write(lines)
