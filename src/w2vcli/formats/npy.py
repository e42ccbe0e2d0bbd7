"""A NumPy matrix, with its words in a file beside it."""

import io
from tokenize import TokenError
from typing import BinaryIO

import numpy as np

from w2vcli.formats import keyed, word_list
from w2vcli.formats.arrays import first_non_finite_row, write_array
from w2vcli.formats.source import COPY_AGAIN, Source
from w2vcli.model import Model
from w2vcli.parallel import row_blocks
from w2vcli.vocab import PackedWords, Vocab


def read(source: Source, limit: int | None) -> Model:
    path, head = word_list.find(source, "npy"), io.BytesIO(source.head)
    try:
        np.lib.format.read_magic(head)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(head)
    except (ValueError, SyntaxError, TokenError) as error:
        raise source.error(f"{error}; {COPY_AGAIN}") from error
    if len(shape) != 2 or dtype != np.float32 or by_column:
        raise source.error(
            f"expected rows of float32, found {dtype} {shape}; "
            "save np.ascontiguousarray(matrix, np.float32)"
        )
    source.check_shape(*shape)
    words = word_list.read_lines(path)
    word_list.check_length(source, path, len(words), shape[0])
    source.skip(head.tell())
    vectors = source.allocate(len(words[:limit]), shape[1])
    if source.readinto(vectors.reshape(-1).view(np.uint8).data) < vectors.nbytes:
        raise source.error(COPY_AGAIN)
    if (row := first_non_finite_row(vectors)) is not None:
        raise source.error(f"row {row + 1} is not finite; correct or remove it")
    return keyed.assemble(source, PackedWords.of(words[:limit]), vectors)


def check_words(vocab: Vocab) -> None:
    keyed.check_keys(vocab, "npy", b"\n", b"\r")


def write(model: Model, matrix: BinaryIO, words: BinaryIO) -> None:
    header = {"descr": "<f4", "fortran_order": False, "shape": model.vectors.shape}
    np.lib.format.write_array_header_1_0(matrix, header)
    write_array(matrix, model.vectors.astype(np.float32, copy=False))
    for rows in row_blocks(len(model), 1):
        word_list.write_lines(words, model.vocab.select(rows).words)
