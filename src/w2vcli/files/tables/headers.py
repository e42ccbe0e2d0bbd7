"""Telling a header from a record."""

import re

from w2vcli.files.tables.cells import is_missing, number, numeric_columns
from w2vcli.files.tables.rows import Row

_NAME = re.compile(r"[^\W\d]\w{0,30}")
_STARTS_AS_A_WORD = re.compile(r"\W*[^\W\d]|\d+[^\W\de]")
_USUAL_HEADING = re.compile(
    r"(\w+[ _]?)?(id|index|word|text|sentence|document|title|body|content|review|comment|label"
    r"|category|class|score|target|question|answer)s?([ _]?[\da-d])?"
    r"|(번호|단어|문장|제목|본문|내용|리뷰|댓글|라벨|레이블|분류|점수|평점|질문|답변) ?\d?",
    re.IGNORECASE,
)


def is_usual_heading(cell: str) -> bool:
    return bool(_USUAL_HEADING.fullmatch(cell))


def find_named_header(rows: list[Row], names: set[str]) -> Row | None:
    """The row that holds `names`, unless records stand above it: then it is one of them."""
    for place, row in enumerate(rows):
        if names and names <= {*map(str.strip, row.cells)}:
            alike = [above for above in rows[:place] if _is_filled(above, len(row.cells))]
            return row if len(alike) <= 1 else None
    return None


def find_header(rows: list[Row], width: int) -> Row | None:
    """The first row that fills the table's width, if it names the columns."""
    full = [row for row in rows if len(row.cells) == width]
    while len(full) > 1 and not _is_filled(full[0], width):
        del full[0]
    if len(full) > 2 and _names_numbers(full[1:]) and all(map(is_usual_heading, full[1].cells)):
        return full[1]  # The row above it only groups the columns.
    if not full or _names_numbers(full):
        return full[0] if full else None
    cells, below = [cell.strip() for cell in full[0].cells], [row.cells for row in full[1:]]
    numeric = numeric_columns(below)
    over_numbers = [cells[column] for column in numeric]
    # A data frame numbers the columns that have no name.
    if cells in (_counting(width), ["", *_counting(width - 1)]) and width > 2:
        return full[0]
    if len(numeric) > 1 and over_numbers == _counting(len(numeric)):
        whole = all(row[column].strip().isdecimal() for row in below for column in numeric)
        return None if whole else full[0]
    if any(number(cell) is not None for cell in cells) or _recurs(cells, below):
        return None
    usual = sum(map(is_usual_heading, cells))
    over_index = numeric == [0] and not cells[0]
    return full[0] if over_index or 2 * usual > width else None


def may_be_header(rows: list[list[str]]) -> bool:
    """Whether the first row is bare names, over rows that mostly are not."""
    bare = [all(map(_NAME.fullmatch, row)) for row in rows]
    return bare[0] and 2 * sum(bare[1:]) < len(bare) - 1 and not _recurs(rows[0], rows[1:])


def _names_numbers(rows: list[Row]) -> bool:
    """Whether the first row has a word where the others have numbers. `7.5?` is a bad number."""
    first, *below = (row.cells for row in rows)
    if any(cell.endswith(".") and cell.count(" ") > 2 for cell in first):  # A sentence.
        return False
    cells = (first[column] for column in numeric_columns(below))
    return any(_STARTS_AS_A_WORD.match(cell) and not is_missing(cell) for cell in cells)


def _recurs(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a cell comes again in its column, as a label does and a heading does not."""
    return any(
        a and a == b for row in rows if row != cells for a, b in zip(cells, row, strict=True)
    )


def _counting(length: int) -> list[str]:
    return list(map(str, range(length)))


def _is_filled(row: Row, width: int) -> bool:
    """A spreadsheet pads a title to the table's width."""
    return len(row.cells) == width and bool("".join(row.cells[min(1, width - 1) :]).strip())
