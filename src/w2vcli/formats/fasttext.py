"""fastText's `.bin` models, versions 11 and 12."""

import struct
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from w2vcli.errors import UsageError, W2VError
from w2vcli.formats import integrity, keyed
from w2vcli.formats.arrays import first_non_finite_row, write_array
from w2vcli.formats.source import COPY_AGAIN, HEAD_BYTES, Source
from w2vcli.model import Floats, Model, Objective, Weights
from w2vcli.model.projection import Projection
from w2vcli.model.provenance import Provenance
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.model.weights import noise_by_count
from w2vcli.parallel import map_in_order, row_blocks
from w2vcli.vocab import Vocab

_MAGIC = struct.pack("<i", 793712314)
_VERSIONS = (11, 12)
_MODELS = {"cbow": 1, "skipgram": 2}
_SUPERVISED = 3
_LOSSES = {"hierarchical": 1, "negative": 2, "softmax": 3, "one-vs-all": 4}
_HEADER = struct.Struct("<4s13id3i2q")
_ENTRY_TAIL = struct.Struct("<xqb")  # After a word: a NUL, its count, and 0 for "not a label".
_MATRIX = struct.Struct("<?2q")  # Quantised or not, rows, columns.
_MAX_NGRAM = 1000
# No reader uses the field `lr_update_rate`, so it holds our marks of what the rows are.
_FASTTEXT, _ADJUSTED, _UNKNOWN_NOISE = 100, -1, -2
_NOISE_POWERS = {_FASTTEXT: 0.5, -50: 0.5, -75: 0.75}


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
    source.version, settings = header.version, _settings(source, header)
    kept = min(header.words, limit or header.words)
    vocab = _read_vocab(source, header.entries)
    mark, vocab = _mark_of(header, vocab), vocab.select(slice(kept))
    assert vocab.counts is not None
    is_adjusted = mark == _ADJUSTED
    objective = Objective(settings["model"], settings["loss"].replace("one-vs-all", "softmax"))
    matrices = _Matrices(source, header.dim)

    matrices.expect(header.words + header.buckets)
    has_ngrams = settings["subwords"] == "char"
    # Queries need only the n-grams and the finished vectors, so the rest stays in the file.
    own_rows = matrices.map("input", header.words, kept) if has_ngrams else None
    vectors = matrices.read("input", header.words, kept)
    if own_rows is None:
        own_rows = vectors.copy() if has_ngrams and not is_adjusted else vectors
    rows = matrices.read("n-gram", header.buckets, header.buckets * has_ngrams)
    matrices.expect(header.words)
    is_useless = is_adjusted or (objective.has_tree and kept < header.words)
    wanted = 0 if is_useless else kept
    if (output := matrices.map("output", header.words, wanted)) is None:
        output = matrices.read("output", header.words, wanted)

    ngrams = weights = None
    if has_ngrams:
        ngrams = NgramTable(NgramScheme("char", header.minn, header.maxn, header.buckets), rows)
        ngrams.compose(vocab.words, vectors, out=vectors)
    if not is_adjusted:
        noise = None
        if objective.loss == "negative" and mark in _NOISE_POWERS:
            settings["noise_power"] = _NOISE_POWERS[mark]
            noise = noise_by_count(vocab.counts, _NOISE_POWERS[mark])
            objective = replace(objective, redrawn_negatives=max(header.neg, 0) * (mark > 0))
        weights = Weights(own_rows, output, ngrams, objective=objective, noise=noise)
    provenance = Provenance(settings, version=None)
    return Model(vocab, vectors, weights, ngrams=ngrams, provenance=provenance)


def _mark_of(header: _Header, vocab: Vocab) -> int:
    """fastText, gensim and w2v 0.1 all write a positive number, and only fastText adds `</s>`."""
    if header.lr_update_rate < 0:
        return header.lr_update_rate
    if "</s>" in vocab.words:
        return _FASTTEXT
    assert vocab.counts is not None
    # The others' totals take in the words that were too rare to keep.
    return _ADJUSTED if header.tokens == vocab.counts.sum() else _UNKNOWN_NOISE


