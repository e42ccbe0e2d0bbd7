"""The one reader of CSV, TSV and the like.

The first lines settle the separator, the width and the header; the rest is streamed. Where those
lines have two readings, the table is refused.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from w2vcli.errors import W2VError
from w2vcli.files.reading import MAX_LINE_CHARACTERS

SPACES = " "
"""As a separator, any run of white space."""
SEPARATORS = ("\t", ";", ",")

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1 << 22
_NUMBER = re.compile(r"\s*[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?\s*")
_NOT_A_DECIMAL_COMMA = re.compile(r"(?<!\d),|,(?!\d)")
_MISSING_VALUE = re.compile(r"|[-?]|#?n/?a|nan|null|none|-?inf", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d]\w{0,30}")
_USUAL_HEADING = re.compile(
    r"(\w+[ _]?)?(id|index|word|text|sentence|document|title|body|content|review|comment|label"
    r"|category|class|score|target|question|answer)s?([ _]?[\da-d])?"
    r"|(번호|단어|문장|제목|본문|내용|리뷰|댓글|라벨|레이블|분류|점수|평점|질문|답변) ?\d?",
    re.IGNORECASE,
)


class Row(NamedTuple):
    line: int
    """Where the row starts, counting from 1."""
    cells: list[str]


class NotATableError(W2VError):
    """No separator cuts most lines into the same number of cells."""


def number(cell: str) -> float | None:
    """The value of a finite number with a decimal point or comma."""
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else None


def is_usual_heading(cell: str) -> bool:
    return bool(_USUAL_HEADING.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or holds what spreadsheets and data frames write for that."""
    return bool(_MISSING_VALUE.fullmatch(cell.strip()))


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
        min_width: int = 2,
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
            layout = self._plain_reading([each for each in layouts if each.width >= min_width])
        self._splitter = layout.splitter
        self.separator, self.quoting = layout.splitter.separator, layout.splitter.quoting
        self.width = layout.width
        self.regularity = layout.regularity
        """The share of the first rows that have `width` cells."""
        header = layout.header or _find_header(layout.rows, self.width)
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
        return _numeric_columns(self.sample)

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
            if not headings and _may_be_header(self.sample):
                raise W2VError(
                    f"{self.source}: the first row may be a header or a record; "
                    f"give {option} a heading, adding a header if there is none"
                )
            return index
        if headings.count(wanted) == 1:
            return headings.index(wanted)
        fault = "several columns are called" if wanted in headings else "there is no column"
        raise W2VError(
            f"{self.source}: {fault} {wanted!r}; give {option} one of: {self.describe_columns()}"
        )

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
            # One quoted cell may span many lines, so the sample grows while a quote is open.
            if size > _SAMPLE_CHARACTERS and lines > 2:
                break
            if lines >= _SAMPLE_LINES and lines % _SAMPLE_LINES == 0 and _ends_a_row(head):
                break
        return head

    def _layout(self, separator: str, names: set[str]) -> "_Layout":
        splitter = _Splitter(separator, self._comment)
        if separator == "\t":
            splitter.quoting = not _quotes_are_text(self._head)
        rows = [row for row in splitter.rows(self._head) if not self.is_comment(row)]
        header = next(
            (row for row in rows if names and names <= {*map(str.strip, row.cells)}), None
        )
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        # Of equally common widths the last row's wins, since titles come first.
        last = len(rows[-1].cells) if rows else 0
        width = max(widths, key=lambda width: (widths[width], width == last), default=1)
        width = len(header.cells) if header else width
        rows = [row for row in splitter.rows(self._head, width) if not self.is_comment(row)]
        if width == 1:  # Only tabs leave the commas of a lone column's text alone.
            header = header if separator == "\t" and header is not None else None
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


