"""From files of raw text to a corpus: read, tokenise, join phrases, write."""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.phrases import join_phrases
from w2vcli.corpus.records import read_records
from w2vcli.corpus.shards import write_shards
from w2vcli.corpus.sources import list_files
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, check_outputs, input_name, open_output, plain_suffix
from w2vcli.files.names import is_standard_stream
from w2vcli.files.writing import is_device_or_pipe
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, silent
from w2vcli.text.pieces import cut_pieces, join_pieces
from w2vcli.text.pool import AnalyserPool
from w2vcli.text.settings import TokenizeSettings
from w2vcli.text.tokenizer import _tidied
from w2vcli.text.words import character_kinds, split_words

_SHARD_BYTES = 1 << 28


def tokenize(
    sources: Sequence[StrPath],
    output: StrPath,
    settings: TokenizeSettings,
    options: ReadOptions,
    progress: Progress = silent,
) -> None:
    """Write to a folder of shards, to one text file or to `-`."""
    files = list_files(sources)
    with closing(_tokenised(files, settings, options, progress)) as pieces:
        if not _is_one_file(output):
            shard_size = settings.shard_size or _SHARD_BYTES
            write_shards(pieces, Path(output), shard_size, [*sources, *files])
            return
        if settings.shard_size:
            raise UsageError("--shard-size has no use with one output; name a folder with -o")
        check_outputs([output], [*sources, *files])
        with open_output(output) as stream:
            for piece in pieces:
                stream.write(piece)


def _is_one_file(output: StrPath) -> bool:
    path = Path(output)
    if is_standard_stream(output) or is_device_or_pipe(path):
        return True
    if path.is_dir() or os.fspath(output).endswith("/"):
        return False
    is_compressed = plain_suffix(path) != path.suffix.lower()
    if path.exists() and not (is_compressed or plain_suffix(path) == ".txt"):
        raise UsageError(f"{output} is a file; name a folder for shards, or a .txt file")
    return is_compressed or plain_suffix(path) == ".txt"


def _tokenised(
    files: Sequence[StrPath], settings: TokenizeSettings, options: ReadOptions, progress: Progress
) -> Generator[bytes, None, None]:
    records = read_records(files, replace(options, field=settings.field), progress)
    text = (_tidied(piece, options.lowercase) for piece in cut_pieces(r.text for r in records))
    with ExitStack() as stack:
        if settings.tokenizer == "words":
            character_kinds()  # Made once here, or else by each thread at its first piece.
            results = map_in_order(split_words, text, options.threads)
        else:
            pool = AnalyserPool(settings.tokenizer, settings.pos, options.threads)
            results = map_in_order(stack.enter_context(pool), text, pool.size)
        pieces: Iterable[bytes] = _never_empty(join_pieces(results), files)
        if settings.phrases:
            pieces = join_phrases(pieces, settings.phrase_rule, options, progress)
        yield from pieces


def _never_empty(pieces: Iterable[bytes], files: Sequence[StrPath]) -> Iterable[bytes]:
    found = False
    for piece in pieces:
        found = True
        yield piece
    if not found:
        others = f" and {len(files) - 1:,} more" if files[1:] else ""
        raise W2VError(f"{input_name(files[0])}{others}: the text is empty: it holds no words")
