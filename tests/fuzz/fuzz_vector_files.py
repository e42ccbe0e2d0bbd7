"""Whole vector files: any bytes give a usable model or an error that is meant for users."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.export import shrink
from w2vcli.formats import load, save

NATIVE = ["codes", "ngrams", "vector_files", "packed_words"]

_DATA = Path(__file__).parents[1] / "data"
_FOLDER = TemporaryDirectory()
_FILE, _COPY = Path(_FOLDER.name, "file"), Path(_FOLDER.name, "copy")
# Not binary: a fuzzer soon finds floats whose bytes spell a text file.
_LOSSLESS = ["text", "glove", "w2v"]


def seeds():
    model = load(_DATA / "version-1.w2v", limit=3)
    for format in ["binary", *_LOSSLESS]:
        save(model, _FILE, format)
        yield _FILE.read_bytes()
    # With no checksums, a changed byte gets as far as the parsers.
    unchecked = _FILE.read_bytes().replace(b'"checksums"', b'"unchecked"')
    yield unchecked
    _FILE.write_bytes(unchecked.replace(b"jamo", b"char"))
    save(load(_FILE), _FILE, "fasttext")
    yield _FILE.read_bytes()
    save(shrink(model, 2500), _FILE, "w2v")
    yield _FILE.read_bytes().replace(b'"checksums"', b'"unchecked"')
    yield (_DATA / "released" / "senses.w2v").read_bytes()
    yield b',word,0,1\r\n0,"a,b",0.5,1e-3\r\n1,c,-2.25,0.0'
    yield b"2 3 40\nB64:Y2F0 1.0 0.1 0.0\nB64:ZG9n 0.9 0.3 0.0\n"


def check(data):
    _FILE.write_bytes(data)
    try:
        model = load(_FILE, limit=None if len(data) % 4 else 2)
        model.compose(["학교를", *model.words])
        vectors = np.asarray(model.vectors)
    except W2VError:
        return
    if model.vocab.first_rows() is not None:
        return  # Only word2vec and GloVe files are cleared of repeated keys.
    try:
        save(model, _COPY, _LOSSLESS[sum(data) % len(_LOSSLESS)])
    except W2VError:
        return
    copy = load(_COPY)
    assert (copy.words, copy.vectors.tobytes()) == (model.words, vectors.tobytes())
