"""Whole vector files: any bytes give a usable model or an error that is meant for users."""

from pathlib import Path
from tempfile import TemporaryDirectory

from w2vcli.errors import W2VError
from w2vcli.formats import load, save

NATIVE = ["ngrams", "vector_files", "packed_words"]

_FOLDER = TemporaryDirectory()
_FILE, _COPY = Path(_FOLDER.name, "file"), Path(_FOLDER.name, "copy")
# Not binary: a fuzzer soon finds floats whose bytes spell a text file.
_LOSSLESS = ["text", "glove", "w2v"]


def seeds():
    model = load(Path(__file__).parents[1] / "data" / "version-1.w2v", limit=3)
    for format in ["binary", *_LOSSLESS]:
        save(model, _FILE, format)
        yield _FILE.read_bytes()
    _FILE.write_bytes(_FILE.read_bytes().replace(b"jamo", b"char"))
    save(load(_FILE), _FILE, "fasttext")
    yield _FILE.read_bytes()


def check(data):
    _FILE.write_bytes(data)
    try:
        model = load(_FILE, limit=None if len(data) % 4 else 2)
    except W2VError:
        return
    model.compose(["학교를", *model.words])
    if model.vocab.first_rows() is not None:
        return  # Only word2vec and GloVe files are cleared of repeated keys.
    try:
        save(model, _COPY, _LOSSLESS[sum(data) % len(_LOSSLESS)])
    except W2VError:
        return
    copy = load(_COPY)
    assert (copy.words, copy.vectors.tobytes()) == (model.words, model.vectors.tobytes())
