"""The `.w2v` format: all of a model, in one safetensors file that is opened by memory map."""

from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.formats import integrity, safetensors, version_1
from w2vcli.formats.arrays import first_non_finite_row, same_bits, write_array
from w2vcli.formats.source import COPY_AGAIN, Source
from w2vcli.model import Model, Objective, Weights
from w2vcli.model.mapped import BLOCK_BYTES, checked
from w2vcli.model.projection import Projection
from w2vcli.model.provenance import Provenance
from w2vcli.model.quantized import QuantizedMatrix
from w2vcli.model.selection import select_rows
from w2vcli.model.senses import SenseTable
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.text.pipeline import Pipeline
from w2vcli.vocab import PackedWords, Vocab

VERSION = 2


# The other arrays are copied: they are small, and native code trusts the offsets among them.
_MAPPED = ("vectors", "input", "output", "ngrams")
# What JSON of the wrong shape can raise.
_BAD_INDEX = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class _Records:
    """All of a model that is not an array. Each field is an entry of the metadata, as JSON."""

    matrix: str
    normalized: bool
    pipeline: Pipeline
    ngrams: NgramScheme | None = None
    objective: Objective | None = None
    provenance: Provenance | None = None
    checkpoint: dict[str, Any] | None = None
    bits: dict[Literal["vectors", "ngrams"], int] | None = None
    """Of each matrix that is quantised."""


def write(model: Model, file: BinaryIO) -> None:
    header, (*arrays, checksums) = _lay_out(model)
    writer = integrity.ChecksummingWriter(file)
    writer.write(header)
    for array in arrays:
        write_array(writer, array)
    writer.finish(len(checksums))


def file_size(model: Model) -> int:
    header, arrays = _lay_out(model)
    return len(header) + sum(array.nbytes for array in arrays)


def _lay_out(model: Model) -> tuple[bytes, list[NDArray[Any]]]:
    """The header and the arrays, of which the last is the place for the checksums."""
    weights, projection = model.weights, model.projection
    tensors, bits = _tensors(model)
    ngrams = model.ngrams or (weights.ngrams if weights else None)
    records = _Records(
        projection.matrix,
        projection.normalized,
        model.pipeline,
        ngrams.scheme if ngrams else None,
        weights.objective if weights else None,
        model.provenance,
        model.checkpoint,
        bits or None,
    )
    metadata = {"format": "w2v", "version": str(VERSION)} | {
        name: msgspec.json.encode(record, order="sorted", enc_hook=np.generic.item).decode()
        for name, record in (vars(records) | {"settings": model.settings}).items()
        if record is not None
    }
    header, arrays = safetensors.lay_out(metadata, tensors)
    # One more entry lengthens the header by far less than this margin.
    blocks = (len(header) + 1024 + sum(array.nbytes for array in arrays)) // BLOCK_BYTES + 1
    tensors["checksums"] = np.empty((blocks, integrity.CHECKSUM_BYTES), np.uint8)
    return safetensors.lay_out(metadata, tensors)


def read(source: Source, limit: int | None) -> Model:
    try:
        data = source.whole()
        metadata, tensors = safetensors.read(data)
        if metadata.get("format") != "w2v":
            raise source.error("this safetensors file is not a w2v model")
        if (version := int(metadata["version"])) > VERSION:
            raise source.error(
                f"the file has format version {version}, and this w2v reads up to {VERSION}; "
                "upgrade w2v"
            )
        source.version = version
        tensors = _protected(source, data, tensors)
        entries = {k: msgspec.json.decode(v) for k, v in metadata.items() if k != "format"}
        if version == 1:
            entries, tensors = version_1.upgrade(entries, tensors)
        model = _assemble(msgspec.convert(entries, _Records), tensors)
    except _BAD_INDEX as error:
        cause = error if isinstance(error, ValueError) else f"bad or missing entry ({error})"
        raise source.error(f"{cause}; {COPY_AGAIN}") from error
    source.check_shape(*tensors["vectors"].shape)
    if limit and limit < len(model):
        model = select_rows(model, slice(limit))
    checked(model.vectors)  # Every use needs them, so damage shows now.
    return model


