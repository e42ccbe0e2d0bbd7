"""An open vector file, and the limits that all readers hold it to."""

import io
import os

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name
from w2vcli.model import Floats
from w2vcli.model.mapped import MappedFile
from w2vcli.resources import require_memory

MAX_DIM = 1_000_000
MAX_ROWS = 2**31 - 1
MAX_KEY_BYTES = 1 << 16
HEAD_BYTES = 2 * MAX_KEY_BYTES
COPY_AGAIN = "the file is cut short or damaged; copy it again"
NOT_VECTORS = (
    "this is not a vector file: expected word2vec text or binary, GloVe text, a table, a fastText "
    "model or a .w2v model; to make one from a corpus, run w2v train"
)

_PIECE_BYTES = 1 << 20


class Source:
    """A stream whose head can be looked at first, even if it is a pipe."""

    def __init__(self, path: StrPath, stream: io.BufferedReader) -> None:
        self.path, self.name = path, input_name(path)
        self.size = (
            _stamp(stream)[0] if isinstance(stream.raw, io.FileIO) and stream.seekable() else None
        )
        """Known only for an uncompressed regular file."""
        self.version: int | None = None
        """Of the format, which its reader sets if the file tells."""
        self._stamp = None if self.size is None else _stamp(stream)
        self.head = stream.read(HEAD_BYTES)
        self._unread = memoryview(self.head)
        self._stream = stream

    def error(self, message: str) -> W2VError:
        return W2VError(f"{self.name}: {message}")

    def read(self, size: int) -> bytes:
        """Fewer than `size` bytes only at the end."""
        first, self._unread = self._unread[:size], self._unread[size:]
        return bytes(first) + self._stream.read(size - len(first))

    def tell(self) -> int:
        return self._stream.tell() - len(self._unread)

    def unread(self, data: bytes) -> None:
        self._unread = memoryview(data + self._unread)

    def readinto(self, buffer: memoryview) -> int:
        first, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        buffer[: len(first)] = first
        return len(first) + self._stream.readinto(buffer[len(first) :])

    def skip(self, size: int) -> None:
        if self.size is not None and size > len(self._unread):
            self._stream.seek(size - len(self._unread), os.SEEK_CUR)
            self._unread = memoryview(b"")
            return
        while size and (piece := self.read(min(size, _PIECE_BYTES))):
            size -= len(piece)

    def whole(self) -> NDArray[np.uint8]:
        """All the bytes, read-only, and mapped if the file allows it."""
        if self.size is not None:
            return MappedFile(self.name, self._stream.fileno(), self.size).data
        data = bytearray()
        while piece := self.read(_PIECE_BYTES):
            data += piece
        return np.frombuffer(memoryview(data).toreadonly(), np.uint8)

    def check_unchanged(self) -> None:
        """Refuse what was read from a file that was being overwritten meanwhile."""
        if self.size is not None and self._stamp != _stamp(self._stream):
            raise self.error("the file changed while it was read; try again once it is written")

    def check_shape(self, rows: int, dim: int) -> None:
        if rows < 1:
            raise self.error("the file holds no vectors")
        if rows > MAX_ROWS or not 1 <= dim <= MAX_DIM:
            raise self.error(
                f"the file claims {rows:,} rows of {dim:,} values, but the limits are "
                f"{MAX_ROWS:,} rows of 1 to {MAX_DIM:,}; its header is probably damaged"
            )

    def allocate(self, rows: int, dim: int) -> Floats:
        """Its pages cost memory only once they are filled, so a false header costs none."""
        what = f"{self.name}: a matrix of {rows:,} rows of {dim:,} values"
        require_memory(4 * rows * dim, what, "read fewer rows with --limit")
        return np.empty((rows, dim), np.float32)


def _stamp(file: io.BufferedReader) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns
