"""The `.w2v` format: all of a model, in one safetensors file that is opened by memory map."""

import json
import re
from dataclasses import asdict
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.formats import safetensors
from w2vcli.formats.arrays import first_non_finite_row, same_bits
from w2vcli.formats.source import COPY_AGAIN, Source
from w2vcli.model import Floats, Model, Weights
from w2vcli.model.selection import select_rows
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.vocab import PackedWords, Vocab

VERSION = 1
MAGIC = re.compile(rb'.{4}\0{4}\{\s*"', re.DOTALL)

_EXTRA = "extra."
# What JSON of the wrong shape can raise.
_BAD_INDEX = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


def write(model: Model, file: BinaryIO) -> None:
    text, offsets = model.vocab.packed
    metadata = {"format": "w2v", "version": str(VERSION), "settings": _to_json(model.settings)}
    tensors: dict[str, NDArray[Any]] = {
        "words": np.frombuffer(text, np.uint8),
        "word_offsets": offsets,
        "vectors": model.vectors.astype(np.float32, copy=False),
    }
    if model.vocab.counts is not None:
        tensors["counts"] = np.asarray(model.vocab.counts, np.int64)
    if weights := model.weights:
        matrices = {"output": weights.output}
        if not same_bits(weights.input, model.vectors):
            matrices["input"] = weights.input
        if weights.ngrams:
            matrices["ngrams"] = weights.ngrams.rows
            metadata["ngrams"] = _to_json(asdict(weights.ngrams.scheme))
        for name, matrix in matrices.items():
            if first_non_finite_row(matrix) is not None:
                raise W2VError(f"the {name} matrix is not finite; nothing was written")
            tensors[name] = matrix.astype(np.float32, copy=False)
        tensors |= {_EXTRA + name: np.asarray(array) for name, array in weights.extra.items()}
    safetensors.write(file, metadata, tensors)


def read(source: Source, limit: int | None) -> Model:
    try:
        metadata, tensors = safetensors.read(source.whole())
        if metadata.get("format") != "w2v":
            raise source.error("this safetensors file is not a w2v model")
        if (version := int(metadata["version"])) > VERSION:
            raise source.error(
                f"the file has format version {version}, and this w2v reads up to {VERSION}; "
                "upgrade w2v"
            )
        model = _assemble(metadata, tensors)
    except _BAD_INDEX as error:
        cause = error if isinstance(error, ValueError) else f"bad or missing entry ({error})"
        raise source.error(f"{cause}; {COPY_AGAIN}") from error
    source.check_shape(*model.vectors.shape)
    return select_rows(model, slice(limit)) if limit and limit < len(model.vocab) else model


def _to_json(values: dict[str, Any]) -> str:
    return json.dumps(values, sort_keys=True, separators=(",", ":"), default=np.generic.item)


def _assemble(metadata: dict[str, str], tensors: dict[str, NDArray[Any]]) -> Model:
    """Native code will trust these shapes and offsets, so each is checked."""
    rows, dim = tensors["vectors"].shape

    def tensor(name: str, dtype: type, *shape: int) -> NDArray[Any]:
        found = tensors[name]
        if found.dtype != dtype or found.shape != shape:
            wanted = f"{np.dtype(dtype)} {shape}"
            raise ValueError(f"expected {name} as {wanted}, found {found.dtype} {found.shape}")
        return found

    def matrix(name: str, rows: int) -> Floats:
        return tensor(name, np.float32, rows, dim)

    offsets = tensor("word_offsets", np.int64, rows + 1)
    if offsets[0] or (offsets[1:] < offsets[:-1]).any():
        raise ValueError("the word offsets are out of order")
    words = PackedWords(tensor("words", np.uint8, int(offsets[-1])).tobytes(), offsets)
    vocab = Vocab(words, tensor("counts", np.int64, rows) if "counts" in tensors else None)
    vectors = matrix("vectors", rows)
    settings = dict(json.loads(metadata["settings"]))
    if "output" not in tensors:
        return Model(vocab, vectors, None, settings)

    ngrams = None
    if "ngrams" in tensors:
        scheme = NgramScheme(**json.loads(metadata["ngrams"]))
        sizes = (scheme.minn, scheme.maxn, scheme.buckets)
        if scheme.kind not in ("char", "jamo") or not all(
            isinstance(size, int) and 0 <= size < 2**31 - 1 for size in sizes
        ):
            raise ValueError(f"unknown n-gram scheme {metadata['ngrams']}")
        ngrams = NgramTable(scheme, matrix("ngrams", scheme.buckets))
    if _EXTRA + "center" in tensors:
        tensor(_EXTRA + "center", np.float32, dim)
    if (name := _EXTRA + "directions") in tensors:
        tensor(name, np.float32, len(tensors[name]), dim)
    weights = Weights(
        input=matrix("input", rows) if "input" in tensors else vectors,
        output=matrix("output", rows if len(tensors["output"]) else 0),
        ngrams=ngrams,
        extra={k.removeprefix(_EXTRA): v for k, v in tensors.items() if k.startswith(_EXTRA)},
    )
    return Model(vocab, vectors, weights, settings)
