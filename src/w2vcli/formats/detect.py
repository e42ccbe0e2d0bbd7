"""Telling a vector file's format from its first bytes."""

import re

from w2vcli.formats.registry import FORMATS, module_of
from w2vcli.formats.source import NOT_VECTORS, Source

_CONVERT_PICKLE = (
    "this is a Python pickle, as gensim's save() writes, and opening one can run any code. If you "
    "trust it, convert it with gensim: m = gensim.utils.SaveLoad.load(PATH); "
    "getattr(m, 'wv', m).save_word2vec_format('vectors.bin', binary=True)"
)
_FOREIGN = {
    rb"\x80[\x02-\x05]|ccopy_reg\n|\(?[ci]gensim\.[\w.]+\n": _CONVERT_PICKLE,
    rb"PAR1.*\0": "this is Parquet; save the table as CSV or TSV",
    rb"PK\x03\x04|.{257}ustar(?:  )?\0": "this is an archive; unpack it and give the vector file",
    rb"\xff\xfe.\0|\xfe\xff\0|\d\0[\d ]\0": "this is UTF-16 text; save it as UTF-8",
    rb"version https://git-lfs": "this is a Git LFS pointer, not the file; run git lfs pull",
    # Six small settings, then the codes of a loss and a model.
    rb"(?:...\0){6}[\1-\3]\0\0\0[\1-\3]\0\0\0": (
        "this fastText model predates version 11 of its format; give its .vec file instead"
    ),
}


def format_of(source: Source) -> str:
    if not source.head.strip():
        raise source.error("the file is empty")
    for format, entry in FORMATS.items():
        if entry.magic and re.match(entry.magic, source.head, re.DOTALL):
            return format
    for magic, message in _FOREIGN.items():
        if re.match(magic, source.head, re.DOTALL):
            raise source.error(message)
    for format, entry in FORMATS.items():
        if not entry.magic and module_of(format).recognises(source):
            return format
    raise source.error(NOT_VECTORS)
