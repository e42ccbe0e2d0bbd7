"""What all structured formats share: finding a field in a record, and making text of its value."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from w2vcli.corpus import blocks
from w2vcli.corpus.blocks import Block, TextFile
from w2vcli.corpus.skipping import too_many
from w2vcli.errors import W2VError

Record: TypeAlias = tuple[str, str]
"""A text and its id, which is empty unless one was asked for."""

_MOST_FIELDS_SHOWN = 30


class Selection(NamedTuple):
    """What is wanted of each record."""

    field: str | None
    id_field: str | None = None
    one_line: bool = False
    """Whether line breaks within a record become spaces."""


class BadRecordError(ValueError):
    """The cause and a remedy. The reader adds the place."""


class SkippedRecords:
    """Refuses a bad record or, with `--skip-invalid`, counts it."""

    def __init__(self, file: TextFile, selection: Selection, unit: str = "line") -> None:
        self._file = file
        self._unit = unit
        # An empty record keeps the place of one that is known by its place alone.
        self._stand_ins = [] if selection.id_field else [("", "")]
        self._dropped = 0
        self._first = ""

    def add(self, number: int, fault: object) -> list[Record]:
        """Gives what stands for the record."""
        message = f"{self._file.name}, {self._unit} {number}: {fault}"
        if not self._file.options.skip_invalid:
            raise W2VError(f"{message}, or drop and count what is broken with --skip-invalid")
        self._dropped += 1
        self._first = self._first or message
        return self._stand_ins

    def report(self, records: int) -> None:
        share = f"{self._dropped:,} of {records:,} {self._unit}s"
        if 2 * self._dropped > records and too_many(self._dropped, records - self._dropped):
            raise W2VError(f"{self._first}; {share} are bad, too many to skip")
        if self._dropped:
            logging.getLogger(__name__).warning(f"dropped {share}; the first is {self._first}")


def needs_field(file: TextFile, kind: str, fields: str) -> W2VError:
    plain = "" if kind == "Parquet" else ", or give --plain to read its lines as they are"
    return file.error(
        f"this is {kind}, with the fields {fields}; name the one that holds the text with "
        f"--field{plain}"
    )


def pack(file: TextFile, selection: Selection, records: Iterable[Record]) -> Iterator[Block]:
    texts: list[str] = []
    ids: list[str] = []
    size = 0
    for text, key in records:
        texts.append(text)
        ids.append(key)
        if (size := size + len(text) + len(key) + 1) >= blocks.BLOCK_BYTES:
            yield block_of(file, selection, texts, ids)
            texts, ids, size = [], [], 0
    if texts:
        yield block_of(file, selection, texts, ids)


def block_of(file: TextFile, selection: Selection, texts: list[str], ids: list[str]) -> Block:
    if selection.one_line:
        texts = list(map(on_one_line, texts))
    text = bytearray("\n".join([*texts, ""]), "utf-8", "surrogateescape")
    return Block(text, file.path, ids=ids if selection.id_field else None)


def on_one_line(text: str) -> str:
    return text.replace("\n", " ").replace("\r", " ")


def select(value: Any, path: str, id_path: str | None = None, key: str = "") -> Iterator[Record]:
    """The records at a dotted path: one for each item of each list that lies on the way.

    `id_path` may leave `path` at any level, and all the records below that level share the id.
    """
    if not path:
        yield text_of(value), key
    elif isinstance(value, list):
        for item in value:
            yield from select(item, path, id_path, key)
    elif value is None and id_path is None:
        yield "", key
    else:
        name, rest = _step(value, path, "--field")
        if id_path is not None:
            id_name, id_rest = _step(value, id_path, "--id-field")
            if id_name == name and id_rest and rest:
                id_path = id_rest
            else:
                key = _id_at(value, id_path)
                id_path = None
        yield from select(value[name], rest, id_path, key)


def text_of(value: Any) -> str:
    """A list of tokens is a line. A list of sentences, or of such lists, is a line for each."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas has NaN for a missing text.
        return ""
    if not isinstance(value, list):
        raise BadRecordError("the field holds no text; choose another --field")
    try:
        line = " ".join(value)
    except TypeError:
        if any(isinstance(item, list) for item in value):
            return "\n".join(map(text_of, value))
        value = [str(item) if type(item) is int else text_of(item) for item in value]
        line = " ".join(value)
    if line.count(" ") < len(value) and line.isprintable():  # No other white space is printable.
        return line
    if not are_tokens(value):
        return "\n".join(value)
    for item in filter(_is_several_words, value):
        raise BadRecordError(
            f"{item[:40]!r} has a space, in a list of single words; join a phrase with _, "
            "or join sentences into one string"
        )
    return line


def are_tokens(items: list[str]) -> bool:
    """Whether most are single words."""
    return 2 * sum(map(_is_several_words, items)) < len(items)


def _is_several_words(item: str) -> bool:
    return len(item.split(maxsplit=1)) > 1


def id_of(value: Any) -> str:
    if value is None or isinstance(value, list | dict):
        raise BadRecordError("the id is missing, or is not one value; choose another --id-field")
    return str(value)


def field_names(value: Any) -> str:
    """For a message: the dotted paths in a record."""
    return listed(_paths(value, ""))


def listed(names: Iterable[str]) -> str:
    shown = [name[:80] for name in islice(dict.fromkeys(names), _MOST_FIELDS_SHOWN + 1)]
    return ", ".join(shown[:_MOST_FIELDS_SHOWN] + ["..."] * (len(shown) > _MOST_FIELDS_SHOWN))


def _paths(value: Any, prefix: str) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from _paths(inner, f"{prefix}.{name}" if prefix else name)
    elif isinstance(value, list) and value:
        for item in value[:10]:
            yield from _paths(item, prefix)
    elif prefix:
        yield prefix


def _step(value: Any, path: str, option: str) -> tuple[str, str]:
    """The key that `path` starts with, which may itself hold dots, and the rest."""
    if isinstance(value, dict):
        name = path
        while name and name not in value:
            name = name.rpartition(".")[0]
        if name:
            return name, path[len(name) + 1 :]
    raise BadRecordError(f"no field {path!r} among ({field_names(value)}); choose another {option}")


def _id_at(value: Any, path: str) -> str:
    while path:
        name, path = _step(value, path, "--id-field")
        value = value[name]
    return id_of(value)
