"""A set's file as lines, and as rows that fall into sections."""

import logging
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, read_lines
from w2vcli.files.tables import SEPARATORS, SPACES, Table, is_usual_heading

_MAX_CHARACTERS = 1 << 28
_MAX_TITLES = 10
_PADDING = ' \t;,"'
# `#N/A` and `#REF!` are cells. `:)` may be a word; a section's name follows a space or is alone.
_COMMENT = r'[\s"\ufeff]*(#(?!N/A|[A-Z/0]+[!?])|:\s|:[^\s;,]*[\s;,"]*$)'

_log = logging.getLogger(__name__)


class SetRow(NamedTuple):
    line: int
    cells: list[str]
    section: str
    """Empty before the first section."""

    def quote(self) -> str:
        return repr(" ".join(self.cells).strip()[:80])


def read_set_lines(path: StrPath, encoding: str) -> list[str]:
    lines, size = [], 0
    for line in read_lines(path, encoding):
        lines.append(line.removeprefix("\ufeff"))  # Files joined with `cat` have one for each part.
        if (size := size + len(line)) > _MAX_CHARACTERS:
            raise W2VError(
                f"{input_name(path)}: a set may hold at most {_MAX_CHARACTERS:,} characters; "
                "is this the vectors?"
            )
    return lines


def open_table(
    lines: list[str], source: str, columns: Sequence[str] = (), text_separator: str | None = None
) -> Table:
    """A text may start with `#`, so a line that holds `text_separator` is no comment."""
    comment = f"(?!.*{text_separator}){_COMMENT}" if text_separator else _COMMENT
    separators = [text_separator] if text_separator else [*SEPARATORS, SPACES]
    return Table(lines, source, columns, separators=separators, comment=re.compile(comment))


def read_rows(table: Table) -> list[SetRow]:
    """Every row but titles and comments, whatever its width.

    `:` starts a section. So does a `#` comment, in a file that has no `:` sections.
    """
    rows = []
    section, has_colon_sections = "", False
    for row in table.ragged_rows():
        if table.is_comment(row):
            mark = row.cells[0].strip(_PADDING)
            has_colon_sections |= mark.startswith(":")
            if mark.startswith(":") or not has_colon_sections:
                section = mark.lstrip(":#").strip(_PADDING + "#")
        elif any(cells := list(map(str.strip, row.cells))):
            rows.append(SetRow(row.line, cells, section))
    if table.header and not any(map(is_usual_heading, table.header)):
        header = SetRow(table.header_line, table.header, "")
        _log.info(f"{table.source}, line {header.line}: taken as the header: {header.quote()}")
    titles = 0 if table.header else _count_titles(rows, table)
    for title in rows[:titles]:
        _log.info(f"{table.source}, line {title.line}: taken as a title: {title.quote()}")
    return rows[titles:]


def _count_titles(rows: list[SetRow], table: Table) -> int:
    """A title has one cell, or a gap below it. Any other odd line is a damaged item."""
    titles = 0
    for place, (row, below) in enumerate(pairwise(rows[: _MAX_TITLES + 1]), 1):
        if len(row.cells) == table.width and any(row.cells[1:]):
            break
        is_header = table.separator == SPACES and any(map(is_usual_heading, row.cells))
        if is_header or not any(row.cells[1:]) or below.line > row.line + 1:
            titles = place
    return titles
