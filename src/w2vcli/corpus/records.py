"""From the files of a corpus, in any format, to its text. Every command reads text through here."""

import math
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from w2vcli.corpus.blocks import Block, TextFile, open_text
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.sentences import Sentences
from w2vcli.corpus.skipping import SkippedTokens
from w2vcli.corpus.sources import FilePart, Source, is_regular, list_files, take_share
from w2vcli.corpus.structured import reader_for
from w2vcli.corpus.structured.fields import Selection
from w2vcli.errors import UsageError
from w2vcli.files import open_input
from w2vcli.native.cleaning import blank_broken_tokens, blank_wide_spaces, count_line_ends
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, Status, silent

_CHECKING_THREADS = 4  # They keep up with the one thread that reads.
_LEAST_PART_BYTES = 1 << 22
_SHARED_BYTES = 1 << 14  # Small, so that shares come out even.
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # The fractional parts of its multiples spread most evenly.


class Records(NamedTuple):
    text: bytes
    """Valid UTF-8 whose lines end with LF. A line of plain text may go on in the next block."""
    ids: list[str] | None
    """The value of `id_field` for each record."""


class Streams(NamedTuple):
    """A corpus as streams of blocks. They may be read at the same time, and join in order."""

    streams: list[Iterator[Block]]
    text_bytes: int | None
    """None where the length of the text is unknown until it has been read."""


def read_records(
    sources: Iterable[Source],
    options: ReadOptions,
    progress: Progress = silent,
    *,
    share: tuple[int, int] = (0, 1),
    id_field: str | None = None,
    one_line: bool = False,
) -> Iterator[Records]:
    """The text of the sources, or the share of it that is `(rank, ranks)`, not yet tokenised.

    A record is a line of plain text, a row, a JSON object or an article. With `one_line`, each
    gives exactly one line, even if it is empty or has line breaks.
    """
    selection = Selection(options.field, id_field, one_line)
    streams, total = open_streams(sources, options, share, selection)

    def clean(block: Block) -> tuple[Block, bytes, tuple[int, int]]:
        kept_and_dropped = (0, 0)
        if options.skip_invalid:
            blank_wide_spaces(block.text)
            kept_and_dropped = blank_broken_tokens(block.text)
        elif block.lines_before is not None:  # A parser has checked the others.
            block.check_text(options.encoding)
        text = bytes(block.text)
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        return block, text, kept_and_dropped

    skipped, done = SkippedTokens(options.encoding), 0
    blocks = (block for stream in streams for block in stream)
    threads = min(options.threads, _CHECKING_THREADS)
    for block, text, kept_and_dropped in map_in_order(clean, blocks, threads):
        skipped.add(block.path, *kept_and_dropped)
        done += len(block.text)
        progress(Status("Reading", min(done, total or done), total, "bytes"))
        yield Records(text, block.ids)
    skipped.report()


def open_streams(
    sources: Iterable[Source],
    options: ReadOptions,
    share: tuple[int, int] = (0, 1),
    selection: Selection | None = None,
    parts: int = 1,
    block_bytes: int = 0,
) -> Streams:
    """A stream for each file, or up to `parts` for a large one that can be read at any offset."""
    selection = selection or Selection(options.field)
    sources = list(sources)
    if sentences := [source.blocks() for source in sources if isinstance(source, Sentences)]:
        if selection.field or share[1] > 1:
            raise UsageError("field and distributed apply to files, not to lists of words")
        return Streams(sentences, None)
    streams: list[Iterator[Block]] = []
    total: int | None = 0
    for part in take_share(list_files(sources), *share):
        size = _plain_size(part, options, selection)
        total = None if total is None or size is None else total + size
        count = min(parts, (size or 0) // _LEAST_PART_BYTES)
        if size is None or (part.is_whole and count < 2):
            streams.append(_read_file(part, options, selection, block_bytes))
            continue
        streams += [_read_part(each, options, block_bytes) for each in part.split(max(count, 1))]
        streams.append(iter([Block(bytearray(b"\n"), part.path)]))
    return Streams(streams, total)


def _plain_size(part: FilePart, options: ReadOptions, selection: Selection) -> int | None:
    """None unless the part is plain UTF-8 text, in which any place can be found at once."""
    if not is_regular(part.path):
        return None
    with open_input(part.path) as raw:
        if not (raw.seekable() and options.is_utf8):
            return None
        size = os.fstat(raw.fileno()).st_size
        # A small file is read whole in any case, so its kind is not worth a look of its own.
        is_small = part.is_whole and size < _LEAST_PART_BYTES
        if not is_small and reader_for(TextFile(part.path, raw, options), selection):
            return None
        return int(size * (part.stop - part.start))


def _read_part(part: FilePart, options: ReadOptions, size: int) -> Iterator[Block]:
    with open_text(part.path, options) as file:
        yield from file.blocks_between(part.start, part.stop, size)


def _read_file(
    part: FilePart, options: ReadOptions, selection: Selection, size: int
) -> Iterator[Block]:
    with open_text(part.path, options) as file:
        reader = reader_for(file, selection)
        # A pipe may be slow, and an error in it should not wait for a large block to fill.
        size = size if not file.is_short and is_regular(part.path) else 0
        blocks = reader(file, selection) if reader else file.blocks(size)
        yield from blocks if part.is_whole else _take_turns(blocks, part)


def _take_turns(blocks: Iterator[Block], part: FilePart) -> Iterator[Block]:
    """Only reading from the top finds a place in such a file, so each rank does, and keeps some."""
    turn = 0
    for block in blocks:
        start, lines = 0, block.lines_before
        while start < len(block.text):
            stop = block.text.find(b"\n", start + _SHARED_BYTES) + 1 or len(block.text)
            text = block.text[start:stop]
            if part.start <= math.modf(turn * _GOLDEN_RATIO)[0] < part.stop:
                yield block._replace(text=text + b"\n", lines_before=lines)
            start, turn = stop, turn + 1
            lines = None if lines is None else lines + count_line_ends(text)
