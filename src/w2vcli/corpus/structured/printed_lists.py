"""Lists of tokens in a table's cells, as pandas prints them: `['학교', '에']`."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress

from w2vcli.corpus.structured.fields import text_of

_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++""")
# Python and JSON part the items with commas, and NumPy with white space alone.
_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_ITEM.pattern})[\s,]*+)*+\]\s*")


def are_lists(cells: Iterable[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return bool(filled) and all(map(_LIST.fullmatch, filled))


def text_of_cell(cell: str) -> str:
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
