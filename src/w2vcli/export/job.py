"""Reading one vector file, applying the options in turn, and writing another."""

from w2vcli import formats
from w2vcli.errors import UsageError, W2VError
from w2vcli.export import word_lists
from w2vcli.export.reshaping import normalized, principal_axes
from w2vcli.export.shrinking import shrink
from w2vcli.files import (
    StrPath,
    check_one_stdin,
    input_name,
    open_output,
    reserve_outputs,
)
from w2vcli.formats.registry import FORMATS
from w2vcli.formats.word_list import write_lines
from w2vcli.model import Model
from w2vcli.model.finishing import with_matrix
from w2vcli.model.kmeans import find_centres, nearest_centres
from w2vcli.model.selection import select_rows
from w2vcli.model.transforms import transformed
from w2vcli.resources import parse_size


def export(
    source: StrPath,
    target: StrPath,
    *,
    format: str | None = None,
    matrix: str | None = None,
    limit: int | None = None,
    words: StrPath | None = None,
    dim: int | None = None,
    normalize: bool = False,
    max_size: int | str | None = None,
    classes: int | None = None,
) -> None:
    """`w2v export`. The options apply in this order; `max_size` is in bytes, or like `"10M"`."""
    for name, number in (("limit", limit), ("dim", dim), ("classes", classes)):
        if number is not None and number < 1:
            raise UsageError(f"--{name} must be 1 or more, not {number}")
    if classes and format:
        raise UsageError("--classes writes a word and its class a line, so it takes no --format")
    check_one_stdin([source, words])
    format = None if classes else formats.format_for(target, format)
    if max_size is not None and format != "w2v":
        raise UsageError("--max-size makes a .w2v file; for other formats, use --limit and --dim")
    max_size = parse_size(max_size) if isinstance(max_size, str) else max_size

    outputs = formats.output_files(target, format) if format else [target]
    with reserve_outputs(outputs, [source] if words is None else [source, words]):
        listed = None if words is None else word_lists.read(words)
        model = _load(source, matrix, limit)
        # Fitted before the words are chosen, so that exports of different lists share a space.
        axes = None if dim is None or dim == model.dim else principal_axes(model, dim)
        if listed and format == "npy":
            model = word_lists.row_for_each(model, listed)
        elif listed:
            keeps_ngrams = format is not None and FORMATS[format].holds_weights
            model = word_lists.select(model, listed, compose=not keeps_ngrams)
        normalize = normalize or bool(classes) or (axes is not None and model.projection.normalized)
        if axes is not None:
            model = transformed(model, axes)
        if normalize:
            model = normalized(model)
        if max_size is not None:
            model = shrink(model, max_size)
        if classes:
            _write_classes(model, classes, target)
        else:
            formats.save(model, target, format)


def _load(source: StrPath, matrix: str | None, limit: int | None) -> Model:
    if not matrix:
        return formats.load(source, limit=limit)
    # Centring subtracts the whole vocabulary's mean, however few rows are kept.
    model = formats.load(source)
    if model.weights is None:
        raise W2VError(
            f"{input_name(source)}: --matrix needs both trained matrices, and this file holds only "
            "vectors; train with -o FILE.w2v"
        )
    model = with_matrix(model, matrix)
    return select_rows(model, slice(limit)) if limit else model


def _write_classes(model: Model, classes: int, target: StrPath) -> None:
    if classes > len(model):
        raise W2VError(f"cannot make {classes} classes of {len(model)} words; ask for fewer")
    formats.check_words("npy", model.vocab)  # The same limits: a word a line.
    labels = nearest_centres(model.vectors, find_centres(model.vectors, classes))
    with open_output(target) as file:
        write_lines(file, map("{} {}".format, model.words, labels.tolist()))
