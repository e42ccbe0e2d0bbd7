"""A folder of zstd shards, which replace those of an earlier run only once all are written."""

import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, input_name, open_output
from w2vcli.files.names import is_standard_stream
from w2vcli.files.writing import lock, naming_failures

# No other tool names its files like this, so removing them is safe.
_SHARD_NAME = re.compile(r"w2v-\d{5,}-of-\d{5,}\.txt\.zst")
# Hidden, so that it is never read as part of the corpus. The next run clears it away.
_STAGE_NAME = ".w2v-shards.partial"

log = logging.getLogger(__name__)


def write_shards(
    pieces: Iterable[bytes], folder: Path, shard_size: int, inputs: Sequence[StrPath]
) -> None:
    """Each shard ends at the first line end at or after `shard_size` bytes of text."""
    _refuse_inputs(folder, inputs)
    with _staging(folder) as stage:
        shards = []
        for number, parts in groupby(_numbered(pieces, shard_size), itemgetter(0)):
            shards.append(stage / f"{number}.zst")
            with open_output(shards[-1]) as shard:
                for _, part in parts:
                    shard.write(part)
        # Signals interrupt only the main thread, so they cannot stop another one halfway.
        with naming_failures(folder), ThreadPoolExecutor(1) as thread:
            thread.submit(_publish, shards, folder).result()


def _refuse_inputs(folder: Path, inputs: Sequence[StrPath]) -> None:
    target = folder.resolve()
    for name in inputs:
        source = Path("/dev/stdin" if is_standard_stream(name) else name).resolve()
        is_shard = source.parent == target and _SHARD_NAME.fullmatch(source.name)
        if is_shard or target.is_relative_to(source):
            raise UsageError(
                f"shards in {folder} would overlap the input {input_name(name)}; "
                "choose a folder outside it"
            )


def _numbered(pieces: Iterable[bytes], shard_size: int) -> Iterator[tuple[int, bytes]]:
    number, room = 0, shard_size
    for piece in pieces:
        while end := piece.find(b"\n", max(room - 1, 0)) + 1:
            yield number, piece[:end]
            number, room, piece = number + 1, shard_size, piece[end:]
        if piece:
            yield number, piece
            room -= len(piece)


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    stage = folder / _STAGE_NAME
    with ExitStack() as cleanup:
        with naming_failures(folder):
            for path in (*reversed(folder.parents), folder):
                if not path.exists():
                    path.mkdir(exist_ok=True)
                    cleanup.callback(_remove_if_empty, path)
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            cleanup.callback(os.close, descriptor)
            if not lock(descriptor):
                raise W2VError(f"{folder}: another process is writing shards to this folder")
            cleanup.callback(shutil.rmtree, stage, ignore_errors=True)
            shutil.rmtree(stage, ignore_errors=True)
            stage.mkdir()
        yield stage


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _publish(shards: list[Path], folder: Path) -> None:
    for path in folder.iterdir():
        if _SHARD_NAME.fullmatch(path.name):
            path.unlink()
    others = sorted(path.name for path in folder.iterdir() if not path.name.startswith("."))
    total = f"{len(shards):05}"
    for number, shard in enumerate(shards, 1):
        shard.rename(folder / f"w2v-{number:0{len(total)}}-of-{total}.txt.zst")
    if others:
        log.warning(f"{folder} also holds {others[0]}; the shards alone are {folder}/w2v-*.zst")