class _Matrices:
    """Takes the first `wanted` of the next `total` rows from the file."""

    def __init__(self, source: Source, dim: int) -> None:
        self._source, self._dim = source, dim
        self._data = None if source.size is None else source.whole()
        self._mapped: dict[str, Floats] = {}

    def expect(self, rows: int) -> None:
        _, *shape = _unpack(self._source, _MATRIX, "a matrix")
        if shape != [rows, self._dim]:
            found = f"{shape[0]} x {shape[1]}"
            raise self._source.error(
                f"expected a matrix of {rows} x {self._dim}, found {found}; {COPY_AGAIN}"
            )

    def read(self, what: str, total: int, wanted: int) -> Floats:
        source, rows = self._source, self._source.allocate(wanted, self._dim)
        found = source.readinto(rows.reshape(-1).view(np.uint8).data) // (4 * self._dim)
        if found < wanted:
            raise source.error(f"expected {total} {what} rows, found {found}; {COPY_AGAIN}")
        if (row := first_non_finite_row(rows)) is not None:
            raise source.error(f"{what} row {row + 1} is not finite; the training diverged")
        source.skip((total - wanted) * 4 * self._dim)
        return rows

    def map(self, what: str, total: int, wanted: int) -> Floats | None:
        """A view that takes no memory, if the file allows it. The rows can still be `read`."""
        source, data = self._source, self._data
        if data is None or len(data) - source.tell() < 4 * self._dim * total:
            return None
        rows = data[source.tell() :][: 4 * self._dim * wanted].view(np.float32)
        self._mapped[what] = rows.reshape(wanted, self._dim)
        integrity.protect(data, integrity.by_finiteness(source.name, data, self._mapped))
        return self._mapped[what]


def check_settings(settings: Mapping[str, Any]) -> None:
    subwords = settings.get("subwords") or "none"
    if settings.get("model") in (None, "glove", "svd"):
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


def check_words(vocab: Vocab) -> None:
    keyed.check_keys(vocab, "fasttext", b"\0")


def write(model: Model, file: BinaryIO) -> None:
    vocab, weights, settings = model.vocab, model.weights, model.settings
    ngrams = model.ngrams or (weights.ngrams if weights else None)
    if vocab.counts is None or not (weights or settings):
        raise _cannot_hold("it needs counts and both matrices, and these are plain vectors")
    objective = weights.objective if weights else Objective.of(settings.get("model", "glove"))
    check_settings(
        {
            "model": objective.model,
            "senses": 1 + (model.plain_words < len(model)),
            "subwords": ngrams.scheme.kind if ngrams else "none",
            "matrix": model.projection.matrix,
        }
    )
    if ngrams and len(ngrams.rows) < ngrams.scheme.buckets:
        raise _cannot_hold("it needs a row for each bucket, and this model was pruned")
    words, dim = model.vectors.shape
    scheme = ngrams.scheme if ngrams else NgramScheme("char", 0, 0, 0)
    counts = np.maximum(vocab.counts, 1)  # gensim divides by them.
    mark = _mark(model)

    def setting(name: str) -> int:
        return min(int(settings.get(name) or 0), 2**31 - 1)

    header = _Header(
        _MAGIC, _VERSIONS[-1], dim, setting("window"), setting("epochs"), setting("min_count"),
        setting("neg"), word_ngrams=1, loss=_LOSSES[objective.loss or "negative"],
        model=_MODELS.get(objective.model, _MODELS["cbow"]), buckets=scheme.buckets,
        minn=scheme.minn, maxn=scheme.maxn, lr_update_rate=mark,
        # 0 and 1 both keep every token, but gensim takes 1 for a count.
        sample=(settings.get("sample") or 0) % 1, entries=words, words=words, labels=0,
        tokens=int(counts.sum()), pruned=-1,
    )  # fmt: skip
    file.write(_HEADER.pack(*header))
    for word, count in zip(vocab.words, counts.tolist(), strict=True):
        file.write(word.encode(errors="surrogateescape") + _ENTRY_TAIL.pack(count, 0))
    file.write(_MATRIX.pack(False, words + scheme.buckets, dim))
    if ngrams is None:
        write_array(file, model.vectors)
    elif weights and mark != _ADJUSTED:
        write_array(file, weights.with_ngrams_for_all(vocab).input)
        write_array(file, ngrams.rows)
    else:
        _write_rows_that_average_to_vectors(model, ngrams, file)
    file.write(_MATRIX.pack(False, words, dim))
    has_output = weights and weights.output.shape == (words, dim)
    zeros = np.broadcast_to(np.float32(0), (words, dim))
    write_array(file, weights.output if weights and has_output else zeros)


