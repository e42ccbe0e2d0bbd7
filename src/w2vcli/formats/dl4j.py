"""Deeplearning4j's text: a header of words, dimensions and documents, and keys in Base64."""

import base64
import binascii
import re

from w2vcli.formats import keyed, text
from w2vcli.formats.source import Source
from w2vcli.model import Model
from w2vcli.vocab import PackedWords, Vocab

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]+\d+[ \t]*[\r\n]+")
_ENCODED = "B64:"


def recognises(source: Source) -> bool:
    """Three whole numbers might also be a word and its two values."""
    header = _HEADER.match(source.head)
    rows = source.head[header.end() :] if header else source.head
    if rows.startswith(_ENCODED.encode()):
        return True
    return header is not None and text.infer_dim(rows) == int(header[2]) != 2


def read(source: Source, limit: int | None) -> Model:
    found = _HEADER.match(source.head)
    header = keyed.Header(int(found[1]), int(found[2]), found.end()) if found else None
    keys, vectors = text.read_rows(source, limit, header)
    words = Vocab(keys).words
    for row, word in enumerate(words):
        if word.startswith(_ENCODED):
            try:
                key = base64.b64decode(word.removeprefix(_ENCODED), validate=True)
            except (binascii.Error, ValueError) as error:
                raise source.error(f"row {row + 1}: the key {word!r} is not Base64") from error
            words[row] = key.decode(errors="surrogateescape")
    return keyed.assemble(source, PackedWords.of(words), vectors)
