"""A shard as blocks of UTF-8 that hold whole tokens, so that any thread can scan any block."""

import codecs
import io
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.sources import Shard
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, open_input
from w2vcli.native.cleaning import after_last_space, blank_wide_spaces, count_line_ends

MAX_TOKEN_BYTES = 1 << 14

_BLOCK_BYTES = 1 << 19
_SHARED_BLOCK_BYTES = 1 << 14  # Small, so that shares come out even.
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # The fractional parts of its multiples spread most evenly.
_ARCHIVE = re.compile(rb"PK\x03\x04|.{257}ustar[ \0]", re.DOTALL)
_SPACE = re.compile(rb"[\t-\r\x1c- ]")

# What another encoding cannot decode becomes NUL, which the scanner takes for broken like the rest.
codecs.register_error("w2vcli.nul", lambda error: ("\0", error.end))


class Block(NamedTuple):
    text: bytearray
    """Ends with white space, all of which is ASCII."""
    lines_before: int
    """Counted from `origin`."""
    origin: int = 0
    """The byte of the file at which reading began."""


def read_utf8(path: StrPath, options: ReadOptions) -> Iterator[bytes]:
    """The file's text, cut anywhere. Undecodable bytes are left in or become NUL."""
    with open_input(path) as stream:
        yield from _as_utf8(stream, path, options, _BLOCK_BYTES)


def read_blocks(shard: Shard, options: ReadOptions) -> Iterator[Block]:
    """The shard's text. Parts that meet have each token of the file exactly once."""
    if shard.is_whole:
        yield from cut_blocks(read_utf8(shard.path, options), options.skip_invalid)
        return
    with open_input(shard.path) as stream:
        if stream.seekable() and options.is_utf8:
            size = stream.seek(0, io.SEEK_END)
            start, stop = (_boundary(stream, int(size * cut)) for cut in (shard.start, shard.stop))
            for block in cut_blocks(_read_range(stream, start, stop), options.skip_invalid):
                yield block._replace(origin=start)
            return
        # Only decoding from the top finds a place in such a file, but that is the cheap part.
        pieces = _as_utf8(stream, shard.path, options, _SHARED_BLOCK_BYTES)
        for index, block in enumerate(cut_blocks(pieces, options.skip_invalid)):
            if shard.start <= math.modf(index * _GOLDEN_RATIO)[0] < shard.stop:
                yield block._replace(text=block.text + b"\n")  # The next one does not continue it.


def cut_blocks(pieces: Iterable[bytes], skip_invalid: bool = False) -> Iterator[Block]:
    """Cut after a piece's last line end or, in a longer line, after its last space."""
    rest = bytearray()
    lines = 0
    for piece in pieces:
        text = rest + piece
        blank_wide_spaces(text)
        settled = len(text) - text.endswith(b"\r")  # An LF may follow.
        cut = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, settled) + 1
        if not cut and len(text) > MAX_TOKEN_BYTES:
            cut = after_last_space(memoryview(text)[:settled])
        # The last two bytes may yet turn out to be the start of a wide space.
        if not cut and len(text) > MAX_TOKEN_BYTES + 3:
            if skip_invalid:
                text[:-2] = b"x" * (MAX_TOKEN_BYTES + 1)
            else:  # The scanner will refuse it; the token's end may be a long way off.
                text += b" "
                cut = len(text)
        rest = text[cut:]
        if cut:
            del text[cut:]
            yield Block(text, lines)
            lines += count_line_ends(text)
    yield Block(rest + b"\n", lines)


def describe_bad_token(path: StrPath, block: Block, offset: int, options: ReadOptions) -> str:
    if _ARCHIVE.match(block.text):
        return f"{input_name(path)}: this is a zip or tar archive; unpack it and name the folder"
    token = bytes(_SPACE.split(block.text[offset:], maxsplit=1)[0])
    line = block.lines_before + count_line_ends(block.text[:offset]) + 1
    if block.origin:
        with open_input(path) as stream:
            *_, last = cut_blocks(_read_range(stream, 0, block.origin), skip_invalid=True)
        line += last.lines_before + count_line_ends(last.text[:-1])
    place = f"{input_name(path)}, line {line}"
    # A long token may be cut anywhere, so its last character may be incomplete.
    text = codecs.getincrementaldecoder("utf-8")("w2vcli.nul").decode(token)
    if len(token) > MAX_TOKEN_BYTES and "\0" not in text:
        return (
            f"{place}: a token is over {MAX_TOKEN_BYTES:,} bytes long ({text[:20]!r}...); "
            "split raw text with `w2v tokenize`, or drop such tokens with --skip-invalid"
        )
    return (
        f"{place}: not valid {options.encoding} text; name the file's encoding with --encoding "
        "(such as cp949 or utf-16), or drop and count broken tokens with --skip-invalid"
    )


def _as_utf8(
    stream: io.BufferedReader, path: StrPath, options: ReadOptions, size: int
) -> Iterator[bytes]:
    pieces = iter(partial(stream.read, size), b"")
    if options.is_utf8:
        yield from pieces
        return
    try:
        for text in codecs.iterdecode(pieces, options.encoding, "w2vcli.nul"):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise W2VError(
            f"{input_name(path)}: not {options.encoding} text ({error}); "
            "choose another --encoding, such as utf-16-le"
        ) from error


def _read_range(stream: io.BufferedReader, start: int, stop: int) -> Iterator[bytes]:
    stream.seek(start)
    for position in range(start, stop, _BLOCK_BYTES):
        yield stream.read(min(_BLOCK_BYTES, stop - position))


def _boundary(stream: io.BufferedReader, position: int) -> int:
    """The next line's start or, if that is far, a token's. It never falls as `position` rises."""
    if not position:
        return 0
    # Looking no further than a fixed grid is what keeps it from falling.
    stream.seek(position)
    text = stream.read(-position % _BLOCK_BYTES)
    if b"\n" in text:
        return position + text.index(b"\n") + 1
    position += len(text)
    while text := stream.read(_BLOCK_BYTES):
        if space := re.search(rb"[\t\n ]|\r(?=[^\n])", text):
            return position + space.end()
        position += len(text)
    return position
