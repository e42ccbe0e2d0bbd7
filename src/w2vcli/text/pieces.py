"""Cutting text into pieces for the workers, and joining what they give back."""

import re
from collections.abc import Iterable, Iterator

PIECE_BYTES = 1 << 18

_EMPTY_LINES = re.compile(rb"\n\n+")


def cut_pieces(blocks: Iterable[bytes], size: int = PIECE_BYTES) -> Iterator[bytes]:
    """Pieces of at most `size` bytes. Where they end depends on the text alone, not on `blocks`."""
    text = bytearray()
    for block in blocks:
        text += block
        while len(text) > size:
            end = _last_cut(text, size)
            yield bytes(text[:end])
            del text[:end]
    if text:
        yield bytes(text)


def _last_cut(text: bytearray, size: int) -> int:
    """After a line, or else a sentence, a word or, at worst, a character."""
    for ending in (b"\n", b"\r", b". ", b" ", b"\t"):
        if (start := text.rfind(ending, 0, size)) >= 0:
            return start + len(ending)
    return next((end for end in range(size, size - 4, -1) if text[end] & 0xC0 != 0x80), size)


def join_pieces(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Mend the seams between tokenised pieces: one space or one line feed parts any two tokens."""
    within_line = False
    for piece in pieces:
        piece = _EMPTY_LINES.sub(b"\n", piece)
        if not within_line:
            piece = piece.lstrip(b"\n")
        elif piece[:1] not in b"\n":
            piece = b" " + piece
        if piece:
            within_line = not piece.endswith(b"\n")
            yield piece
