"""Turning one vector file into another."""

import logging
import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from w2vcli import formats
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import (
    StrPath,
    check_outputs,
    input_name,
    is_standard_stream,
    open_input,
    open_output,
)
from w2vcli.formats.tables import write_lines
from w2vcli.model import Floats, Model
from w2vcli.model.finishing import with_matrix
from w2vcli.model.kmeans import find_centres, nearest_centres
from w2vcli.model.search.ranking import unit
from w2vcli.model.selection import select_rows
from w2vcli.parallel import row_blocks
from w2vcli.vocab import Vocab

_log = logging.getLogger(__name__)
_FULL_FORMATS = ("w2v", "fasttext")
_EXAMPLES = 5


def export(
    source: StrPath,
    target: StrPath,
    *,
    format: str | None = None,
    limit: int | None = None,
    words: StrPath | None = None,
    normalize: bool = False,
    matrix: str | None = None,
    classes: int | None = None,
) -> None:
    """Choose the matrix, keep the first rows, keep the listed words, normalise, and write."""
    if classes and format:
        raise UsageError("--classes writes a word and its class a line, so it takes no --format")
    if words is not None and is_standard_stream(words) and is_standard_stream(source):
        raise UsageError("the vectors and --words cannot both come from stdin")
    format = None if classes else formats.format_for(target, format)
    outputs = formats.output_files(target, format) if format else [target]
    check_outputs(outputs, [source] if words is None else [source, words])
    listed = None if words is None else _read_word_list(words)

    # Centring subtracts the whole vocabulary's mean, however few rows are kept.
    model = formats.load(source, limit=None if matrix in ("centered", "trimmed") else limit)
    if matrix:
        model = _with_matrix(model, matrix, input_name(source))
    if limit and limit < len(model):
        model = select_rows(model, slice(limit))
    if words is not None and listed is not None:
        model = _with_words(model, listed, input_name(words), format not in _FULL_FORMATS)
    if normalize or classes:
        model = _normalized(model)
    if classes:
        labels = _cluster(model.vectors, classes).tolist()
        formats.check_words("npy", model.vocab)  # The same limits: a word a line.
        with open_output(target) as file:
            write_lines(file, map("{} {}".format, model.words, labels))
    else:
        formats.save(model, target, format)


def _read_word_list(path: StrPath) -> list[str]:
    with open_input(path) as file:
        text = file.read().decode("utf-8-sig", "surrogateescape")
    # Keys may hold what str.splitlines and str.strip take for white space.
    return [line for raw in re.split("[\r\n]", text) if (line := raw.strip(" \t"))]


def _with_matrix(model: Model, matrix: str, name: str) -> Model:
    if model.weights is None:
        raise W2VError(
            f"{name}: --matrix needs both trained matrices, and this file holds only vectors; "
            "train with -o FILE.w2v"
        )
    return with_matrix(model, matrix)


def _with_words(model: Model, lines: list[str], name: str, compose_unseen: bool) -> Model:
    """The listed words, in the list's order."""
    found: dict[str, int | None] = {}
    for line in lines:
        # What follows a word, such as the count that `w2v vocab` prints, is not part of it.
        word = line if line in model else re.sub(r"\t.*| +\d+$", "", line)
        row = model.find(word)
        found.setdefault(word if row is None else model.vocab.word(row), row)
    unseen = [word for word, row in found.items() if row is None]
    composed = {}
    if unseen and compose_unseen and model.has_subwords:
        plain = [word for word in unseen if " " not in word]
        composed = {w: v for w, v in zip(plain, model.compose(plain), strict=True) if v.any()}
    missing = [word for word in unseen if word not in composed]
    examples = ", ".join(map(repr, missing[:_EXAMPLES])) + ", …" * (len(missing) > _EXAMPLES)
    if len(missing) == len(found):
        cause = f"none of its words has a vector ({examples})" if missing else "it is empty"
        raise W2VError(f"{name}: {cause}; list a word a line, in UTF-8")
    if missing:
        _log.warning(f"{name}: {len(missing)} of {len(found)} words have no vector: {examples}")
    if not composed:
        return select_rows(model, np.array([row for row in found.values() if row is not None]))
    _log.info(f"{name}: {len(composed)} of {len(found)} words get their vectors from subwords")
    kept = [(word, row) for word, row in found.items() if row is not None or word in composed]
    vectors = [composed[word] if row is None else model.vectors[row] for word, row in kept]
    return Model(Vocab([word for word, _ in kept]), np.array(vectors), pipeline=model.pipeline)


def _normalized(model: Model) -> Model:
    model = replace(model, sense_table=model.senses())  # Scaling hides them.
    in_place = model.weights is None and model.vectors.flags.writeable
    vectors = model.vectors if in_place else np.empty(model.vectors.shape, np.float32)
    for block in row_blocks(*vectors.shape):
        vectors[block] = unit(model.vectors[block])
    projection = replace(model.projection, normalized=True)
    return replace(model, vectors=vectors, projection=projection)


def _cluster(vectors: Floats, classes: int) -> NDArray[np.int32]:
    if classes > len(vectors):
        raise W2VError(f"cannot make {classes} classes of {len(vectors)} words; ask for fewer")
    return nearest_centres(vectors, find_centres(vectors, classes))
