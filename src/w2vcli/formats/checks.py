"""Refusing to write what would not read back."""

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.formats import text
from w2vcli.formats.arrays import first_non_finite_row
from w2vcli.formats.keyed import quote
from w2vcli.formats.source import MAX_KEY_BYTES
from w2vcli.model import Model
from w2vcli.vocab import Vocab

_BYTE_NAMES = {b" ": "a space", b"\n": "a line break", b"\r": "a line break", b"\0": "a NUL"}
_FORBIDDEN = {
    "binary": (b" ", b"\n"),
    "text": (b"\n",),
    "glove": (b"\n", b"\r"),
    "fasttext": (b"\0",),
    "npy": (b"\n", b"\r"),
}


def check_vectors(model: Model) -> None:
    rows, dim = model.vectors.shape
    if rows != len(model.vocab) or not rows or not dim:
        raise W2VError(f"cannot write {len(model.vocab)} words with {rows} vectors of {dim} values")
    if (row := first_non_finite_row(model.vectors)) is not None:
        raise W2VError(
            f"the vector of {model.vocab.word(row)!r} is not finite; nothing was written"
        )


def check_keys(format: str, vocab: Vocab) -> None:
    if format not in _FORBIDDEN:
        return
    keys, offsets = vocab.packed

    def refuse(row: int, cause: str) -> W2VError:
        return W2VError(
            f"row {row + 1}: the key {quote(keys[offsets[row] : offsets[row + 1]])} {cause}, so it "
            f"would not read back from the {format} format; leave it out, or write a .w2v file"
        )

    for byte in _FORBIDDEN[format]:
        if (at := keys.find(byte)) >= 0:
            raise refuse(int(offsets.searchsorted(at, "right")) - 1, f"holds {_BYTE_NAMES[byte]}")
    for row in np.flatnonzero(np.diff(offsets) > MAX_KEY_BYTES).tolist():
        raise refuse(row, f"is over {MAX_KEY_BYTES:,} bytes")
    if format in ("text", "glove") and (b" " in keys or b"\t" in keys):
        for row, word in enumerate(vocab.words):
            if " " in word or "\t" in word:
                key = word.encode(errors="surrogateescape")
                if text.scan(key + b" 0.5 0.5 0.5\n", dim=3).keys.text != key:
                    raise refuse(row, "has a blank at one end, or numbers among its parts")
