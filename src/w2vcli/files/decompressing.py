"""Compressed input, recognised by content and unpacked in large steps without the GIL.

The libraries' own file objects end silently at a cut or damaged frame, so frames are followed here.
"""

import bz2
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import zstandard

from w2vcli.errors import W2VError
from w2vcli.files.lines import as_stream

MAGIC_BYTES = 10

_STEP_BYTES = 1 << 18
_PADDING = b"\0\r\n"  # Archivers pad the space after a frame with zeros; `echo` adds a line end.
_ZSTD_MAGIC = rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"


class Codec(NamedTuple):
    name: str
    suffix: str
    magic: bytes
    unpack: Callable[[io.BufferedReader], Any]
    """Gives an object with `readinto`, which raises EOFError if the data is cut short."""


def _unpack_frames(start_frame: Callable[[], Any], packed: io.BufferedReader) -> io.BufferedReader:
    def pieces() -> Iterator[bytes]:
        frame = None
        while data := packed.read1(_STEP_BYTES):
            while frame or (data := data.lstrip(_PADDING)):
                frame = frame or start_frame()
                yield (piece := frame.decompress(data, _STEP_BYTES))
                if frame.eof:
                    data, frame = frame.unused_data, None
                elif len(piece) == _STEP_BYTES:  # zlib hands back what it has not used yet.
                    data = getattr(frame, "unconsumed_tail", b"")
                else:
                    break
        if frame:
            raise EOFError

    return as_stream(pieces())


def _unpack_zstd(packed: io.BufferedReader) -> Any:
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    pieces = filter(None, _whole_zstd_frames(packed))
    source: Any = SimpleNamespace(read=lambda _: next(pieces, b""))  # It takes pieces of any size.
    return decompressor.stream_reader(source, read_across_frames=True)


def _whole_zstd_frames(packed: io.BufferedReader) -> Iterator[bytes]:
    """The data as it is, but for padding, followed block by block (RFC 8878, section 3.1)."""

    def take(size: int) -> bytes:
        if len(data := packed.read(size)) < size:
            raise EOFError
        return data

    while start := packed.read(1):
        if start in _PADDING:
            continue
        start += take(3)
        if not re.match(_ZSTD_MAGIC, start):
            raise zstandard.ZstdError("something follows the last frame")
        if start != zstandard.FRAME_HEADER:  # A skippable frame.
            size = int.from_bytes(take(4), "little")
            while size:
                size -= len(take(min(size, _STEP_BYTES)))
            continue
        start += take(1)
        # Each piece ends with the next block's header, and the last with any checksum.
        yield (piece := start + take(zstandard.frame_header_size(start) - len(start) + 3))
        is_last, checksum = False, 4 if start[4] & 4 else 0
        while not is_last:
            fields = int.from_bytes(piece[-3:], "little")
            is_last, is_run = bool(fields & 1), fields >> 1 & 3 == 1
            yield (piece := take((1 if is_run else fields >> 3) + (checksum if is_last else 3)))


_CODECS = (
    Codec("zstd", ".zst", _ZSTD_MAGIC, _unpack_zstd),
    Codec("gzip", ".gz", rb"\x1f\x8b", partial(_unpack_frames, partial(zlib.decompressobj, 31))),
    Codec(
        "bzip2",
        ".bz2",
        rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
        partial(_unpack_frames, bz2.BZ2Decompressor),
    ),
    Codec("xz", ".xz", rb"\xfd7zXZ\x00", partial(_unpack_frames, lzma.LZMADecompressor)),
)


def codec_of(head: bytes, name: str) -> Codec | None:
    is_cut = 0 < len(head) < MAGIC_BYTES  # Perhaps inside the magic number.
    by_magic = [codec for codec in _CODECS if re.match(codec.magic, head)]
    by_name = [codec for codec in _CODECS if is_cut and name.endswith(codec.suffix)]
    return next(iter(by_magic + by_name), None)


class Decompressed(io.RawIOBase):
    def __init__(self, packed: io.BufferedReader, codec: Codec, name: str) -> None:
        self._unpacked = codec.unpack(packed)
        self._codec = codec
        self._name = name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        name, kind, again = self._name, self._codec.name, "copy or compress the file again"
        try:
            return int(self._unpacked.readinto(buffer))
        except EOFError:
            raise W2VError(f"{name}: {kind} data is cut short; {again}") from None
        except (zstandard.ZstdError, zlib.error, lzma.LZMAError, OSError) as error:
            raise_if_out_of_memory(error)
            if "Dictionary" in str(error):
                raise W2VError(
                    f"{name}: this zstd file needs the dictionary that it was made with; "
                    "decompress it with zstd -d -D DICTIONARY"
                ) from error
            raise W2VError(f"{name}: damaged {kind} data ({error}); {again}") from error


def raise_if_out_of_memory(error: Exception) -> None:
    """zstandard has one exception for all that can go wrong."""
    if "not enough memory" in str(error):
        raise MemoryError from error
