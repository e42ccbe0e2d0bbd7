"""fastText's `.bin` models, versions 11 and 12."""

import struct
from collections.abc import Mapping
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from w2vcli.errors import UsageError, W2VError
from w2vcli.formats.arrays import first_non_finite_row, write_array
from w2vcli.formats.source import COPY_AGAIN, HEAD_BYTES, Source
from w2vcli.model import Floats, Model, Objective, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.provenance import Provenance
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.model.weights import noise_by_count
from w2vcli.parallel import map_in_order, row_blocks
from w2vcli.vocab import Vocab

MAGIC = struct.pack("<i", 793712314)

_VERSIONS = (11, 12)
_MODELS = {"cbow": 1, "skipgram": 2}
_SUPERVISED = 3
_LOSSES = {"hierarchical": 1, "negative": 2, "softmax": 3, "one-vs-all": 4}
_HEADER = struct.Struct("<4s13id3i2q")
_ENTRY_TAIL = struct.Struct("<xqb")  # After a word: a NUL, its count, and 0 for "not a label".
_MATRIX = struct.Struct("<?2q")  # Quantised or not, rows, columns.
_MAX_NGRAM = 1000


class _Header(NamedTuple):
    magic: bytes
    version: int
    dim: int
    window: int
    epochs: int
    min_count: int
    neg: int
    word_ngrams: int
    loss: int
    model: int
    buckets: int
    minn: int
    maxn: int
    lr_update_rate: int
    sample: float
    entries: int
    words: int
    labels: int
    tokens: int
    pruned: int


def read(source: Source, limit: int | None) -> Model:
    header = _Header(*_unpack(source, _HEADER, "its header"))
    settings = _settings(source, header)
    kept = min(header.words, limit or header.words)
    vocab = _read_vocab(source, header.entries, kept)

    def read_rows(what: str, total: int, wanted: int) -> Floats:
        rows = source.allocate(wanted, header.dim)
        found = source.read_into(rows.reshape(-1).view(np.uint8).data) // (4 * header.dim)
        if found < wanted:
            raise source.error(f"expected {total} {what} rows, found {found}; {COPY_AGAIN}")
        if (row := first_non_finite_row(rows)) is not None:
            raise source.error(f"{what} row {row + 1} is not finite; the training diverged")
        source.skip((total - wanted) * 4 * header.dim)
        return rows

    _expect_matrix(source, header.words + header.buckets, header.dim)
    own_rows = read_rows("input", header.words, kept)
    hashed = header.buckets if settings["subwords"] == "char" else 0
    rows = read_rows("n-gram", header.buckets, hashed)
    scheme = NgramScheme("char", header.minn, header.maxn, hashed)
    _expect_matrix(source, header.words, header.dim)
    tree_is_lost = settings["loss"] == "hierarchical" and kept < header.words
    output = read_rows("output", header.words, 0 if tree_is_lost else kept)
    objective = Objective(settings["model"], settings["loss"].replace("one-vs-all", "softmax"))
    assert vocab.counts is not None
    noise = noise_by_count(vocab.counts, 0.5) if objective.loss == "negative" else None
    ngrams = NgramTable(scheme, rows) if hashed else None
    weights = Weights(own_rows, output, ngrams, objective=objective, noise=noise)
    return finish(vocab, weights, "input", provenance=Provenance(settings, version=None))


def check_settings(settings: Mapping[str, Any]) -> None:
    subwords = settings.get("subwords") or "none"
    if settings.get("model") not in _MODELS:
        cause = "it holds only full skip-gram and CBOW models"
    elif settings.get("senses", 1) > 1:
        cause = "it has no word senses"
    elif subwords == "jamo":
        cause = "it has no jamo n-grams, only those of --subwords char"
    elif subwords != "none" and settings.get("matrix") == "output":
        cause = "its n-grams belong to the input vectors, not to --matrix output"
    else:
        return
    raise _cannot_hold(cause)


