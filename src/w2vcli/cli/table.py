"""Rows on stdout: a table on a terminal, TSV in a pipe, or JSON Lines."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from w2vcli.escaping import as_cell, printable

_LINES_A_WRITE = 256
_RAW_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class Column(NamedTuple):
    name: str
    """The heading on a terminal, and the key in JSON."""
    format: str = ""
    """A format specification, such as `.4f`. A column that has one is aligned right."""


def print_rows(
    columns: Sequence[Column],
    rows: Iterable[Sequence[Any]],
    *,
    as_json: bool = False,
    title: str | None = None,
) -> None:
    """Print and flush. Only a terminal shows `title`.

    None is an empty cell, or null in JSON. In TSV, a float32 vector takes a cell a number.
    """
    if as_json:
        names = [column.name for column in columns]
        print_json(dict(zip(names, row, strict=True)) for row in rows)
        return
    formats = [column.format for column in columns]
    cells = (map(_cell, row, formats) for row in rows)
    if sys.stdout.isatty():
        _draw(columns, cells, title)
    else:
        _write(map("\t".join, cells))


def print_json(records: Iterable[Mapping[str, Any]]) -> None:
    """Print and flush one line a record. Values may be NumPy's."""
    encode = json.JSONEncoder(ensure_ascii=False, default=lambda value: value.tolist()).encode
    _write(_RAW_IN_JSON.sub(lambda m: f"\\u{ord(m[0]):04x}", encode(record)) for record in records)


def _write(lines: Iterator[str]) -> None:
    """Many lines a call, since under PYTHONUNBUFFERED each call is a system call."""
    while some := list(islice(lines, _LINES_A_WRITE)):
        sys.stdout.write("\n".join(some) + "\n")
    sys.stdout.flush()


def _cell(value: Any, specification: str) -> str:
    if getattr(value, "ndim", 0):
        from w2vcli.formats import keyed

        separator = " " if sys.stdout.isatty() else "\t"
        return str(keyed.print_rows(None, value[None], separator=separator), "ascii").strip()
    return "" if value is None else as_cell(format(value, specification))


def _draw(columns: Sequence[Column], rows: Iterable[Iterable[str]], title: str | None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name, specification in columns:
        justify: Any = "right" if specification else "left"
        table.add_column(Text(printable(name)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    terminal = Console()
    if title is not None:
        terminal.print(Text(f"\n{printable(title)}", style="bold cyan"))
    terminal.print(table)
