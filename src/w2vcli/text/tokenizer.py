"""Running a pipeline: on one text, on batches of records, or on a stream of any length."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import filterfalse, islice

from w2vcli.native.cleaning import blank_wide_spaces
from w2vcli.parallel import map_in_order
from w2vcli.text.phrases import PhraseJoiner
from w2vcli.text.pieces import cut_pieces, join_pieces
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.words import split_at_spaces, split_words

_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")  # Left by a terminal; "32m" is no word.


class Tokenizer:
    """Safe to share among threads. Tokens come as UTF-8, parted by one space."""

    def __init__(self, pipeline: Pipeline, threads: int = 1) -> None:
        self._pipeline = pipeline
        self._threads = threads
        self._dropped = frozenset(word.encode() for word in pipeline.drop_words)
        self._next = pipeline.then and Tokenizer(pipeline.then, threads)
        self._split = _splitter(pipeline, threads)

    def tokenize(self, text: str) -> list[str]:
        return self.tokenize_batch([text]).decode().split()

    def tokenize_records(self, batches: Iterable[Sequence[str | bytes]]) -> Iterator[bytes]:
        """For each batch, one line for each record: an empty one if the record has no tokens.

        A record may hold line breaks. Batches of about 256 KiB keep all threads busy.
        """
        return map_in_order(self.tokenize_batch, batches, self._threads)

    def tokenize_lines(self, lines: bytes) -> bytes:
        """A line of tokens for each LF of valid UTF-8, empty lines included."""
        tokens = self._tokens(lines)
        if self._pipeline.phrases:
            tokens = self._joiner.join(tokens)
        return self._next.tokenize_lines(tokens) if self._next else tokens

    def tokenize_stream(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Valid UTF-8 that is cut anywhere, in bounded memory. Empty lines are left out."""
        pieces = join_pieces(map_in_order(self._tokens, cut_pieces(blocks), self._threads))
        if self._pipeline.phrases:
            pieces = self._joiner.join_stream(pieces, self._threads)
        return self._next.tokenize_stream(pieces) if self._next else pieces

    @cached_property
    def _joiner(self) -> PhraseJoiner:
        return PhraseJoiner(self._pipeline.phrases)

    def tokenize_batch(self, records: Sequence[str | bytes]) -> bytes:
        """One batch of `tokenize_records`, on this thread."""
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

    def _tokens(self, text: bytes) -> bytes:
        tokens = self._split(_tidied(text, self._pipeline.lowercase))
        if not self._dropped:
            return tokens
        is_dropped = self._dropped.__contains__
        lines = (filterfalse(is_dropped, line.split()) for line in tokens.split(b"\n"))
        return b"\n".join(map(b" ".join, lines))


@lru_cache(maxsize=4)
def shared_tokenizer(pipeline: Pipeline) -> Tokenizer:
    """For single texts, since an analyser is slow to load."""
    return Tokenizer(pipeline)


def _splitter(pipeline: Pipeline, threads: int) -> Callable[[bytes], bytes]:
    if pipeline.tokenizer in ("none", "words"):
        return split_words if pipeline.tokenizer == "words" else split_at_spaces
    from w2vcli.text import analysers

    load = analysers.load_mecab if pipeline.tokenizer == "mecab" else analysers.load_kiwi
    analyse = load(pipeline.pos, threads)
    return lambda text: analysers.analyse_text(text.decode(), analyse).encode()


def normalise(text: str, lowercase: bool) -> str:
    """The form in which words are counted."""
    text = unicodedata.normalize("NFC", text)
    return unicodedata.normalize("NFC", text.lower()) if lowercase else text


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
