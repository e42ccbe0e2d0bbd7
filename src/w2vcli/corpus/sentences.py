"""A corpus that Python gives as lists of words."""

from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any

from w2vcli.corpus import blocks
from w2vcli.corpus.blocks import Block
from w2vcli.errors import UsageError
from w2vcli.native.cleaning import blank_wide_spaces, count_spaces


class Sentences:
    """Each is a list of words, or of whole numbers such as item ids. They are read once."""

    name = "the sentences"

    def __init__(self, sentences: Iterable[Iterable[str] | Iterable[int]]) -> None:
        self._sentences = sentences

    def blocks(self) -> Iterator[Block]:
        lines: list[str] = []
        lengths: list[int] = []
        done = size = 0
        for sentence in self._sentences:
            words: Any = sentence
            try:
                if type(words) is not list:
                    words = _as_list(words)
                line = _as_line(words)
            except TypeError as error:
                number = done + len(lines) + 1
                raise UsageError(
                    f"sentence {number} is not a list of strings or of whole numbers; "
                    "split a text into words first"
                ) from error
            lines.append(line)
            lengths.append(len(words) or 1)
            if (size := size + len(line) + 1) >= blocks.BLOCK_BYTES:
                yield self._block(lines, lengths, done)
                lines, lengths, done, size = [], [], done + len(lines), 0
        if lines:
            yield self._block(lines, lengths, done)

    def _block(self, lines: list[str], lengths: list[int], done: int) -> Block:
        text = bytearray("\n".join([*lines, ""]), "utf-8", "surrogatepass")
        blank_wide_spaces(text)
        if count_spaces(text) != sum(lengths):  # Some word holds white space.
            for number, (line, length) in enumerate(zip(lines, lengths, strict=True), done + 1):
                if len(line.split()) > length:
                    raise UsageError(
                        f"sentence {number} is not a list of words without spaces; "
                        "split it, and join a phrase with _"
                    )
        return Block(text, self.name, done)


def _as_list(sentence: Any) -> list[Any]:
    if isinstance(sentence, str | bytes):
        raise TypeError
    return list(sentence.tolist() if hasattr(sentence, "tolist") else sentence)


def _as_line(words: list[Any]) -> str:
    try:
        return " ".join(words)
    except TypeError:
        if {*map(type, words)} == {int}:  # One call formats them all, in a third of the time.
            return " ".join(["%d"] * len(words)) % tuple(words)
        return " ".join(map(_spelled, words))


def _spelled(word: object) -> str:
    if isinstance(word, str | Integral):
        return str(word)
    raise TypeError
