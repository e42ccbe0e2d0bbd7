"""Finding damage in a mapped matrix, a block at a time: by checksum, or else by its NaNs."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_digest

from w2vcli.errors import W2VError
from w2vcli.formats.source import COPY_AGAIN
from w2vcli.model.mapped import BLOCK_BYTES, BlockCheck, check_blocks, file_of

CHECKSUM_BYTES = 8


class ChecksummingWriter:
    """Passes bytes on to a file, and ends it with the checksum of each block of them."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._hash = xxh3_64()
        self._room = BLOCK_BYTES
        self._checksums = bytearray()

    def write(self, data: Any) -> None:
        self._file.write(data)
        rest = memoryview(data).cast("B")
        while len(rest) >= self._room:
            self._hash.update(rest[: self._room])
            rest = rest[self._room :]
            self._end_block()
        self._hash.update(rest)
        self._room -= len(rest)

    def finish(self, blocks: int) -> None:
        """Write the checksums, padded with those of empty blocks."""
        while len(self._checksums) < blocks * CHECKSUM_BYTES:
            self._end_block()
        self._file.write(self._checksums)

    def _end_block(self) -> None:
        self._checksums += self._hash.digest()
        self._hash.reset()
        self._room = BLOCK_BYTES


def by_checksums(name: str, checksums: bytes) -> BlockCheck:
    """For a file that ends with the checksums of all that comes before them."""

    def check(data: NDArray[np.uint8], block: int) -> None:
        start = block * BLOCK_BYTES
        content = data[: len(data) - len(checksums)][start : start + BLOCK_BYTES]
        expected = checksums[block * CHECKSUM_BYTES : (block + 1) * CHECKSUM_BYTES]
        if len(content) and xxh3_64_digest(content.data) != expected:
            raise W2VError(
                f"{name}: the checksum of bytes {start:,} to {start + len(content):,} is wrong; "
                f"{COPY_AGAIN}"
            )

    return check


def by_finiteness(
    name: str, data: NDArray[np.uint8], arrays: Mapping[str, NDArray[Any]]
) -> BlockCheck:
    """For a file with no checksums, of which `arrays` are views."""
    origin, _ = byte_bounds(data)
    places = {
        what: (byte_bounds(array)[0] - origin, array.size, array[:1].size)
        for what, array in arrays.items()
        if array.dtype == np.float32 and array.ndim
    }

    def check(data: NDArray[np.uint8], block: int) -> None:
        for what, (start, size, width) in places.items():
            first, end = (max((n * BLOCK_BYTES - start) // 4, 0) for n in (block, block + 1))
            values = data[start : start + 4 * size].view(np.float32)[first:end]
            if not (finite := np.isfinite(values)).all():
                row = (first + int(finite.argmin())) // width
                raise W2VError(
                    f"{name}: row {row + 1} of {what} is not finite; "
                    "the file is damaged, or its training diverged"
                )

    return check


def protect(data: NDArray[np.uint8], check: BlockCheck) -> None:
    """Have a mapped file checked as it is read. Check one that is in memory now."""
    if file := file_of(data):
        file.check_block = check
    else:
        check_blocks(check, data, list(range(-(-len(data) // BLOCK_BYTES))))
