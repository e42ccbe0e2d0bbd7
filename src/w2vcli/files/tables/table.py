"""A table: its layout, as its first lines show it, and then its rows."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from w2vcli.errors import W2VError
from w2vcli.files.reading import MAX_LINE_CHARACTERS
from w2vcli.files.tables.cells import numeric_columns
from w2vcli.files.tables.headers import find_header, find_named_header, may_be_header
from w2vcli.files.tables.rows import SEPARATORS, Row, Splitter, quotes_are_text

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1 << 22
_NOT_A_DECIMAL_COMMA = re.compile(r"(?<!\d),|,(?!\d)")


class NotATableError(W2VError):
    """No separator cuts most lines into the same number of cells."""


class Table:
    """Rows of cells, to be read once.

    `lines` keep their line ends, as `read_lines` gives them. `columns` are the names or numbers
    that the user asked for; the line that holds those names is the header. A line that `comment`
    matches is a row of one cell, and has no say in the layout.
    """

    def __init__(
        self,
        lines: Iterable[str],
        source: str,
        columns: Sequence[str] = (),
        *,
        separators: Sequence[str] = SEPARATORS,
        comment: re.Pattern[str] | None = None,
    ) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
        self.source = source
        self._comment = comment
        self._rest = iter(lines)
        self._head = self._read_head()
        names = {column for column in columns if not column.isdecimal()}
        layouts = [self._layout(separator, names) for separator in separators]
        if named := [layout for layout in layouts if layout.header]:
            layout = max(named, key=lambda layout: (layout.width > 1, layout.fitting))
        else:
            layout = self._plain_reading([each for each in layouts if each.width > 1])
        self._splitter = layout.splitter
        self.separator, self.quoting = layout.splitter.separator, layout.splitter.quoting
        self.width = layout.width
        self.regularity = layout.regularity
        """The share of the first rows that have `width` cells."""
        header = layout.header or find_header(layout.rows, self.width)
        self.header_line = header.line if header else 0
        self.header = [cell.strip() for cell in header.cells] if header else None
        """Lines above a header are titles, and are passed over."""
        self.sample = [
            row.cells
            for row in layout.rows
            if row.line > self.header_line and len(row.cells) == self.width
        ]
        """The first rows of full width, without the header."""

    def __iter__(self) -> Iterator[Row]:
        """Every row under the header. One that has not `width` cells is an error."""
        for row in self.ragged_rows():
            if len(row.cells) != self.width:
                raise W2VError(f"{self.source}, line {row.line}: {self.describe_misfit(row.cells)}")
            yield row

    def take_row(self, pending: deque[str], source: Iterator[str], line: int) -> tuple[Row, int]:
        """For a caller that reads regular rows in a faster way: one row, and its number of lines.

        It starts in `pending`, at `line` of the file, and may go on into `source`. A title, a
        header or a blank line has no cells.
        """
        cells, lines = self._splitter.take_row(pending, source, self.width)
        is_data = line > self.header_line and not self._is_header(cells)
        return Row(line, cells if is_data else []), lines

    def ragged_rows(self) -> Iterator[Row]:
        """Every row but titles and the header, whatever its width, comments included."""
        for row in self._splitter.rows(chain(self._head, self._rest), self.width):
            if row.line > self.header_line:
                if not self._is_header(row.cells):
                    yield row
            elif row.line < self.header_line and self.is_comment(row):
                yield row

    def is_comment(self, row: Row) -> bool:
        return len(row.cells) == 1 and self._is_comment(row.cells[0])

    @cached_property
    def numeric_columns(self) -> list[int]:
        """Where most rows of the sample have a number."""
        return numeric_columns(self.sample)

    def column(self, wanted: str, option: str) -> int:
        """The index of a column that `option` gave by its heading, or by its number from 1."""
        headings = self.header or []
        if wanted.isdecimal() and 1 <= int(wanted) <= self.width:
            index = int(wanted) - 1
            if wanted in headings and headings[index] != wanted:
                raise W2VError(
                    f"{self.source}: {option} {wanted} is a column's number and another's heading; "
                    f"write 0{wanted} for the first, or 0{headings.index(wanted) + 1} for the other"
                )
            if not headings and may_be_header(self.sample):
                raise W2VError(
                    f"{self.source}: the first row may be a header or a record; "
                    f"give {option} a heading, adding a header if there is none"
                )
            return index
        if headings.count(wanted) == 1:
            return headings.index(wanted)
        if places := [str(place) for place, name in enumerate(headings, 1) if name == wanted]:
            fault, choices = "several columns are called", ", ".join(places)
        else:
            fault, choices = "there is no column", self.describe_columns()
        raise W2VError(f"{self.source}: {fault} {wanted!r}; give {option} one of: {choices}")

    def describe_columns(self) -> str:
        """For a message: the headings, or else each column's number and first cell."""
        cells = self.header or self.sample[0]
        shown = [
            cell[:40] if self.header and cell else f"{place} ({cell[:20]!r})"
            for place, cell in enumerate(cells[:20], 1)
        ]
        return ", ".join(shown + ["..."] * (len(cells) > len(shown)))

    def _is_header(self, cells: list[str]) -> bool:
        """Files joined with `cat` repeat it. A lone cell may well equal its heading, though."""
        return self.width > 1 and cells == self.header

    def describe_misfit(self, cells: list[str]) -> str:
        return (
            f"expected {self.width} columns, found {len(cells)}; "
            "quote a cell that holds the separator or a line end"
        )

    def _is_comment(self, line: str) -> bool:
        return bool(self._comment and self._comment.match(line))

    def _read_head(self) -> list[str]:
        head: list[str] = []
        lines = size = 0
        for line in self._rest:
            head.append(line)
            size += len(line)
            lines += bool(line.strip()) and not self._is_comment(line)
            if size > _SAMPLE_CHARACTERS and lines > 2:
                break
            # One quoted cell may span many lines, so the sample grows while a quote is open.
            if lines >= _SAMPLE_LINES and lines % _SAMPLE_LINES == 0 and _ends_a_row(head):
                break
        return head

    def _layout(self, separator: str, names: set[str]) -> "_Layout":
        splitter = Splitter(separator, self._comment)
        if separator == "\t":
            splitter.quoting = not quotes_are_text(self._head)
        rows = [row for row in splitter.rows(self._head) if not self.is_comment(row)]
        header = find_named_header(rows, names)
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        # Of equally common widths the last row's wins, since titles come first.
        last = len(rows[-1].cells) if rows else 0
        width = max(widths, key=lambda width: (widths[width], width == last), default=1)
        width = len(header.cells) if header else width
        rows = [row for row in splitter.rows(self._head, width) if not self.is_comment(row)]
        if width == 1 and separator != "\t":  # Only tabs leave a lone column's commas alone.
            header = None
        return _Layout(splitter, width, rows, header)

    def _plain_reading(self, layouts: list["_Layout"]) -> "_Layout":
        """The layout that most rows fit. Tabs are rare in text and spaces common, so tabs lead."""
        fits = {each.splitter.separator: each for each in layouts if each.is_plausible}
        lines = (line for line in self._head if not self._is_comment(line))
        if len(fits) > 1 and "," in fits:
            separating = sum(1 for line in lines if _NOT_A_DECIMAL_COMMA.search(line))
            if 2 * separating <= fits[","].fitting:
                del fits[","]
        if "\t" not in fits and ";" in fits and "," in fits:
            if fits[";"].misfits == fits[","].misfits:
                raise W2VError(
                    f"{self.source}: both commas and semicolons could part the columns; "
                    "add a header, or save the table with tabs"
                )
            return min(fits[";"], fits[","], key=lambda layout: layout.misfits)
        if not fits:
            raise NotATableError(f"{self.source}: not a table: its lines have no columns in common")
        return next(iter(fits.values()))


class _Layout(NamedTuple):
    splitter: Splitter
    width: int
    rows: list[Row]
    header: Row | None
    """The first row that holds the names asked for."""

    @property
    def fitting(self) -> int:
        return sum(len(row.cells) == self.width for row in self.rows)

    @property
    def misfits(self) -> int:
        return len(self.rows) - self.fitting

    @property
    def regularity(self) -> float:
        """Lines at the top that lack the separator are titles, and count for nothing."""
        top = next((n for n, row in enumerate(self.rows) if len(row.cells) > 1), 0)
        return self.fitting / max(len(self.rows) - min(top, 5), 1)

    @property
    def is_plausible(self) -> bool:
        return self.regularity > 0.5


def _ends_a_row(lines: list[str]) -> bool:
    return sum(line.count('"') for line in lines) % 2 == 0 or len(lines) > 20 * _SAMPLE_LINES