def write(model: Model, file: BinaryIO) -> None:
    vocab, weights, settings = model.vocab, model.weights, model.settings
    if weights is None or vocab.counts is None:
        raise _cannot_hold("it needs counts and both matrices, and these are plain vectors")
    ngrams = weights.ngrams
    check_settings(
        {
            "model": weights.objective.model,
            "senses": 1 + (model.plain_words < len(model)),
            "subwords": ngrams.scheme.kind if ngrams else "none",
            "matrix": model.projection.matrix,
        }
    )
    if len(weights.output) != len(vocab):
        raise _cannot_hold("hierarchical softmax needs the whole vocabulary")
    words, dim = model.vectors.shape
    buckets = ngrams.scheme.buckets if ngrams else 0

    def setting(name: str) -> int:
        return min(int(settings.get(name) or 0), 2**31 - 1)

    header = _Header(
        MAGIC, _VERSIONS[-1], dim, setting("window"), setting("epochs"), setting("min_count"),
        setting("neg"), word_ngrams=1, loss=_LOSSES[weights.objective.loss or "negative"],
        model=_MODELS[weights.objective.model], buckets=buckets,
        minn=ngrams.scheme.minn if ngrams else 0, maxn=ngrams.scheme.maxn if ngrams else 0,
        lr_update_rate=100, sample=settings.get("sample") or 1.0, entries=words, words=words,
        labels=0, tokens=int(vocab.counts.sum()), pruned=-1,
    )  # fmt: skip
    file.write(_HEADER.pack(*header))
    for word, count in zip(vocab.words, vocab.counts.tolist(), strict=True):
        file.write(word.encode(errors="surrogateescape") + _ENTRY_TAIL.pack(count, 0))
    file.write(_MATRIX.pack(False, words + buckets, dim))
    if ngrams is None:
        write_array(file, model.vectors)
    elif model.projection.matrix == "input" and not model.projection.normalized:
        write_array(file, weights.input)
        write_array(file, ngrams.rows)
    else:
        _write_rows_that_average_to_vectors(model, ngrams, file)
    file.write(_MATRIX.pack(False, words, dim))
    write_array(file, weights.output)


def _write_rows_that_average_to_vectors(model: Model, ngrams: NgramTable, file: BinaryIO) -> None:
    """fastText knows no `--matrix`, so each word's own row makes up the difference."""

    def own_rows(block: slice) -> Floats:
        sums = np.zeros(model.vectors[block].shape, np.float32)
        counts = ngrams.add_ngrams(model.vocab.words[block], sums)
        sums /= np.maximum(counts, 1)
        placed = np.multiply(counts, model.projection.apply(sums))
        rows: Floats = (counts + 1) * model.vectors[block] - placed
        return rows

    for rows in map_in_order(own_rows, row_blocks(*model.vectors.shape)):
        write_array(file, rows)
    for block in row_blocks(*ngrams.rows.shape):
        write_array(file, model.projection.apply(ngrams.rows[block]))


def _cannot_hold(cause: str) -> W2VError:
    return UsageError(f"fastText's format cannot hold this model: {cause}; write .w2v or .vec")


def _unpack(source: Source, layout: struct.Struct, what: str) -> tuple[Any, ...]:
    data = source.read(layout.size)
    if len(data) < layout.size:
        raise source.error(f"the fastText model ends before {what} does; {COPY_AGAIN}")
    return layout.unpack(data)


def _settings(source: Source, header: _Header) -> dict[str, Any]:
    if header.version not in _VERSIONS:
        raise source.error(
            f"this fastText model has format version {header.version}, and only 11 and 12 can be "
            "read; give its .vec file instead"
        )
    if header.pruned >= 0:
        raise source.error("this fastText model is quantised; give the .bin that it was made from")
    if header.model == _SUPERVISED:
        raise source.error("this is a supervised fastText classifier; give its .vec file instead")
    model = next((name for name, code in _MODELS.items() if code == header.model), None)
    loss = next((name for name, code in _LOSSES.items() if code == header.loss), None)
    sizes_fit = 0 <= header.minn < _MAX_NGRAM > header.maxn >= 0 and header.buckets >= 0
    if not (model and loss and sizes_fit and header.entries >= header.words):
        raise source.error(f"the fastText model's header makes no sense; {COPY_AGAIN}")
    source.check_shape(header.words, header.dim)
    shared = ("dim", "window", "epochs", "min_count", "neg", "sample")
    settings = {name: getattr(header, name) for name in shared}
    settings |= {"model": model, "loss": loss, "matrix": "input", "subwords": "none"}
    if header.buckets and header.maxn:
        settings |= {"subwords": "char", "minn": header.minn, "maxn": header.maxn}
    return settings


def _read_vocab(source: Source, entries: int, kept: int) -> Vocab:
    words, counts = [], []
    data, at = b"", 0
    for entry in range(entries):
        end = data.find(b"\0", at)
        if not 0 <= end <= len(data) - _ENTRY_TAIL.size:
            data, at = data[at:] + source.read(HEAD_BYTES), 0
            end = data.find(b"\0")
            if not 0 <= end <= len(data) - _ENTRY_TAIL.size:
                raise source.error(f"expected {entries} words, found {entry}; {COPY_AGAIN}")
        if entry < kept:
            words.append(data[at:end].decode(errors="surrogateescape"))
            counts.append(_ENTRY_TAIL.unpack_from(data, end)[0])
        at = end + _ENTRY_TAIL.size
    source.unread(data[at:])
    return Vocab(words, np.array(counts, np.int64))


def _expect_matrix(source: Source, rows: int, dim: int) -> None:
    _, *shape = _unpack(source, _MATRIX, "a matrix")
    if shape != [rows, dim]:
        raise source.error(
            f"expected a matrix of {rows} x {dim}, found {shape[0]} x {shape[1]}; {COPY_AGAIN}"
        )
