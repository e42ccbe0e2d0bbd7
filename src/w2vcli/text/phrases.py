"""Joining the pairs of tokens that are known to be phrases."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from w2vcli.native.word_splitter import join_pairs, pair_up
from w2vcli.native.word_table import WordTable
from w2vcli.parallel import map_in_order
from w2vcli.vocab import PackedWords

GLUE = "\x01\x02"
"""Spells a pair as one token."""


def pack_pairs(tokens: bytes) -> PackedWords:
    """Each pair of neighbours in a line, glued, with a space after it."""
    packed = np.empty(3 * len(tokens) + 1, np.uint8)
    offsets = np.empty(tokens.count(b" ") + 1, np.int64)
    pair_up(tokens, GLUE.encode(), packed, offsets)
    return PackedWords(packed[: offsets[-1]].tobytes(), offsets)


def with_token_before(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """A piece that goes on with a line needs that line's last token, for the pair at the seam."""
    before = b""
    for piece in pieces:
        yield before, piece
        before = piece[max(piece.rfind(b" "), piece.rfind(b"\n")) + 1 :]


class PhraseJoiner:
    """Joins from left to right, and uses no token twice."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._table = WordTable()
        pairs = PackedWords.of([phrase.replace(" ", GLUE) + " " for phrase in phrases])
        self._table.add(*pairs, np.zeros(len(phrases), np.int64))

    def join(self, lines: bytes) -> bytes:
        text = bytearray(lines)
        join_pairs(text, self._find(lines), False)
        return bytes(text)

    def join_stream(self, pieces: Iterable[bytes], threads: int) -> Iterator[bytes]:
        """`pieces` are as `join_pieces` gives them, so a line may span several."""

        def look_up(item: tuple[bytes, bytes]) -> tuple[bytes, bytes, NDArray[np.int32]]:
            return *item, self._find(b"".join(item))

        taken = False
        for before, piece, found in map_in_order(look_up, with_token_before(pieces), threads):
            text = bytearray(before + piece)
            taken = join_pairs(text, found, taken)
            yield bytes(text[len(before) :])

    def _find(self, tokens: bytes) -> NDArray[np.int32]:
        pairs = pack_pairs(tokens)
        found = np.empty(len(pairs.offsets) - 1, np.int32)
        self._table.find(*pairs, found)
        return found
