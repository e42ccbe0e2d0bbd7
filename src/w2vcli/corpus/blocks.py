"""An open file of the corpus, read as blocks of UTF-8 whatever its compression and encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import NamedTuple

from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, open_input, plain_suffix
from w2vcli.files.lines import SPACES, Readable, Replay, as_stream, cut_lines
from w2vcli.native.cleaning import blank_wide_spaces, count_line_ends, find_broken, unfilled
from w2vcli.resources import format_size

MAX_TOKEN_BYTES = 1 << 14
MAX_RECORD_BYTES = 1 << 28
BLOCK_BYTES = 1 << 18
"""Small enough for the cache, since most text goes through several steps."""
SCAN_BLOCK_BYTES = 1 << 21
"""Counting is one quick step, and each block costs about 0.1 ms under the GIL."""

_HEAD_BYTES = 1 << 16
_SPACE = re.compile(rb"[\t-\r\x1c- ]")

# What another encoding cannot decode becomes NUL, which counts as broken like invalid UTF-8.
codecs.register_error("w2vcli.nul", lambda error: ("\0", error.end))


class Block(NamedTuple):
    """Whole lines, or a part of a long one. Broken bytes are still in it."""

    text: bytearray
    path: StrPath = "the text"
    lines_before: int | None = None
    """Counted from `origin`. None where the text's lines are not the file's."""
    origin: int = 0
    """The byte of the file at which reading began."""
    ids: list[str] | None = None
    """The `--id-field` of each record."""

    def bad_token(self, offset: int, encoding: str) -> W2VError:
        """The error for a broken or overlong token that starts at `offset`."""
        token = bytes(_SPACE.split(self.text[offset:], maxsplit=1)[0])
        place = input_name(self.path)
        if self.lines_before is not None:
            line = self.lines_before + count_line_ends(self.text[:offset]) + 1
            place += f", line {line + _lines_in(self.path, self.origin)}"
        # A long token may be cut anywhere, so its last character may be incomplete.
        text = codecs.getincrementaldecoder("utf-8")("w2vcli.nul").decode(token)
        if len(token) > MAX_TOKEN_BYTES and "\0" not in text:
            return W2VError(
                f"{place}: a token is over {MAX_TOKEN_BYTES:,} bytes long ({text[:20]!r}...); "
                "split raw text with --tokenizer words, or drop such tokens with --skip-invalid"
            )
        return W2VError(
            f"{place}: not valid {encoding} text; name the file's encoding with --encoding "
            "(such as cp949 or utf-16), or drop and count broken tokens with --skip-invalid"
        )

    def lines(self) -> list[str]:
        """With their ends. Broken bytes become surrogates, which encode back as they were."""
        return [line.decode(errors="surrogateescape") for line in self.text.splitlines(True)]

    def check_text(self, encoding: str) -> None:
        if (offset := find_broken(self.text)) >= 0:
            raise self.bad_token(offset, encoding)


class TextFile:
    """Its head may be looked at first, even if it is a pipe. The text can be read once."""

    def __init__(self, path: StrPath, raw: io.BufferedReader, options: ReadOptions) -> None:
        self.path = path
        self.name = input_name(path)
        self.suffix = plain_suffix(path)
        self.options = options
        self.raw = raw
        self.raw_head = raw.read(_HEAD_BYTES)
        """As stored, but for compression."""
        self._utf8: Readable = Replay(self.raw_head, raw.readinto)
        if not options.is_utf8:
            self._utf8 = as_stream(self._transcoded(Replay(self.raw_head, raw.readinto)))

    @cached_property
    def head(self) -> bytes:
        """The start of the text, without a byte order mark."""
        head = bytearray(_HEAD_BYTES)
        del head[self._utf8.readinto(memoryview(head)) :]
        return bytes(head).removeprefix(codecs.BOM_UTF8)

    @property
    def head_lines(self) -> list[bytes]:
        """The head's whole lines, with their ends."""
        lines = self.head.splitlines(keepends=True)
        return lines if self.is_short else lines[:-1]

    @property
    def is_short(self) -> bool:
        """Whether the head is all of it."""
        return len(self.head) < _HEAD_BYTES - len(codecs.BOM_UTF8)

    def blocks(self, size: int = 0, longest: int = 0) -> Iterator[Block]:
        """All the text, ending with a line end. Lines up to `longest` bytes are never cut."""
        return self._numbered(Replay(self.head, self._utf8.readinto), size, longest=longest)

    def blocks_between(self, start: float, stop: float, size: int = 0) -> Iterator[Block]:
        """The text between two fractions of a plain UTF-8 file. Parts meet between tokens."""
        length = self.raw.seek(0, io.SEEK_END)
        first, last = (_boundary(self.raw, int(length * cut)) for cut in (start, stop))
        self.raw.seek(first)
        return self._numbered(
            Replay(b"", self.raw.readinto, last - first), size, first, ending=b" "
        )

    def checked_blocks(self, longest: int = 0) -> Iterator[Block]:
        """For a parser: broken bytes are an error, unless tokens are to be dropped after it."""
        for block in self.blocks(longest=longest):
            if not self.options.skip_invalid:
                block.check_text(self.options.encoding)
            yield block

    def whole_lines(self) -> Iterator[Block]:
        """Checked blocks in which no line is cut."""
        for block in self.checked_blocks(MAX_RECORD_BYTES - 1):
            if not block.text.endswith((b"\n", b"\r")):
                raise self.error(
                    f"a record is over {format_size(MAX_RECORD_BYTES)}; split it",
                    (block.lines_before or 0) + 1,
                )
            yield block

    def error(self, message: str, line: int | None = None) -> W2VError:
        return W2VError(
            f"{self.name}, line {line}: {message}" if line else f"{self.name}: {message}"
        )

    def _numbered(
        self, stream: Readable, size: int, origin: int = 0, longest: int = 0, ending: bytes = b"\n"
    ) -> Iterator[Block]:
        lines = 0
        longest = max(longest, 2 * MAX_TOKEN_BYTES)
        for text in cut_lines(stream, size or BLOCK_BYTES, longest, ending, unfilled):
            block = Block(text, self.path, lines, origin)
            lines += count_line_ends(text)
            yield block

    def _transcoded(self, raw: Replay) -> Iterator[bytes]:
        encoding, pieces = self.options.encoding, iter(partial(raw.read, BLOCK_BYTES), b"")
        try:
            for text in codecs.iterdecode(pieces, encoding, "w2vcli.nul"):
                yield text.encode(errors="surrogatepass")
        except UnicodeError as error:
            raise self.error(
                f"not {encoding} text ({error}); choose another --encoding, such as utf-16-le"
            ) from error