def _mark(model: Model) -> int:
    """Whether the file's rows are the trained ones, and if so, against what noise."""
    weights, counts = model.weights, model.vocab.counts
    assert counts is not None
    if (
        weights is None
        or not _keeps_input(model.projection)
        or weights.objective.model not in _MODELS
        or weights.objective.combine != "mean"
        # The tree is rebuilt from the counts that are written.
        or (weights.objective.has_tree and not (len(weights.output) and counts.all()))
    ):
        return _ADJUSTED
    if weights.noise is not None and weights.noise.any():
        noise = weights.noise / weights.noise.sum(dtype=np.float64)
        for mark, power in _NOISE_POWERS.items():
            is_alike = (mark == _FASTTEXT) == bool(weights.objective.redrawn_negatives)
            if is_alike and np.allclose(noise, noise_by_count(counts, power), rtol=1e-4, atol=0):
                return mark
    return _UNKNOWN_NOISE


def _keeps_input(projection: Projection) -> bool:
    is_affine = projection.linear is not None or projection.offset is not None
    return projection.matrix == "input" and not (is_affine or projection.normalized)


def _write_rows_that_average_to_vectors(model: Model, ngrams: NgramTable, file: BinaryIO) -> None:
    """fastText knows no `--matrix`, so each word's own row makes up the difference."""

    def own_rows(block: slice) -> Floats:
        sums = np.zeros((block.stop - block.start, ngrams.rows.shape[1]), np.float32)
        counts = ngrams.add_ngrams(model.vocab.words[block], sums)
        sums /= np.maximum(counts, 1)
        placed = np.multiply(counts, model.projection.apply(sums))
        rows: Floats = (counts + 1) * model.vectors[block] - placed
        return rows

    for rows in map_in_order(own_rows, row_blocks(*model.vectors.shape)):
        write_array(file, rows)
    for block in row_blocks(*ngrams.rows.shape):
        write_array(file, model.projection.apply(np.asarray(ngrams.rows[block])))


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
        settings["buckets"] = header.buckets
    return settings


def _read_vocab(source: Source, entries: int) -> Vocab:
    words, counts = [], []
    data, at = b"", 0
    for entry in range(entries):
        end = data.find(b"\0", at)
        if not 0 <= end <= len(data) - _ENTRY_TAIL.size:
            data, at = data[at:] + source.read(HEAD_BYTES), 0
            end = data.find(b"\0")
            if not 0 <= end <= len(data) - _ENTRY_TAIL.size:
                raise source.error(f"expected {entries} words, found {entry}; {COPY_AGAIN}")
        words.append(data[at:end].decode(errors="surrogateescape"))
        counts.append(_ENTRY_TAIL.unpack_from(data, end)[0])
        at = end + _ENTRY_TAIL.size
    source.unread(data[at:])
    return Vocab(words, np.array(counts, np.int64))
