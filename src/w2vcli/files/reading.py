"""Reading a file, FIFO or stdin, decompressed according to its content."""

import bz2
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import zstandard

from w2vcli.errors import W2VError
from w2vcli.files.lines import as_stream
from w2vcli.files.names import StrPath, check_encoding, input_name, is_standard_stream
from w2vcli.files.redirects import check_not_redirected

MAX_LINE_CHARACTERS = 1 << 28
_BUFFER_BYTES = 1 << 16
_MAGIC_BYTES = 10


class _Codec(NamedTuple):
    name: str
    suffix: str
    magic: bytes
    start_frame: Callable[[], Any]
    feed_bytes: int
    """Input for one call: what the format's highest ratio turns into 200 MB at most."""


_CODECS = (
    _Codec(
        "zstd",
        ".zst",
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        lambda: zstandard.ZstdDecompressor(max_window_size=1 << 31).decompressobj(),
        1 << 12,
    ),
    _Codec("gzip", ".gz", rb"\x1f\x8b", lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), 1 << 15),
    _Codec("bzip2", ".bz2", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", bz2.BZ2Decompressor, 1 << 7),
    _Codec("xz", ".xz", rb"\xfd7zXZ\x00", lzma.LZMADecompressor, 1 << 13),
)


@contextmanager
def open_input(path: StrPath) -> Iterator[io.BufferedReader]:
    """The file's plain bytes. Only an uncompressed regular file is `seekable` and can be mapped."""
    name = input_name(path)
    try:
        standard = is_standard_stream(path)
        file = open(sys.stdin.fileno() if standard else path, "rb", closefd=not standard)  # noqa: SIM115
    except OSError as error:
        raise W2VError(f"{name}: cannot read: {error.strerror}") from error
    with file:
        check_not_redirected(name, file.fileno())
        head = file.read(_MAGIC_BYTES)
        codec = next((codec for codec in _CODECS if re.match(codec.magic, head)), None)
        if codec is None and 0 < len(head) < _MAGIC_BYTES:  # Perhaps cut inside the magic number.
            codec = next((codec for codec in _CODECS if name.endswith(codec.suffix)), None)
        if codec is None and file.seekable() and file.tell() == len(head):
            file.seek(0)
            yield file
            return
        read = partial(file.read1, codec.feed_bytes if codec else _BUFFER_BYTES)
        pieces: Iterator[bytes] = chain([head], iter(read, b""))
        if codec:
            pieces = _decompress(pieces, codec, name)
        yield as_stream(pieces)


def read_lines(path: StrPath, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a text file, each with its own line end: LF, CRLF or CR."""
    check_encoding(encoding)
    number = 0
    with open_input(path) as file:
        # Escaping bad bytes puts off the error until the line that holds them is known.
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")
        try:
            while line := text.readline(MAX_LINE_CHARACTERS):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise W2VError(
                        f"{input_name(path)}, line {number + 1}: "
                        f"a line may hold at most {MAX_LINE_CHARACTERS:,} characters"
                    )
                if 0 in line.encode():  # NUL betrays UTF-16 or binary data.
                    raise UnicodeError
                number += 1
                yield line
        except UnicodeError as error:
            raise W2VError(
                f"{input_name(path)}, line {number + 1}: not valid {encoding}; "
                "name the file's encoding with --encoding, such as cp949 or utf-16"
            ) from error


def _decompress(pieces: Iterator[bytes], codec: _Codec, name: str) -> Iterator[bytes]:
    """Go frame by frame: the libraries' file objects end silently at a cut or damaged frame."""
    frame = None
    try:
        for piece in pieces:
            # Archivers may pad the space after a frame with zeros, and `echo` adds a line end.
            while piece := piece if frame else piece.lstrip(b"\0\r\n"):
                frame = frame or codec.start_frame()
                yield frame.decompress(piece)
                if not frame.eof:
                    break
                piece, frame = frame.unused_data, None
    except (zstandard.ZstdError, zlib.error, lzma.LZMAError, OSError) as error:
        raise_if_out_of_memory(error)
        if "Dictionary" in str(error):
            raise W2VError(
                f"{name}: this zstd file needs the dictionary that it was made with; "
                "decompress it with zstd -d -D DICTIONARY"
            ) from error
        raise W2VError(
            f"{name}: damaged {codec.name} data ({error}); copy or compress the file again"
        ) from error
    if frame:
        raise W2VError(f"{name}: {codec.name} data is cut short; copy or compress the file again")


def raise_if_out_of_memory(error: Exception) -> None:
    """zstandard has one exception for all that can go wrong."""
    if "not enough memory" in str(error):
        raise MemoryError from error