@contextmanager
def open_text(path: StrPath, options: ReadOptions) -> Iterator[TextFile]:
    with open_input(path) as raw:
        yield TextFile(path, raw, options)


def whole_tokens(blocks: Iterator[Block]) -> Iterator[Block]:
    """Blocks that end with white space. Of a token that fills a block, only that part is kept."""
    is_cut = False
    for block in blocks:
        text, continues = block.text, is_cut
        is_cut = not text.endswith(SPACES)
        if continues:
            blank_wide_spaces(text)
            space = _SPACE.search(text)
            del text[: space.start() if space else len(text)]
        if is_cut:
            text += b" "
        yield block


def _lines_in(path: StrPath, size: int) -> int:
    """How many lines end within the first `size` bytes."""
    if not size:
        return 0
    with open_input(path) as raw:
        start = Replay(b"", raw.readinto, size)
        return sum(map(count_line_ends, cut_lines(start, BLOCK_BYTES)))


def _boundary(stream: io.BufferedReader, position: int) -> int:
    """The next line's start or, if that is far, a token's. It never falls as `position` rises."""
    if not position:
        return 0
    # Looking no further than a fixed grid is what keeps it from falling.
    stream.seek(position)
    text = stream.readline(-position % BLOCK_BYTES)
    position += len(text)
    if text.endswith(b"\n"):
        return position
    while text := stream.read(BLOCK_BYTES):
        if space := re.search(rb"[\t\n ]|\r(?=[^\n])", text):
            return position + space.end()
        position += len(text)
    return position
