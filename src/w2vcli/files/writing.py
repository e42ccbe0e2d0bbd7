"""Writing files that appear whole or not at all, compressed according to their suffix."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO, cast

import zstandard

from w2vcli.errors import W2VError
from w2vcli.escaping import printable
from w2vcli.files.decompressing import raise_if_out_of_memory
from w2vcli.files.names import StrPath, is_standard_stream
from w2vcli.files.replacing import real_path, replacing
from w2vcli.resources import usable_cpus

MAX_ZSTD_THREADS = 8
"""Each takes about 8 MB, and more would only wait for the disk."""

_COMPRESSORS: dict[str, Callable[[BinaryIO, int], AbstractContextManager[Any]]] = {
    ".zst": lambda file, threads: zstandard.ZstdCompressor(
        write_checksum=True, threads=min(threads, MAX_ZSTD_THREADS)
    ).stream_writer(file, closefd=False),
    # No name and no time in the header, so that equal runs give equal bytes.
    ".gz": lambda file, _: gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0),
    ".bz2": lambda file, _: bz2.BZ2File(file, "wb"),
    ".xz": lambda file, _: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}

_DESCRIPTORS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}


def plain_suffix(path: StrPath) -> str:
    """The suffix under any compression suffix: `.txt` for `v.txt.gz`."""
    name = Path(Path(path).name.lower())
    return (Path(name.stem) if name.suffix in _COMPRESSORS else name).suffix


@contextmanager
def open_output(path: StrPath, threads: int | None = None) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block ends without an error.

    `threads` bounds those that compress; the default is the number of usable CPUs.
    """
    if is_standard_stream(path):
        with naming_failures("stdout"):
            yield cast(BinaryIO, _Terminal()) if sys.stdout.isatty() else sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    compress = _COMPRESSORS.get(Path(path).suffix.lower())
    with (
        naming_failures(path),
        _open_stream(path) if is_stream(path) else replacing(real_path(path)) as file,
        compress(file, threads or usable_cpus()) if compress else nullcontext(file) as stream,
    ):
        yield stream


class _Terminal(io.RawIOBase):
    """Stdout with control characters spelled out, so that no word or float can drive it."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode

    def write(self, data: Any) -> int:
        raw = bytes(data)
        sys.stdout.buffer.write(printable(self._decode(raw), keep="\t\n").encode())
        return len(raw)


def is_device_or_pipe(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def is_stream(output: StrPath) -> bool:
    """Whether the output is written in place, instead of being replaced."""
    return descriptor_of(output) is not None or is_device_or_pipe(Path(output))


def descriptor_of(output: StrPath) -> int | None:
    """A name such as /dev/stdout may lead to a file that the shell appends to, which must stay."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", os.fspath(output))
    return int(numbered[1]) if numbered else _DESCRIPTORS.get(os.fspath(output))


def _open_stream(output: StrPath) -> BinaryIO:
    descriptor = descriptor_of(output)
    return Path(output).open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


@contextmanager
def naming_failures(name: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise W2VError(f"{name}: cannot write: {error.strerror or error}") from error
    except zstandard.ZstdError as error:
        raise_if_out_of_memory(error)
        raise W2VError(f"{name}: cannot write: {error}") from error
