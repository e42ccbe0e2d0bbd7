"""Writing rows that come in batches, whose number is unknown until the last, in bounded memory."""

import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self, cast

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.files import StrPath, is_stream, open_output
from w2vcli.files.writing import naming_failures
from w2vcli.formats import output_files, save, word_list
from w2vcli.formats.keyed import tsv_lines
from w2vcli.formats.registry import FORMATS
from w2vcli.model import Floats, Model
from w2vcli.model.provenance import Provenance
from w2vcli.parallel import map_in_order
from w2vcli.vocab import PackedWords, Vocab


class Batch(NamedTuple):
    keys: list[str]
    vectors: Floats


def print_batches(batches: Iterable[Batch], threads: int) -> None:
    with open_output("-") as stdout:
        for lines in map_in_order(lambda batch: tsv_lines(*batch), batches, threads):
            stdout.write(lines)


def save_batches(
    batches: Iterable[Batch],
    dim: int,
    path: StrPath,
    format: str,
    provenance: Provenance,
    tmp_dir: StrPath | None,
    threads: int,
) -> None:
    """Most formats start with the number of rows, so the rows wait in a temporary file."""
    if format == "npy" and Path(path).suffix == ".npy" and not is_stream(path):
        _save_npy(batches, dim, *output_files(path, format))
        return
    # The system's own temporary folder is often in memory.
    folder = tmp_dir or (tempfile.gettempdir() if is_stream(path) else Path(path).parent)
    name = f"a temporary file in {folder}"
    with naming_failures(name):
        file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
    with file:
        matrix, keys = _SpooledMatrix(file, name, dim), []
        for batch in batches:
            keys.append(PackedWords.of(batch.keys))
            matrix.append(batch.vectors)
        vocab = Vocab(PackedWords.join(keys))
        if FORMATS[format].needs_distinct_keys:
            _require_distinct(vocab, format)
        model = Model(vocab, cast(Floats, matrix), provenance=provenance)
        save(model, path, format, threads=threads)


def _save_npy(batches: Iterable[Batch], dim: int, path: StrPath, keys_path: StrPath) -> None:
    """NumPy pads its header so that the number of rows can be written over it."""
    with open_output(path) as matrix, open_output(keys_path) as keys:
        header = {"descr": "<f4", "fortran_order": False, "shape": (0, dim)}
        np.lib.format.write_array_header_1_0(matrix, header)
        rows = 0
        for batch in batches:
            if "\n" in (letters := "".join(batch.keys)) or "\r" in letters:
                key = next(key for key in batch.keys if "\n" in key or "\r" in key)
                raise W2VError(f"the key {key!r} holds a line break; write a .w2v file")
            word_list.write_lines(keys, batch.keys)
            matrix.write(np.ascontiguousarray(batch.vectors, "<f4").ravel().data)
            rows += len(batch.keys)
            if sys.platform == "linux":  # Start on the disk now, or the final sync waits for all.
                os.posix_fadvise(matrix.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        matrix.seek(0)
        np.lib.format.write_array_header_1_0(matrix, header | {"shape": (rows, dim)})
        matrix.flush()  # A full disk must show before either file is replaced.


def _require_distinct(keys: Vocab, format: str) -> None:
    advice = f"which the {format} format cannot hold; write a .w2v or .npy file"
    if (row := keys.row("")) is not None:
        raise W2VError(f"record {row + 1} has an empty key, {advice}")
    if (firsts := keys.first_rows()) is not None:
        row = int(np.setdiff1d(np.arange(len(keys)), firsts)[0])
        raise W2VError(f"record {row + 1} repeats the key {keys.word(row)!r}, {advice}")


class _SpooledMatrix:
    """As much of an array as the writers use. A memory map would count as the process's memory."""

    ndim, dtype, itemsize = 2, np.dtype(np.float32), 4

    def __init__(self, file: BinaryIO, name: str, dim: int) -> None:
        self.shape = 0, dim
        self._file, self._name = file, name

    def append(self, rows: Floats) -> None:
        left = np.ascontiguousarray(rows, np.float32).ravel().view(np.uint8).data
        with naming_failures(self._name):
            while left:
                left = left[self._file.write(left) :]
        self.shape = len(self) + len(rows), self.shape[1]

    def astype(self, dtype: Any, copy: bool) -> Self:
        return self

    @property
    def nbytes(self) -> int:
        return len(self) * self.shape[1] * self.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Floats:
        start, stop, _ = rows.indices(len(self))
        block = np.empty((stop - start, self.shape[1]), np.float32)
        offset = start * self.shape[1] * self.itemsize
        if block.size and os.preadv(self._file.fileno(), [block.data], offset) != block.nbytes:
            raise W2VError(f"{self._name} ended too soon")
        return block
