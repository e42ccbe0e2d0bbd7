"""Giving a file new content all at once, and keeping other processes from doing so meanwhile."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, cast

from w2vcli.errors import W2VError
from w2vcli.files.names import StrPath


def real_path(path: StrPath) -> Path:
    """Where the links lead, whether or not a file is there yet. A loop of links is an OSError."""
    with suppress(FileNotFoundError):
        Path(path).stat()
    return Path(os.path.realpath(path))


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A hidden file that becomes `target` if the block ends without an error."""
    with partial_file(target) as file:
        # Now, so that a private file's new content is never exposed.
        same_owner = not target.exists() or _copy_access(target, file)
        yield file
        file.flush()
        os.fsync(file.fileno())
        if same_owner:
            with suppress(OSError):  # A mount point, for one, cannot be renamed over.
                Path(file.name).replace(target)
                return
        _overwrite(target, Path(file.name))


@contextmanager
def partial_file(target: Path) -> Iterator[BinaryIO]:
    """Where `target`'s new content gathers.

    Its name is fixed, so what a killed run left is reused by the next instead of piling up.
    """
    if _has_room_beside(target):
        with _locked_beside(target, "partial") as file:
            file.truncate()
            yield file
    else:
        with tempfile.TemporaryDirectory() as folder, Path(folder, target.name).open("wb") as file:
            yield file


@contextmanager
def job_lock(target: Path) -> Iterator[None]:
    """Held from a job's start to its end, however often it replaces `target` in between."""
    if _has_room_beside(target):
        with _locked_beside(target, "lock"):
            yield
    else:
        with target.open("ab") as file:  # It is only ever overwritten, so it can hold the lock.
            if not lock(file):
                raise _busy(target)
            yield


def lock(file: BinaryIO | int) -> bool:
    """False if another process holds the file."""
    with suppress(OSError):  # Some cluster file systems have no locks.
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def _has_room_beside(target: Path) -> bool:
    """False for a file in a folder that we may not write, as one mounted into a container is."""
    return not target.exists() or os.access(target.parent, os.W_OK)


def _busy(target: Path) -> W2VError:
    return W2VError(f"{target}: another process is writing this file; choose another name")


@contextmanager
def _locked_beside(target: Path, suffix: str) -> Iterator[BinaryIO]:
    """The file `.NAME.suffix`, which is removed afterwards unless it has been renamed."""
    path = target.with_name(f".{target.name}.{suffix}")

    def open_untruncated(name: str, flags: int) -> int:
        return os.open(name, flags & ~os.O_TRUNC | os.O_NOFOLLOW, 0o666)

    def still_ours() -> bool:
        return path.exists() and os.path.samestat(path.stat(), os.fstat(file.fileno()))

    with open(path, "wb", opener=open_untruncated) as file:
        if not lock(file) or not still_ours():
            raise _busy(target)
        try:
            yield cast(BinaryIO, file)
        finally:
            if still_ours():
                path.unlink()


def _copy_access(target: Path, file: BinaryIO) -> bool:
    """Give `file` the owner, group, mode and ACL of `target`. False if we may not."""
    old, new = target.stat(), os.fstat(file.fileno())
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.fchown(file.fileno(), old.st_uid, old.st_gid)
        shutil.copystat(target, file.name)
        os.utime(file.fileno())
    except OSError:
        with suppress(OSError):  # Some file systems have no modes.
            os.fchmod(file.fileno(), 0o600)
        return False
    return True


def _overwrite(target: Path, partial: Path) -> None:
    """Copy a finished file into `target`. It keeps a name of its own until the copy is whole."""
    folder = target.parent if partial.parent == target.parent else None
    descriptor, name = tempfile.mkstemp(f".{target.name}", "finished-", folder)
    os.close(descriptor)
    finished = partial.replace(name)
    try:
        with finished.open("rb") as source, target.open("r+b") as file:
            _reserve_space(file, finished.stat().st_size)
            shutil.copyfileobj(source, file)
            file.truncate()
            os.fsync(file.fileno())
    except OSError as error:
        raise W2VError(
            f"{target}: cannot write: {error.strerror}; the finished file is kept as {finished}"
        ) from error
    finished.unlink()


def _reserve_space(file: BinaryIO, size: int) -> None:
    """So that a full disk is met while the old content is still whole."""
    old_size = os.fstat(file.fileno()).st_size
    if size > old_size and hasattr(os, "posix_fallocate"):
        try:
            os.posix_fallocate(file.fileno(), old_size, size - old_size)
        except OSError as error:
            file.truncate(old_size)
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
