"""Lists of tokens as Python prints them, in a table's cells or on lines: `['학교', '에']`."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from w2vcli.corpus.blocks import Block, TextFile
from w2vcli.corpus.structured.fields import (
    BadRecordError,
    Selection,
    SkippedRecords,
    block_of,
    text_of,
)

_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++""")
# Python and JSON part the items with commas, and NumPy with white space alone.
_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_ITEM.pattern})[\s,]*+)*+\]\s*")


def are_lists(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return bool(filled) and all(map(_LIST.fullmatch, filled))


def fill_lines(file: TextFile) -> bool:
    lines = (line.decode(errors="replace") for line in file.head_lines)
    return file.head.startswith(b"[") and are_lists(lines)


def read_lines(file: TextFile, selection: Selection) -> Iterator[Block]:
    return unpack(file, selection, file.whole_lines())


def unpack(file: TextFile, selection: Selection, blocks: Iterable[Block]) -> Iterator[Block]:
    """Each line of the blocks is a list."""
    skipped, number = SkippedRecords(file, selection, "list"), 0
    for block in blocks:
        texts = []
        for line in block.lines():
            number += 1
            try:
                texts.append(_text(line.rstrip("\r\n")))
            except BadRecordError as fault:
                skipped.add(number, fault)
                texts.append("")  # The ids stay in step.
        yield block_of(file, selection, texts, block.ids or [])
    skipped.report(number)


def _text(cell: str) -> str:
    """What the same list gives in JSON. Any other cell is text."""
    if not _LIST.fullmatch(cell):
        return cell
    return text_of(list(map(_value, _ITEM.findall(cell))))


def _value(item: str) -> str:
    if "\\" in item:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return str(parse(item)).encode().decode()  # Half of a surrogate pair fails here.
    return item[1:-1] if item[0] in "'\"" else item
