"""Korean morpheme analysis. Run as a program, this is one worker of an `AnalyserPool`."""

import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from multiprocessing.connection import Connection
from typing import TypeAlias

Analyse: TypeAlias = Callable[[list[str]], Iterable[str]]
"""Gives each passage's tokens, parted by spaces."""

# MeCab stops reading at a NUL, and both analysers make tokens of characters that nobody can see.
_BLANK = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u200b\u3164\uffa0]")
_INVISIBLE = re.compile("[\xad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# Analysis takes more than linear time, so a long line goes in as passages. Each is the rest of the
# line if that fits, or else ends at a sentence's end, at a space, or where it must.
_LONGEST = 2000
_PASSAGE = re.compile(
    rf".{{1,{_LONGEST}}}(?:$|(?<=[.!?]) )|.{{1,{_LONGEST}}} |.{{{_LONGEST}}}", re.DOTALL
)


def analyse_text(text: str, analyse: Analyse) -> str:
    """The tokens of `text`, parted by one space or line feed."""
    lines = _INVISIBLE.sub("", _BLANK.sub(" ", text)).split("\n")
    passages = [[line] if len(line) <= _LONGEST else _PASSAGE.findall(line) for line in lines]
    results = iter(analyse([passage for line in passages for passage in line]))
    analysed = [" ".join(filter(None, islice(results, len(line)))) for line in passages]
    return "\n".join(analysed)


def load_mecab(pos: bool, threads: int) -> Analyse:
    import mecab_ko

    tagger = mecab_ko.Tagger(r"-F '%m/%f[0] ' -U '%m/%f[0] ' -E '\n'" if pos else "-O wakati")
    return lambda passages: (tagger.parse(passage).rstrip() for passage in passages)


def load_kiwi(pos: bool, threads: int) -> Analyse:
    import kiwipiepy

    # Its dictionary of names of several words would do what only --phrases should.
    kiwi = kiwipiepy.Kiwi(num_workers=threads, load_multi_dict=False)

    def analyse(passages: list[str]) -> Iterable[str]:
        # Without `compatible_jamo`, the ㄴ다 of 간다 starts with a letter that no keyboard types.
        for tokens in kiwi.tokenize(passages, compatible_jamo=True):
            forms = (token.tagged_form if pos else token.form for token in tokens)
            yield " ".join(form.replace(" ", "") for form in forms)  # As in the date 2020. 1. 2.

    return analyse


def _serve(parent: Connection) -> None:
    """Answer until the parent hangs up, which it also does by being killed."""
    name, pos, threads = parent.recv()
    analyse = {"mecab": load_mecab, "kiwi": load_kiwi}[name](pos, threads)
    with suppress(EOFError, OSError):  # The second is a message cut short.
        while True:
            parent.send_bytes(analyse_text(parent.recv_bytes().decode(), analyse).encode())


if __name__ == "__main__":
    _serve(Connection(sys.stdin.fileno()))
