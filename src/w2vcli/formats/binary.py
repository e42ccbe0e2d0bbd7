"""word2vec's binary format."""

import mmap
import re
from typing import BinaryIO

import numpy as np

from w2vcli.formats import keyed
from w2vcli.formats.source import COPY_AGAIN, HEAD_BYTES, MAX_KEY_BYTES, Source
from w2vcli.model import Floats, Model
from w2vcli.native.vector_files import scan_binary
from w2vcli.parallel import row_blocks, run_all
from w2vcli.vocab import PackedWords, Vocab

# Small enough to stay in the cache between the read and the copy into the matrix.
_BUFFER_BYTES = 1 << 19
_REST_OF_KEY = re.compile(rb"[^\0- ]{1,40} ")


def recognises(source: Source) -> bool:
    return keyed.read_header(source.head) is not None


def read(source: Source, limit: int | None) -> Model:
    header = keyed.read_header(source.head)
    assert header
    expected, dim, header_size = header
    source.check_shape(expected, dim)
    source.skip(header_size)
    wanted = min(expected, limit or expected)
    possible = wanted if source.size is None else source.size // (4 * dim + 1) + 1
    vectors = source.allocate(min(wanted, possible), dim)
    if source.size is not None:
        _claim_pages(vectors)

    buffer = memoryview(bytearray(_BUFFER_BYTES + 4 * dim))
    key_bytes = np.empty(len(buffer), np.uint8)
    offsets = np.empty(len(buffer) // (4 * dim) + 1, np.int64)
    keys: list[PackedWords] = []
    done = held = 0
    while done < wanted:
        held += source.readinto(buffer[held:])
        rows, used = scan_binary(buffer[:held], vectors[done:], key_bytes, offsets)
        if not used:
            raise source.error(_fault(bytes(buffer[:held]), done, expected, dim))
        keys.append(PackedWords(key_bytes[: offsets[rows]].tobytes(), offsets[: rows + 1].copy()))
        done, held = done + rows, held - used
        buffer[:held] = buffer[used : used + held]

    if wanted == expected and (bytes(buffer[:held]) + source.read(HEAD_BYTES)).strip():
        raise source.error(
            f"row {expected + 1}: expected {expected} rows of {dim} values, found more data "
            "after them; correct the header"
        )
    return keyed.assemble(source, PackedWords.join(keys), vectors)


def check_words(vocab: Vocab) -> None:
    keyed.check_keys(vocab, "binary", b" ", b"\n")


def write(model: Model, file: BinaryIO) -> None:
    keyed.write_header(model, file)
    keyed.write_rows(file, model.vocab, model.vectors, binary=True)


def _claim_pages(matrix: Floats) -> None:
    """Getting fresh memory can take longer than filling it, and only that part can use threads."""
    values = matrix.reshape(-1)[:: mmap.PAGESIZE // matrix.itemsize]
    run_all(lambda pages: np.copyto(values[pages], 0), row_blocks(len(values), 1, 4096))


def _fault(rest: bytes, done: int, expected: int, dim: int) -> str:
    """Why no row can be read from the start of `rest`."""
    if not rest:
        return keyed.too_few_rows(expected, done)
    key, _, values = rest.partition(b" ")
    place = f"row {done + 1} of {expected}"
    if b"\n" in key or len(key) > MAX_KEY_BYTES:
        return (
            f"{place}: expected a key, found {keyed.quote(key)}; either the rows do not have "
            f"{dim} values, or an earlier key holds a space"
        )
    place += f" ({keyed.quote(key)})"
    if len(values) < 4 * dim:
        return f"{place}: expected {dim} values, found {len(values) // 4}; {COPY_AGAIN}"
    vector = np.frombuffer(values, np.float32, dim)
    if np.isfinite(vector).all() or _REST_OF_KEY.match(values):
        return (
            f"{place}: expected {dim} values, found {keyed.quote(values)}; either the file is "
            "damaged, or this key holds a space, which only the text format allows"
        )
    return (
        f"{place}: expected finite numbers, found {vector[~np.isfinite(vector)][0]}; "
        "the file is damaged, or its training diverged"
    )
