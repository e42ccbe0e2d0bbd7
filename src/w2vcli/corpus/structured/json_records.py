"""JSON Lines, and JSON documents of any size."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TypeAlias

from w2vcli.corpus.blocks import Block, TextFile
from w2vcli.corpus.structured import fields
from w2vcli.corpus.structured.fields import BadRecordError, Record, Selection, SkippedRecords
from w2vcli.files.lines import as_stream
from w2vcli.native.cleaning import count_line_ends

_Events: TypeAlias = Iterator[tuple[str, Any]]

_OBJECT = re.compile(rb'[\s\[]*\{\s*"[^"\n]*"\s*:')
_LIST = re.compile(rb'\s*\[[\s\[]*["\d\]]')
# NUL is no text, and a lone surrogate is half an emoji.
_BROKEN = re.compile("[\0\ud800-\udfff]")
_LINES_SUFFIXES = (".jsonl", ".ndjson")
_SAMPLE = 200
_parse = json.JSONDecoder(strict=False).decode  # Allows tabs within strings.


def is_json(file: TextFile) -> bool:
    if _holds_objects(file):
        return True
    if not _LIST.match(file.head):
        return False
    import ijson

    # Prose may start with a bracket too, as in "[1] See below".
    events = ijson.sendable_list()
    with suppress(ijson.JSONError):
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        parser.send(file.head)
        return True
    return len(events) > _SAMPLE


def read(file: TextFile, selection: Selection) -> Iterator[Block]:
    if selection.field is None and _holds_objects(file):
        raise fields.needs_field(file, "JSON", _fields_in(file.head))
    if _is_json_lines(file):
        return _from_lines(file, selection)
    return fields.pack(file, selection, _from_document(file, selection))


def _holds_objects(file: TextFile) -> bool:
    """If its name says JSON, a stray line at the top is an error to name, and no sign of text."""
    is_named = file.suffix in (".json", *_LINES_SUFFIXES)
    return bool(_OBJECT.match(file.head) or (is_named and _OBJECT.search(file.head, 0, 1000)))


def _is_json_lines(file: TextFile) -> bool:
    lines = [line for line in file.head_lines if line.strip()]
    if file.suffix in _LINES_SUFFIXES and not file.head.lstrip().startswith(b"["):
        return not lines or lines[0].strip() != b"{"
    with suppress(ValueError, RecursionError, IndexError):
        _parse(lines[0].decode(errors="replace"))
        return file.head.strip() != lines[0].strip()
    return False


def _from_lines(file: TextFile, selection: Selection) -> Iterator[Block]:
    import msgspec

    skipped, lines = SkippedRecords(file, selection), 0
    path, decode = selection.field or "", msgspec.json.Decoder().decode_lines

    def all_at_once(block: Block) -> Block | None:
        """None if any line needs a closer look."""
        with suppress(ValueError, TypeError, AttributeError, RecursionError, msgspec.DecodeError):
            values = decode(block.text)
            texts: list[Any] = [value.get(path) for value in values] if path else []
            ids: list[str] = []
            if selection.id_field or {*map(type, texts)} != {str}:
                if {*map(type, values)} != {dict if path else list}:
                    return None
                found = (fields.select(value, path, selection.id_field) for value in values)
                texts, ids = map(list, zip(*chain.from_iterable(found), strict=True))
            result = fields.block_of(file, selection, texts, ids)
            return None if 0 in result.text else result
        return None

    def one_by_one(block: Block) -> Iterator[Record]:
        for number, line in enumerate(block.lines(), (block.lines_before or 0) + 1):
            if line := line.lstrip("\ufeff").strip():
                try:
                    found = fields.select(_value_of(line, path), path, selection.id_field)
                    yield from [(_checked(text, file), key) for text, key in found]
                except (BadRecordError, RecursionError) as fault:
                    yield from skipped.add(number, fault)

    for block in file.whole_lines():
        lines += count_line_ends(block.text)
        result = all_at_once(block)
        yield from [result] if result else fields.pack(file, selection, one_by_one(block))
    skipped.report(lines)


def _value_of(line: str, path: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := _parse(line), dict if path else list):
            return value
    raise BadRecordError(f"not a JSON {'object' if path else 'list'}; write one a line")


def _checked(text: str, file: TextFile) -> str:
    if not file.options.skip_invalid and _BROKEN.search(text):
        raise BadRecordError("an escape gives NUL or half of a surrogate pair; mend it")
    return _BROKEN.sub("\0", text)  # Its token is dropped and counted later.


def _from_document(file: TextFile, selection: Selection) -> Iterator[Record]:
    import ijson

    skipped, number = SkippedRecords(file, selection, "record"), 0
    stream = as_stream(_as_text(block, file) for block in file.checked_blocks())
    events = ijson.basic_parse(stream, multiple_values=True)
    walk = _Walk(events, selection)
    try:
        for number, found in enumerate(walk.all(), 1):
            try:
                yield from [(_checked(text, file), key) for text, key in fields.select(*found)]
            except BadRecordError as fault:
                yield from skipped.add(number, fault)
    except (ijson.JSONError, RecursionError, UnicodeDecodeError) as error:
        cause = " ".join(str(error).split()).partition(" (right here)")[0][:200]
        raise file.error(f"not valid JSON after record {number} ({cause})") from error
    if not number:
        raise file.error(
            f"no field {selection.field!r} among ({_fields_in(file.head)}); choose another --field"
        )
    skipped.report(number)


def _as_text(block: Block, file: TextFile) -> bytes:
    """The parser stops at a broken byte, so an escaped NUL marks its token for dropping."""
    if not file.options.skip_invalid:
        return bytes(block.text)
    return block.text.decode(errors="w2vcli.nul").encode().replace(b"\0", rb"\u0000")


class _Walk:
    """Goes down a document to its records, and holds only one of them in memory at a time.

    It gives the arguments of `fields.select` for each.
    """

    def __init__(self, events: _Events, selection: Selection) -> None:
        self._events = events
        self._selection = selection

    def all(self) -> Iterator[tuple[Any, ...]]:
        path, id_path = self._selection.field or "", self._selection.id_field
        # Values that follow one another are records, like those of a list.
        for number, event in enumerate(self._events):
            yield from self._down(event, path, id_path, in_list=number > 0)

    def _down(
        self, event: tuple[str, Any], path: str, id_path: str | None, in_list: bool = False
    ) -> Iterator[tuple[Any, ...]]:
        first, dot, _ = path.partition(".")
        # An id may follow the text, so the object in which their paths part is read whole.
        parts_here = id_path is not None and not (dot and id_path.startswith(first + "."))
        if event[0] == "start_array" and path:
            for item in self._items():
                yield from self._down(item, path, id_path, in_list=True)
        elif event[0] == "start_map" and path and not parts_here and (dot or not in_list):
            others: dict[str, None] | None = {}
            for name, value in self._members():
                if name == path or path.startswith(name + "."):
                    skip, others = len(name) + 1, None
                    yield from self._down(value, path[skip:], id_path and id_path[skip:], in_list)
                else:
                    self._skip(value)
                    if others is not None and len(others) < _SAMPLE:
                        others[name] = None
            if in_list and others is not None:  # A record without the field.
                yield others, path, id_path
        elif event[0] in ("start_array", "start_map") and not path and not in_list:
            yield from self._column(event)
        else:
            yield _build(event, self._events), path, id_path

    def _column(self, event: tuple[str, Any]) -> Iterator[tuple[Any, ...]]:
        """Texts that are not within records: a list of them, or pandas' map from row numbers."""
        is_list = event[0] == "start_array"
        items = self._items() if is_list else (value for _, value in self._members())
        values = (_build(item, self._events) for item in items)
        first = list(islice(values, _SAMPLE))
        words = [str(value) for value in first if isinstance(value, str | int)]
        if is_list and len(first) == len(words) and fields.are_tokens(words):
            yield [*first, *values], ""
        else:
            yield from ((value, "") for value in chain(first, values))

    def _items(self) -> _Events:
        return iter(self._events.__next__, ("end_array", None))

    def _members(self) -> Iterator[tuple[str, tuple[str, Any]]]:
        for _, name in iter(self._events.__next__, ("end_map", None)):
            yield name, next(self._events)

    def _skip(self, event: tuple[str, Any]) -> None:
        depth = int(event[0].startswith("start"))
        while depth:
            kind = next(self._events)[0]
            depth += kind.startswith("start") - kind.startswith("end")


def _build(event: tuple[str, Any], events: _Events) -> Any:
    """The value that starts with `event`. If the events end early, it is what there is of it."""
    kind, value = event
    if kind == "start_array":
        return [_build(item, events) for item in iter(events.__next__, ("end_array", None))]
    if kind == "start_map":
        names = iter(events.__next__, ("end_map", None))
        return {name: _build(next(events, ("null", None)), events) for _, name in names}
    return value


def _fields_in(head: bytes) -> str:
    """Those of the first value, of which the head may hold only a part."""
    import ijson

    events = ijson.sendable_list()
    with suppress(ijson.JSONError, UnicodeDecodeError):
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        text = head[max(head.find(b"{"), 0) :].decode(errors="replace")
        parser.send(re.sub(r"\bNaN\b", "null", text).encode())
    with suppress(RecursionError):
        rest = iter(events)
        return fields.field_names(_build(next(rest), rest))
    return "..."
