"""Cutting lines into cells with `csv`, but for quotation marks that are only text."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

SPACES = " "
"""As a separator, any run of white space."""
SEPARATORS = ("\t", ";", ",")


class Row(NamedTuple):
    line: int
    """Where the row starts, counting from 1."""
    cells: list[str]


class Splitter:
    def __init__(self, separator: str, comment: re.Pattern[str] | None) -> None:
        self.separator = separator
        self.quoting = True
        self._comment = comment

    def rows(self, lines: Iterable[str], width: int | None = None) -> Iterator[Row]:
        """`width`, once it is known, tells a quotation mark that is text from one that quotes."""
        source, number = iter(lines), 1
        pending: deque[str] = deque()
        for line in source:
            pending.append(line)
            while pending:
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


def quotes_are_text(lines: list[str]) -> bool:
    """A writer that quotes cells also quotes each one that holds a quotation mark."""
    try:
        rows = list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error as error:
        return "end of data" not in str(error)  # The sample may end inside a cell.
    if len({line.count("\t") for line in lines}) == 1 < len({len(row) for row in rows if row}):
        return True  # Marks that happen to pair up across cells.
    return any('"' in cell for row in rows for cell in row) and '""' not in "".join(lines)
