"""Raw text and JSON Lines as pieces of valid, normalised UTF-8."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from w2vcli.corpus.blocks import Block, describe_bad_token, read_utf8
from w2vcli.corpus.counter import normalise
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.sources import plain_size
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name
from w2vcli.native.cleaning import blank_wide_spaces, count_line_ends
from w2vcli.progress import Progress, Status
from w2vcli.resources import format_size
from w2vcli.text.pieces import cut_pieces

MAX_RECORD_BYTES = 1 << 28

_BOM = "\ufeff".encode()
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[mK]")  # Left by a terminal; "32m" is no word.
# NUL betrays UTF-16 or binary data; surrogates stand for bad bytes, or are half an emoji in JSON.
_BROKEN_TOKEN = re.compile(r"(?<!\S)[^\s\x00\ud800-\udfff]*+[\x00\ud800-\udfff]\S*")
_parse_json = json.JSONDecoder(strict=False).decode  # Allows tabs within strings.

log = logging.getLogger(__name__)


class TextReader:
    def __init__(
        self, files: Sequence[StrPath], field: str | None, options: ReadOptions, progress: Progress
    ) -> None:
        self._files = files
        self._field = field
        self._options = options
        self._progress = progress
        sizes = [plain_size(path) if options.is_utf8 else None for path in files]
        self._total = None if None in sizes else sum(filter(None, sizes))
        self._done = self._dropped_tokens = self._dropped_records = 0

    def pieces(self) -> Iterator[bytes]:
        """All white space is ASCII, lines end with LF, and so does each file."""
        for path in self._files:
            if self._field is None:
                texts = self._plain_text(path)
            else:
                texts = map(_tidied, cut_pieces(self._field_texts(path, self._field)))
            for text in texts:
                yield _normalised(text, self._options.lowercase).encode()
            yield b"\n"
        if self._dropped_tokens:
            encoding = self._options.encoding
            log.warning(f"dropped {self._dropped_tokens:,} tokens that are not valid {encoding}")
        if self._dropped_records:
            log.warning(f"dropped {self._dropped_records:,} lines with no text in {self._field!r}")

    def _blocks(self, path: StrPath) -> Iterator[bytes]:
        for index, block in enumerate(read_utf8(path, self._options)):
            self._done += len(block)
            self._progress(Status("Tokenising", self._done, self._total, "bytes"))
            yield block if index else block.removeprefix(_BOM)

    def _plain_text(self, path: StrPath) -> Iterator[str]:
        lines = 0
        for index, piece in enumerate(cut_pieces(self._blocks(path))):
            if not index and _JSON_START.match(piece):
                raise W2VError(
                    f"{input_name(path)}, line 1: this is JSON, whose keys would become words; "
                    "name the field that holds the text with --field"
                )
            yield _tidied(self._valid(piece, path, lines))
            lines += count_line_ends(bytearray(piece))

    def _valid(self, piece: bytes, path: StrPath, lines_before: int) -> bytes:
        try:
            piece.decode()
            offset = piece.find(0)
        except UnicodeDecodeError as error:
            offset = error.start
        if offset < 0:
            return piece
        if self._options.skip_invalid:
            return self._without_broken(piece.decode(errors="surrogateescape")).encode()
        block = Block(bytearray(piece), lines_before)
        raise W2VError(describe_bad_token(path, block, offset, self._options))

    def _without_broken(self, text: str) -> str:
        text, dropped = _BROKEN_TOKEN.subn("", text)
        self._dropped_tokens += dropped
        return text

    def _field_texts(self, path: StrPath, field: str) -> Iterator[bytes]:
        for number, line in enumerate(self._lines(path), 1):
            if not self._options.skip_invalid:
                self._valid(line, path, number - 1)
            if not (record := line.decode(errors="surrogateescape").lstrip("\ufeff").strip()):
                continue
            try:
                text = _text_of(record, field)
                yield self._encoded(text) + b"\n"
            except ValueError as error:
                if not self._options.skip_invalid:
                    raise W2VError(
                        f"{input_name(path)}, line {number}: {error}, "
                        "or drop and count what is broken with --skip-invalid"
                    ) from None
                self._dropped_records += 1

    def _encoded(self, text: str) -> bytes:
        with suppress(UnicodeEncodeError):
            if "\0" not in text:
                return text.encode()
        if not self._options.skip_invalid:
            raise ValueError("an escape gives NUL or half of a surrogate pair; mend it")
        return self._without_broken(text).encode()

    def _lines(self, path: StrPath) -> Iterator[bytes]:
        rest, count = bytearray(), 0
        for block in self._blocks(path):
            rest += block
            if b"\n" in block or b"\r" in block:
                *lines, last = bytes(rest).splitlines(keepends=True)
                yield from lines
                rest, count = bytearray(last), count + len(lines)
            if len(rest) > MAX_RECORD_BYTES:
                raise W2VError(
                    f"{input_name(path)}, line {count + 1}: a record is over "
                    f"{format_size(MAX_RECORD_BYTES)}; JSON Lines has one document a line"
                )
        yield from bytes(rest).splitlines()


def _text_of(line: str, field: str) -> str:
    """A ValueError gives the cause and a remedy."""
    try:
        record = _parse_json(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise ValueError("not a JSON object; write one a line (jq -c '.[]' unpacks an array)")
    value: Any = record
    for key in [field] if field in record else field.split("."):
        if not isinstance(value, dict) or key not in value:
            names = ", ".join(list(record)[:12])[:200]
            raise ValueError(f"no field {field!r} among ({names}); choose another --field")
        value = value[key]
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    raise ValueError(f"the field {field!r} holds no text; choose another --field")


def _tidied(piece: bytes) -> str:
    piece = _COLOUR_CODE.sub(b"", piece) if b"\x1b" in piece else piece
    text = bytearray(piece.replace(b"\r", b"\n"))
    if text:
        blank_wide_spaces(text)
    return text.decode()


def _normalised(text: str, lowercase: bool) -> str:
    # By line, since a string that needs any change takes a slow path from end to end.
    lines = [text] if text.isascii() else text.split("\n")
    return "\n".join([normalise(line, lowercase) for line in lines])