def _protected(
    source: Source, data: NDArray[np.uint8], tensors: dict[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    """Check the header and the small arrays now, and have each matrix checked when it is read."""
    if (checksums := tensors.pop("checksums", None)) is not None:
        integrity.protect(data, integrity.by_checksums(source.name, checksums.tobytes()))
    else:
        integrity.protect(data, integrity.by_finiteness(source.name, data, tensors))
    checked(data[: safetensors.header_size(data)])
    return {
        name: tensor if name in _MAPPED and tensor.flags.aligned else checked(tensor).copy()
        for name, tensor in tensors.items()
    }


def _tensors(model: Model) -> tuple[dict[str, NDArray[Any]], dict[Any, int]]:
    """The arrays by name, and the bits of each matrix that is quantised."""
    floats = {
        "vectors": model.vectors,
        "ngrams": model.ngrams.rows if model.ngrams else None,
        "projection.linear": model.projection.linear,
        "projection.offset": model.projection.offset,
    }
    if weights := model.weights:
        floats |= weights.arrays() | {"noise": weights.noise}
        if same_bits(weights.input, model.vectors):
            del floats["input"]
    text, offsets = model.vocab.packed
    senses = model.senses()
    tensors: dict[str, NDArray[Any]] = {
        "words": np.frombuffer(text, np.uint8),
        "word_offsets": offsets,
        "senses.words": senses.words,
        "senses.shares": senses.shares,
    }
    if weights and weights.whole_words:
        tensors["whole_words"] = np.array([weights.whole_words], np.int64)
    if model.vocab.counts is not None:
        tensors["counts"] = np.asarray(model.vocab.counts, np.int64)
    if model.ngrams and model.ngrams.kept is not None:
        tensors["ngrams.kept"] = np.packbits(model.ngrams.row_of_bucket >= 0)
    bits: dict[Any, int] = {}
    for name, matrix in list(floats.items()):
        if isinstance(matrix, QuantizedMatrix):
            bits[name], tensors[f"{name}.codes"] = matrix.bits, matrix.codes
            floats |= {name: None, f"{name}.scales": matrix.scales, f"{name}.levels": matrix.levels}
    if bits:  # Beside so few bytes a row, wide integers would be a fifth of the file.
        for name in tensors.keys() & {"word_offsets", "counts"}:
            tensors[name] = tensors[name].astype(np.min_scalar_type(tensors[name].max()))
    for name, array in floats.items():
        if array is not None:
            if first_non_finite_row(array) is not None:
                raise W2VError(f"the {name} matrix is not finite; nothing was written")
            tensors[name] = array.astype(np.float32, copy=False)
    return tensors, bits


def _assemble(records: _Records, tensors: dict[str, NDArray[Any]]) -> Model:
    """Native code will trust these shapes and offsets, so each is checked."""
    for name, bits in (records.bits or {}).items():
        codes, scales, levels = (tensors[f"{name}.{x}"] for x in ("codes", "scales", "levels"))
        tensors[name] = QuantizedMatrix(codes, scales, levels, bits).as_floats()
    rows, dim = tensors["vectors"].shape
    # The vectors may have been given fewer dimensions than were trained.
    _, width = tensors.get("output", tensors.get("ngrams", tensors["vectors"])).shape

    def tensor(name: str, *shape: int, dtype: type = np.float32) -> NDArray[Any]:
        found = tensors[name]
        if dtype is np.int64 and found.dtype.kind in "iu":  # Small files use narrower ones.
            found = found.astype(np.int64, copy=False)
        if found.dtype != dtype or found.shape != shape:
            wanted = f"{np.dtype(dtype)} {shape}"
            raise ValueError(f"expected {name} as {wanted}, found {found.dtype} {found.shape}")
        return found

    def optional(name: str, *shape: int, dtype: type = np.float32) -> NDArray[Any] | None:
        return tensor(name, *shape, dtype=dtype) if name in tensors else None

    offsets = tensor("word_offsets", rows + 1, dtype=np.int64)
    if offsets[0] or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("the word offsets are out of order")
    words = PackedWords(tensor("words", int(offsets[-1]), dtype=np.uint8).tobytes(), offsets)
    vectors = tensor("vectors", rows, dim)

    ngrams = weights = senses = None
    if scheme := records.ngrams:
        if not all(0 <= size < 2**31 - 1 for size in (scheme.minn, scheme.maxn, scheme.buckets)):
            raise ValueError(f"unknown n-gram scheme {scheme}")
        flags = optional("ngrams.kept", -(-scheme.buckets // 8), dtype=np.uint8)
        kept = None if flags is None else np.flatnonzero(np.unpackbits(flags, count=scheme.buckets))
        buckets = scheme.buckets if kept is None else len(kept)
        ngrams = NgramTable(scheme, tensor("ngrams", buckets, width), kept)
    if objective := records.objective:
        lost_tree = objective.has_tree and not len(tensors["output"])
        counted = optional("whole_words", 1, dtype=np.int64)
        if not 0 <= (whole_words := 0 if counted is None else int(counted[0])) <= rows:
            raise ValueError("there are more whole words than words")
        weights = Weights(
            tensor("input" if "input" in tensors else "vectors", rows, width),
            tensor("output", 0 if lost_tree else rows, width),
            ngrams,
            objective=objective,
            whole_words=whole_words,
            noise=optional("noise", rows),
            biases=optional("biases", rows, 2),
            positions=optional("positions", len(tensors.get("positions", ())), width),
            squared_gradients=optional("squared_gradients", rows, 2, 2),
        )
    if (owners := tensors.get("senses.words")) is not None:
        owners = tensor("senses.words", len(owners), dtype=np.int64)
        if len(owners) and not 0 <= owners.min() <= owners.max() < rows - len(owners):
            raise ValueError("a sense belongs to no word")
        senses = SenseTable(owners, tensor("senses.shares", len(owners)))

    is_square = width == dim or ngrams is None
    is_diagonal = is_square and np.ndim(tensors.get("projection.linear", 0)) == 1
    shape = (dim,) if is_diagonal else (width, dim)
    linear = (optional if is_square else tensor)("projection.linear", *shape)
    offset = optional("projection.offset", dim)
    return Model(
        Vocab(words, optional("counts", rows, dtype=np.int64)),
        vectors,
        weights,
        ngrams=None if records.matrix == "output" else ngrams,
        projection=Projection(records.matrix, linear, offset, records.normalized),
        sense_table=senses,
        pipeline=records.pipeline,
        provenance=records.provenance,
        checkpoint=records.checkpoint,
    )
