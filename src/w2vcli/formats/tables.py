"""Formats for other programs, which keep the matrix and the words in a file each."""

import re
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from w2vcli.formats.arrays import write_array
from w2vcli.formats.keyed import write_rows
from w2vcli.model import Model

# The projector drops a line that JavaScript trims to nothing, which shifts every later label,
# and takes a first line with a tab for a header.
_UNSAFE_IN_LABEL = re.compile(r"\A[\s\ufeff]+\Z|[\t\r\n]")


def write_npy(model: Model, matrix: BinaryIO, words: BinaryIO) -> None:
    header = {"descr": "<f4", "fortran_order": False, "shape": model.vectors.shape}
    np.lib.format.write_array_header_1_0(matrix, header)
    write_array(matrix, model.vectors.astype(np.float32, copy=False))
    write_lines(words, model.vocab.words)


def write_projector(model: Model, matrix: BinaryIO, words: BinaryIO) -> None:
    def escape(match: re.Match[str]) -> str:
        return "".join(f"\\u{ord(character):04x}" for character in match[0])

    write_rows(matrix, None, model.vectors, separator="\t")
    write_lines(words, (_UNSAFE_IN_LABEL.sub(escape, word) or '""' for word in model.vocab.words))


def write_lines(file: BinaryIO, lines: Iterable[str]) -> None:
    file.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))