class _Splitter:
    def __init__(self, separator: str, comment: re.Pattern[str] | None) -> None:
        self.separator = separator
        self.quoting = True
        self._comment = comment

    def rows(self, lines: Iterable[str], width: int | None = None) -> Iterator[Row]:
        """`width`, once it is known, tells a quotation mark that is text from one that quotes."""
        source, number = iter(lines), 1
        pending: deque[str] = deque()
        while True:
            pending.extend(islice(source, not pending))
            if not pending:
                return
            cells, used = self.take_row(pending, source, width)
            if cells:
                yield Row(number, cells)
            number += used

    def take_row(
        self, pending: deque[str], source: Iterator[str], width: int | None
    ) -> tuple[list[str], int]:
        """The cells of the row that `pending` starts with, none if it is blank, and its lines.

        A quoted cell may go on into `source`.
        """
        line = pending.popleft().removeprefix("\ufeff")  # Files joined with `cat` have several.
        if self._comment and self._comment.match(line):
            return [line.strip()], 1
        cells, lines = self._split(line), 1
        if self.quoting and '"' in line:
            more = iter(lambda: pending.popleft() if pending else next(source, None), None)
            quoted, used = self._unquote(chain([line], more))
            if quoted and not self._is_text(quoted, used, width):
                cells, lines = quoted, len(used)
            else:
                pending.extendleft(reversed(used[1:]))
        if width and len(cells) > width and not "".join(cells[width:]).strip():
            del cells[width:]  # Spreadsheets pad rows with empty cells.
        # In a table of one column, a blank line is an empty cell.
        return cells if len(cells) > 1 or width == 1 or line.strip() else [], lines

    def _split(self, line: str) -> list[str]:
        if self.separator == SPACES:
            return line.split()
        return line.rstrip("\r\n").split(self.separator)

    def _unquote(self, lines: Iterator[str]) -> tuple[list[str] | None, list[str]]:
        """The next row as CSV has it, or None if it breaks CSV's rules, and the lines it took."""
        used: list[str] = []

        def noted() -> Iterator[str]:
            for line in lines:
                used.append(line)
                yield line

        spaced = self.separator == SPACES
        text = [" ".join(next(noted()).split())] if spaced else noted()
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            return next(reader), used
        except csv.Error:
            return None, used

    def _is_text(self, quoted: list[str], lines: list[str], width: int | None) -> bool:
        """Whether quotation marks that CSV would accept only happen to pair up."""
        if not width or width == 1 or (len(quoted) == width and self.separator != "\t"):
            return False
        each_fits = all(len(self._split(line)) == width for line in lines)
        return each_fits and (len(quoted) != width or len(lines) > 1)


class _Layout(NamedTuple):
    splitter: _Splitter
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


def _quotes_are_text(lines: list[str]) -> bool:
    """A writer that quotes cells also quotes each one that holds a quotation mark."""
    try:
        rows = list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error as error:
        return "end of data" not in str(error)  # The sample may end inside a cell.
    if len({line.count("\t") for line in lines}) == 1 < len({len(row) for row in rows if row}):
        return True  # Marks that happen to pair up across cells.
    return any('"' in cell for row in rows for cell in row) and '""' not in "".join(lines)


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    def is_numeric(cells: Sequence[str]) -> bool:
        given = [cell for cell in cells if not is_missing(cell)]
        return 2 * sum(number(cell) is not None for cell in given) > len(given)

    return [column for column, cells in enumerate(zip(*rows, strict=True)) if is_numeric(cells)]


def _find_header(rows: list[Row], width: int) -> Row | None:
    """The first row that fills the table's width, if it names the columns."""
    full = [row for row in rows if len(row.cells) == width]
    while len(full) > 1 and not "".join(full[0].cells[1:]).strip():  # A padded title.
        del full[0]
    if not full:
        return None
    cells, below = [cell.strip() for cell in full[0].cells], [row.cells for row in full[1:]]
    numeric = _numeric_columns(below)
    over_numbers = [cells[column] for column in numeric]
    if any(number(cell) is None and not is_missing(cell) for cell in over_numbers):
        return full[0]
    # A data frame numbers the columns that have no name.
    if cells in (_counting(width), ["", *_counting(width - 1)]) and width > 2:
        return full[0]
    if len(numeric) > 1 and over_numbers == _counting(len(numeric)):
        whole = all(row[column].strip().isdecimal() for row in below for column in numeric)
        return None if whole else full[0]
    if any(map(_NUMBER.fullmatch, cells)) or _recurs(cells, below):
        return None
    usual = sum(map(is_usual_heading, cells))
    over_index = numeric == [0] and not cells[0]
    return full[0] if over_index or 2 * usual > width else None


def _may_be_header(rows: list[list[str]]) -> bool:
    """Whether the first row is bare names, over rows that mostly are not."""
    bare = [all(map(_NAME.fullmatch, row)) for row in rows]
    return bare[0] and 2 * sum(bare[1:]) < len(bare) - 1 and not _recurs(rows[0], rows[1:])


def _recurs(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a cell comes again in its column, as a label does and a heading does not."""
    return any(
        a and a == b for row in rows if row != cells for a, b in zip(cells, row, strict=True)
    )


def _counting(length: int) -> list[str]:
    return list(map(str, range(length)))
