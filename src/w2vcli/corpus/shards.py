"""A folder of zstd shards: writing a set, swapping it for the last one, and listing it whole.

A new set is written to a hidden folder, whose renaming to `_READY` is the moment at which it
replaces the old one. Its shards then move up one by one. Until all have, readers look in both.
"""

import json
import os
import re
import shutil
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, input_name, is_standard_stream, open_output
from w2vcli.files.replacing import lock
from w2vcli.files.writing import naming_failures
from w2vcli.text.pipeline import Pipeline

# No other tool names its files like this, so removing them is safe.
_SHARD_NAME = re.compile(r"w2v-\d{5,}-of-(\d{5,})\.txt\.zst")
_PARTIAL, _READY = ".w2v-shards.partial", ".w2v-shards.ready"

# The first shard ends with the pipeline, in a frame that zstd's readers skip. It thus follows the
# shards wherever they are copied. The frame holds JSON, the JSON's size and a mark.
_SKIPPABLE_FRAME, _MARK = 0x184D2A50, b"w2v-text"
_FRAME_HEADER, _FOOTER = struct.Struct("<II"), struct.Struct("<I8s")


def shard_files(folder: Path) -> list[Path] | None:
    """The whole set that `tokenize` wrote to `folder`, or None if it holds no shards."""
    incoming = _shards_in(folder / _READY)
    found = _shards_in(folder) | incoming
    if not found:
        return None
    total = _total(min(incoming or found))
    names = [_name(number, total) for number in range(1, min(total, len(found) + 1) + 1)]
    if missing := [name for name in names if name not in found]:
        raise W2VError(
            f"{folder}: the shard {missing[0]} is missing; copy it, or run `w2v tokenize` again"
        )
    if not incoming and (strays := found.keys() - set(names)):
        raise W2VError(
            f"{folder}: {names[0]} and {min(strays)} are of two sets; give each its own folder"
        )
    return [found[name] for name in names]


def set_of(path: StrPath) -> tuple[Path, int] | None:
    """The folder and the number of shards of the set that this file is in, if it is a shard."""
    folder, name = Path(path).parent, Path(path).name
    if not _SHARD_NAME.fullmatch(name):
        return None
    return folder.parent if folder.name == _READY else folder, _total(name)


def stored_pipeline(path: StrPath) -> Pipeline | None:
    """What made this shard. None for any other file, and for the shards of version 0.1."""
    if not (shards := set_of(path)):
        return None
    folder, name = shards[0], _name(1, shards[1])
    first = folder / _READY / name if (folder / _READY / name).exists() else folder / name
    try:
        with first.open("rb") as file:
            end = file.seek(max(first.stat().st_size - _FOOTER.size, 0))
            if not (footer := file.read()).endswith(_MARK):
                return None
            size, _ = _FOOTER.unpack(footer)
            file.seek(end - size)
            return Pipeline.from_json(json.loads(file.read(size)))
    except FileNotFoundError:  # A shard that was copied out on its own is plain tokens.
        return None
    except (OSError, ValueError, struct.error) as error:
        raise W2VError(
            f"{first}: cannot read how it was tokenised ({error}); run `w2v tokenize` again"
        ) from error


def write_shards(
    pieces: Iterable[bytes],
    folder: Path,
    shard_size: int,
    inputs: Sequence[StrPath],
    pipeline: Callable[[], Pipeline],
    threads: int,
) -> None:
    """Each shard ends at the first line end at or after `shard_size` bytes of text.

    `pipeline` is asked for last, when the phrases are known.
    """
    _refuse_inputs(folder, inputs)
    with _staging(folder) as stage:
        shards = []
        for number, parts in groupby(_numbered(pieces, shard_size), itemgetter(0)):
            shards.append(stage / f"{number}.zst")
            with open_output(shards[-1], threads) as shard:
                for _, part in parts:
                    shard.write(part)
        with naming_failures(folder):
            _append_pipeline(shards[0], pipeline())
            for number, path in enumerate(shards, 1):
                path.rename(stage / _name(number, len(shards)))
            stage.rename(folder / _READY)
            # Signals interrupt only the main thread, so they cannot stop another one halfway.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(_finish_swap, folder).result()


def _name(number: int, total: int) -> str:
    digits = f"{total:05}"
    return f"w2v-{number:0{len(digits)}}-of-{digits}.txt.zst"


def _total(name: str) -> int:
    return int(_SHARD_NAME.sub(r"\1", name))


def _shards_in(folder: Path) -> dict[str, Path]:
    return {path.name: path for path in folder.glob("w2v-*") if _SHARD_NAME.fullmatch(path.name)}


def _append_pipeline(shard: Path, pipeline: Pipeline) -> None:
    text = json.dumps(pipeline.to_json(), ensure_ascii=False).encode()
    with shard.open("ab") as file:
        file.write(_FRAME_HEADER.pack(_SKIPPABLE_FRAME, len(text) + _FOOTER.size))
        file.write(text + _FOOTER.pack(len(text), _MARK))
        file.flush()
        os.fsync(file.fileno())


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
    stage = folder / _PARTIAL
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
            _finish_swap(folder)  # Of a run that was killed.
            stage.mkdir()
        yield stage


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _finish_swap(folder: Path) -> None:
    """Safe to stop at any step, and to run again."""
    if incoming := _shards_in(folder / _READY):
        total = _total(min(incoming))
        # The old set goes first, so that not even a glob ever sees a mix of the two.
        for name, path in _shards_in(folder).items():
            if name in incoming or _total(name) != total:
                path.unlink()
        for name, path in incoming.items():
            path.rename(folder / name)
    shutil.rmtree(folder / _READY, ignore_errors=True)
