"""Writing files that appear whole or not at all, compressed according to their suffix."""

import bz2
import fcntl
import gzip
import io
import lzma
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import zstandard

from w2vcli.errors import UsageError, W2VError
from w2vcli.files.names import StrPath, is_standard_stream

_COMPRESSORS: dict[str, Callable[[BinaryIO], AbstractContextManager[Any]]] = {
    ".zst": lambda file: zstandard.ZstdCompressor(write_checksum=True, threads=-1).stream_writer(
        file, closefd=False
    ),
    # No name and no time in the header, so that equal runs give equal bytes.
    ".gz": lambda file: gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}

_DESCRIPTORS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_CONTROL = re.compile(rb"[\0-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]")


def plain_suffix(path: StrPath) -> str:
    """The suffix under any compression suffix: `.txt` for `v.txt.gz`."""
    name = Path(Path(path).name.lower())
    return (Path(name.stem) if name.suffix in _COMPRESSORS else name).suffix


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse, before the work starts, outputs that are unwritable, repeated or also inputs."""
    sources = [Path("/dev/stdin" if is_standard_stream(path) else path) for path in inputs]
    seen: set[Path | int] = set()
    for output in outputs:
        target, descriptor = Path(output).resolve(), _descriptor(output)
        if descriptor is not None:
            with naming_failures(output):
                os.write(descriptor, b"")
        elif target.is_char_device():
            continue
        if (place := descriptor or target) in seen:
            raise UsageError(f"{output} is named as two outputs; give each its own file")
        seen.add(place)
        if is_stream(output):
            continue
        if target.is_dir():
            raise W2VError(f"{output}: cannot write: it is a folder; name a file")
        for source in sources:
            _check_apart(output, target, source)
        if target.exists() and not os.access(target, os.W_OK):
            raise W2VError(f"{output}: cannot write: the file is read-only")
        with naming_failures(output), _partial_file(target):
            pass


@contextmanager
def open_output(path: StrPath) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block ends without an error."""
    if is_standard_stream(path):
        with naming_failures("stdout"):
            yield cast(BinaryIO, _Terminal()) if sys.stdout.isatty() else sys.stdout.buffer
            sys.stdout.buffer.flush()
        return
    target = Path(path)
    compress = _COMPRESSORS.get(target.suffix.lower(), nullcontext)
    with (
        naming_failures(path),
        _open_stream(path) if is_stream(path) else _replacing(target.resolve()) as file,
        compress(file) as stream,
    ):
        yield stream


class _Terminal(io.RawIOBase):
    """Stdout with control characters spelled out, so that no word or float can drive it."""

    def write(self, data: Any) -> int:
        raw = bytes(data)
        sys.stdout.buffer.write(_CONTROL.sub(lambda match: b"\\x%02x" % match[0][-1], raw))
        return len(raw)


def is_device_or_pipe(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def is_stream(output: StrPath) -> bool:
    """Whether the output is written in place, instead of being replaced."""
    return _descriptor(output) is not None or is_device_or_pipe(Path(output))


def _descriptor(output: StrPath) -> int | None:
    """A name such as /dev/stdout may lead to a file that the shell appends to, which must stay."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", os.fspath(output))
    return int(numbered[1]) if numbered else _DESCRIPTORS.get(os.fspath(output))


def _open_stream(output: StrPath) -> BinaryIO:
    descriptor = _descriptor(output)
    return Path(output).open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb")


def _check_apart(output: StrPath, target: Path, source: Path) -> None:
    if not source.exists():
        return
    if target.exists() and source.samefile(target):
        raise UsageError(f"{output} is also an input; choose another output")
    if source.is_dir() and any(path.exists() and source.samefile(path) for path in target.parents):
        raise UsageError(
            f"{output} is in the folder {source}, so it is also an input of the next run; "
            "choose an output outside it"
        )


@contextmanager
def naming_failures(name: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise W2VError(f"{name}: cannot write: {error.strerror or error}") from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    with _partial_file(target) as file:
        if target.exists():  # Now, so that a private file's new content is never exposed.
            shutil.copymode(target, file.name)
        yield file
        file.flush()
        os.fsync(file.fileno())
        Path(file.name).replace(target)


@contextmanager
def _partial_file(target: Path) -> Iterator[BinaryIO]:
    """A locked, hidden file beside `target`.

    Its name is fixed, so what a killed run left is reused by the next instead of piling up.
    """
    partial = target.with_name(f".{target.name}.partial")

    def open_untruncated(path: str, flags: int) -> int:
        return os.open(path, flags & ~os.O_TRUNC | os.O_NOFOLLOW, 0o666)

    def still_ours() -> bool:
        return partial.exists() and os.path.samestat(partial.stat(), os.fstat(file.fileno()))

    with open(partial, "wb", opener=open_untruncated) as file:
        if not lock(file) or not still_ours():
            raise W2VError(f"{target}: another process is writing this file")
        try:
            file.truncate()
            yield file
        finally:
            if still_ours():
                partial.unlink()


def lock(file: BinaryIO | int) -> bool:
    """False if another process holds the file."""
    with suppress(OSError):  # Some cluster file systems have no locks.
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True
