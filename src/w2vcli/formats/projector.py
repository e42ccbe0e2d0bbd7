"""TensorBoard's projector: a table of numbers alone, with its labels in a file beside it."""

import re
from pathlib import Path
from typing import BinaryIO

from w2vcli.files.tables import number
from w2vcli.formats import keyed, table, word_list
from w2vcli.formats.source import Source
from w2vcli.model import Model
from w2vcli.vocab import PackedWords

# The projector drops a line that JavaScript trims to nothing, which shifts every later label,
# and takes a first line with a tab for a header.
_UNSAFE_IN_LABEL = re.compile(r"\A[\s\ufeff]+\Z|[\t\r\n]")
# The pairs that TensorBoard, TensorFlow's tutorials and gensim write.
_LABELS_OF = {
    r"^(tensors|vectors)\.tsv$": "metadata.tsv",
    r"^vecs\.tsv$": "meta.tsv",
    r"_tensor\.tsv$": "_metadata.tsv",
}


def recognises(source: Source) -> bool:
    layout = table.layout_of(source)
    return layout is not None and layout.key is None


def read(source: Source, limit: int | None) -> Model:
    name = Path(source.path).name
    others = [re.sub(old, new, name) for old, new in _LABELS_OF.items() if re.search(old, name)]
    path = word_list.find(source, "projector", others)
    labels = _labels(word_list.read_lines(path))
    _, vectors = table.read_rows(source, limit)
    word_list.check_length(source, path, len(labels[:limit]), len(vectors))
    return keyed.assemble(source, PackedWords.of(labels[:limit]), vectors)


def write(model: Model, matrix: BinaryIO, words: BinaryIO) -> None:
    keyed.write_rows(matrix, None, model.vectors, separator="\t")
    word_list.write_lines(words, map(_escape, model.vocab.words))


def _labels(lines: list[str]) -> list[str]:
    """Of several columns, which have a header, the projector shows the first that is text."""
    if not lines or "\t" not in lines[0]:
        return list(map(_unescape, lines))
    columns = list(zip(*(line.split("\t") for line in lines[1:] if line), strict=False))
    texts = (cells for cells in columns if any(number(cell) is None for cell in cells))
    return list(next(texts, columns[0] if columns else ()))


def _escape(word: str) -> str:
    def spell(match: re.Match[str]) -> str:
        return "".join(f"\\u{ord(character):04x}" for character in match[0])

    return _UNSAFE_IN_LABEL.sub(spell, word) or '""'


def _unescape(label: str) -> str:
    if label == '""':
        return ""
    word = re.sub(r"\\u([0-9a-f]{4})", lambda match: chr(int(match[1], 16)), label)
    return word if word != label and _escape(word) == label else label
