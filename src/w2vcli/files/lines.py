"""The one line cutter: a stream of UTF-8 as blocks that any thread can work on."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

_WIDE_SPACES = [0x85, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]
SPACES = tuple(
    chr(code).encode() for code in (*b" \t\n\r\v\f\x1c\x1d\x1e\x1f", *_WIDE_SPACES, 0xFEFF)
)
"""All that parts tokens."""


class Readable(Protocol):
    def readinto(self, buffer: memoryview, /) -> int:
        """Fill the buffer, unless the stream ends first."""


def cut_lines(
    stream: Readable,
    size: int,
    longest: int = 0,
    ending: bytes = b"",
    allocate: Callable[[int], bytearray] = bytearray,
) -> Iterator[bytearray]:
    """Blocks of about `size` bytes that end where a line does. The cuts depend on the text alone.

    A line over both `size` and `longest` bytes is cut after a sentence, or else a word or, at
    worst, a character. `ending` is added to a last line that has no line end.
    """
    rest, is_open = bytearray(), False
    while True:
        block = allocate(size if len(rest) < size else 2 * len(rest))
        block[: len(rest)] = rest
        with memoryview(block) as view:
            filled = len(rest) + stream.readinto(view[len(rest) :])
        if filled < len(block):
            break
        # The last byte waits, since it may be half of a CRLF or of a character.
        cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, filled - 1) + 1
        is_open = not cut
        if not cut and filled > longest:
            cut = _cut_within_line(block)
        rest = block[cut:]
        if cut:
            del block[cut:]
            yield block
    del block[filled:]
    if not block.endswith((b"\n", b"\r")) and (block or is_open):
        block += ending
    if block:
        yield block


def _cut_within_line(block: bytearray) -> int:
    last = len(block) - 1
    for ending in (b". ", *SPACES):
        if (start := block.rfind(ending, 0, last)) >= 0:
            return start + len(ending)
    starts = (end for end in range(last, max(last - 4, 0), -1) if block[end] & 0xC0 != 0x80)
    return next(starts, last)


def as_stream(pieces: Iterable[bytes | bytearray]) -> io.BufferedReader:
    """A file that holds the pieces end to end."""
    return io.BufferedReader(_Pieces(pieces), 1 << 16)


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterable[bytes | bytearray]) -> None:
        self._pieces = filter(None, pieces)
        self._pending = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        pending = self._pending or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(pending))
        buffer[:size] = pending[:size]
        self._pending = pending[size:]
        return size


class Replay(io.RawIOBase):
    """The head that was read from a stream to look at it, and then up to `limit` bytes more."""

    def __init__(
        self, head: bytes, read_into: Callable[[memoryview], int], limit: int = 1 << 62
    ) -> None:
        self._head = memoryview(head)
        self._read_into = read_into
        self._limit = limit

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view = memoryview(buffer)
        head, self._head = self._head[: len(view)], self._head[len(view) :]
        view[: len(head)] = head
        more = self._read_into(view[len(head) : len(head) + self._limit])
        self._limit -= more
        return len(head) + more
