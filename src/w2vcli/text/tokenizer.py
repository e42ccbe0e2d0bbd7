"""Running a pipeline: on one text, on batches of records, or on a stream of any length."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from w2vcli.native.cleaning import blank_wide_spaces
from w2vcli.native.word_splitter import select_tokens
from w2vcli.parallel import map_in_order
from w2vcli.text.analysers import analyse_text, load_analyser
from w2vcli.text.normal_form import normalise
from w2vcli.text.phrases import PhraseJoiner
from w2vcli.text.pieces import cut_pieces, join_pieces
from w2vcli.text.pipeline import ANALYSERS, Pipeline
from w2vcli.text.words import split_at_spaces, split_words
from w2vcli.vocab import PackedWords

_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")  # Left by a terminal; "32m" is no word.


class Tokenizer:
    """Safe to share among threads. Tokens come as UTF-8, parted by one space."""

    def __init__(self, pipeline: Pipeline, threads: int = 1) -> None:
        self._pipeline = pipeline
        # Kiwi has threads of its own, which share its large model.
        self._threads = 1 if pipeline.tokenizer == "kiwi" else threads
        self._analyser = (
            load_analyser(pipeline, threads) if pipeline.tokenizer in ANALYSERS else None
        )
        self._dropped = PackedWords.of(sorted(pipeline.drop_words, key=str.encode))
        self._kept_tags = f"{' '.join(pipeline.keep_pos)} ".encode()
        self._next = Tokenizer(pipeline.then, threads) if pipeline.then else None

    def tokenize(self, text: str) -> list[str]:
        return self.tokenize_batch([text]).decode().split()

    def tag(self, text: str) -> list[tuple[str, str]]:
        """The tokens before phrases are joined, each with its part of speech if that is known."""
        line = " ".join(text.split()).encode(errors="replace")
        tokens = self._tokens(line, pos=bool(self._analyser)).decode().split()
        if not self._analyser:
            return [(token, "") for token in tokens]
        parts = (token.rpartition("/") for token in tokens)
        return [(f"{form}/{tag}" if self._pipeline.pos else form, tag) for form, _, tag in parts]

    def tokenize_batch(self, records: Sequence[str | bytes]) -> bytes:
        """One line for each record, even if it holds line breaks or has no tokens."""
        texts = [
            (text.encode(errors="replace") if isinstance(text, str) else text).replace(b"\r", b"\n")
            for text in records
        ]
        tokens = self.tokenize_lines(b"\n".join([*texts, b""]))
        if tokens.count(b"\n") == len(texts):
            return tokens
        lines = iter(tokens.split(b"\n"))
        groups = (islice(lines, text.count(b"\n") + 1) for text in texts)
        return b"".join([b" ".join(filter(None, group)) + b"\n" for group in groups])

    def tokenize_lines(self, lines: bytes) -> bytes:
        """A line of tokens for each LF of valid UTF-8, empty lines included."""
        tokens = self._tokens(lines)
        if self._pipeline.phrases:
            tokens = self._joiner.join(tokens)
        return self._next.tokenize_lines(tokens) if self._next else tokens

    def spaced_lines(self, lines: bytes) -> bytes:
        """Like `tokenize_lines`, but sooner, since any ASCII white space may part the tokens."""
        if self._pipeline.only_splits:
            return _tidied(lines, self._pipeline.lowercase)
        return self.tokenize_lines(lines)

    def tokenize_stream(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Valid UTF-8 that is cut anywhere, in bounded memory. Empty lines are left out."""
        pieces = join_pieces(map_in_order(self._tokens, cut_pieces(blocks), self._threads))
        if self._pipeline.phrases:
            pieces = self._joiner.join_stream(pieces, self._threads)
        return self._next.tokenize_stream(pieces) if self._next else pieces

    @cached_property
    def _joiner(self) -> PhraseJoiner:
        return PhraseJoiner(self._pipeline.phrases)

    def _tokens(self, text: bytes, pos: bool = False) -> bytes:
        """Every step of this stage but the phrases."""
        pipeline = self._pipeline
        pos |= pipeline.pos
        text = _tidied(text, pipeline.lowercase)
        selects = bool(pipeline.keep_pos or pipeline.drop_words)
        if self._analyser:
            tokens = analyse_text(self._analyser, text, tagged=pos or selects)
        else:
            tokens = split_words(text) if pipeline.tokenizer == "words" else split_at_spaces(text)
        if not selects:
            return tokens
        out, tagged = np.empty(len(tokens), np.uint8), bool(self._analyser)
        size = select_tokens(tokens, *self._dropped, self._kept_tags, tagged, pos, out)
        return out[:size].tobytes()


@lru_cache(maxsize=4)
def shared_tokenizer(pipeline: Pipeline) -> Tokenizer:
    """For single texts, since an analyser is slow to load."""
    return Tokenizer(pipeline)


def _tidied(text: bytes, lowercase: bool) -> bytes:
    """Normalised, with no white space but ASCII's."""
    if b"\x1b" in text:
        text = _COLOUR_CODE.sub(b"", text)
    if text.isascii():
        return text.lower() if lowercase else text
    blanked = bytearray(text)
    blank_wide_spaces(blanked)
    # By line, since a string that needs any change takes a slow path from end to end.
    return "\n".join([normalise(line, lowercase) for line in blanked.decode().split("\n")]).encode()
