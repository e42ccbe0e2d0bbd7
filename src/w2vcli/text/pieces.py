"""Cutting text into pieces for the workers, and joining what they give back."""

import re
from collections.abc import Iterable, Iterator

from w2vcli.files.lines import as_stream, cut_lines

PIECE_BYTES = 1 << 18

_EMPTY_LINES = re.compile(rb"\n\n+")


def cut_pieces(blocks: Iterable[bytes], size: int = PIECE_BYTES) -> Iterator[bytes]:
    """Where they end depends on the text alone, not on `blocks`, and so do the tokens."""
    return map(bytes, cut_lines(as_stream(blocks), size))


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
