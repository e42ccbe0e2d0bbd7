"""Telling a vector file's format from its first bytes."""

import re
from collections.abc import Callable
from typing import TypeAlias

from w2vcli.formats import binary, fasttext, full_model, text
from w2vcli.formats.keyed import read_header
from w2vcli.formats.source import NOT_VECTORS, Source
from w2vcli.model import Model

Reader: TypeAlias = Callable[[Source, int | None], Model]

_CONVERT_PICKLE = (
    "this is a Python pickle, as gensim's save() writes, and opening one can run any code. If you "
    "trust it, convert it with gensim: m = gensim.utils.SaveLoad.load(PATH); "
    "getattr(m, 'wv', m).save_word2vec_format('vectors.bin', binary=True)"
)
_FOREIGN = {
    rb"\x80[\x02-\x05]|ccopy_reg\n|\(?[ci]gensim\.[\w.]+\n": _CONVERT_PICKLE,
    rb"\x93NUMPY": "this is a NumPy matrix, which holds no words; give a file that has both",
    rb"PK\x03\x04|.{257}ustar(?:  )?\0": "this is an archive; unpack it and give the vector file",
    rb"\xff\xfe.\0|\xfe\xff\0|\d\0[\d ]\0": "this is UTF-16 text; save it as UTF-8",
    rb"version https://git-lfs": "this is a Git LFS pointer, not the file; run git lfs pull",
    # Six small settings, then the codes of a loss and a model.
    rb"(?:...\0){6}[\1-\3]\0\0\0[\1-\3]\0\0\0": (
        "this fastText model predates version 11 of its format; give its .vec file instead"
    ),
}
# "nan " is four bytes, so the text of a diverged run would pass for raw floats if it had no vote.
_NUMBER_FIELD = re.compile(
    rb"[ \t][-+]?(?:[.,]?\d[.,\d]*(?:e[-+]?\d+)?|nan|inf)(?:[ \t]|$)", re.IGNORECASE
)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
_SAMPLE_LINES = 200


def reader_for(source: Source) -> Reader:
    head = source.head
    if head.startswith(fasttext.MAGIC):
        return fasttext.read
    if full_model.MAGIC.match(head):
        return full_model.read
    for magic, message in _FOREIGN.items():
        if re.match(magic, head, re.DOTALL):
            raise source.error(message)
    header = read_header(head)
    if _is_text(head[header.size if header else 0 :]):
        return text.read
    if header:
        return binary.read
    if not head.strip():
        raise source.error("the file is empty")
    raise source.error(NOT_VECTORS)


def _is_text(rows: bytes) -> bool:
    """Raw floats spell a number now and then, and keys hold any byte, so the lines vote."""
    newline = b"\n" if b"\n" in rows else b"\r"
    lines = [line.rstrip() for line in rows.split(newline) if line.strip()][:_SAMPLE_LINES]
    votes = sum(bool(_NUMBER_FIELD.search(line)) for line in lines)
    return 2 * votes > len(lines) or (votes > 0 and not _CONTROL.search(rows))
