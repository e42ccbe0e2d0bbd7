"""What the Korean morpheme analysers share: loading, and the text that they are given."""

import re
from itertools import islice
from typing import Protocol

from w2vcli.errors import require_extra
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.words import split_visible

_PACKAGES = {"mecab": "mecab_ko", "kiwi": "kiwipiepy"}

# Analysis takes more than linear time, so a long line goes in as passages. Each is the rest of the
# line if that fits, or else ends at a sentence's end, at a space, or where it must.
_LONGEST = 2000
_PASSAGE = re.compile(rf".{{1,{_LONGEST}}}(?:$|(?<=[.!?]) )|.{{1,{_LONGEST}}} |.{{{_LONGEST}}}")


class Analyser(Protocol):
    def analyse(self, lines: bytes, tagged: bool) -> bytes:
        """A line of morphemes for each line, as `학교/NNG` if `tagged`."""


def load_analyser(pipeline: Pipeline, threads: int) -> Analyser:
    name = pipeline.tokenizer
    require_extra("ko", _PACKAGES[name], f"reading this text with the analyser {name}")
    if name == "mecab":
        from w2vcli.text.mecab import MeCab

        return MeCab(pipeline.user_words)
    from w2vcli.text.kiwi import Kiwi

    return Kiwi(pipeline.user_words, threads)


def analyse_text(analyser: Analyser, text: bytes, tagged: bool) -> bytes:
    """A line of morphemes for each line, of any length."""
    text = split_visible(text)  # Both analysers make tokens of characters that nobody can see.
    lines = text.split(b"\n")
    if max(map(len, lines)) <= _LONGEST:
        return analyser.analyse(text, tagged)
    cut = [[line] if len(line) <= _LONGEST else _passages(line) for line in lines]
    passages = b"\n".join([passage for line in cut for passage in line])
    results = iter(analyser.analyse(passages, tagged).split(b"\n"))
    return b"\n".join([b" ".join(filter(None, islice(results, len(line)))) for line in cut])


def _passages(line: bytes) -> list[bytes]:
    return [passage.strip(" ").encode() for passage in _PASSAGE.findall(line.decode())]
