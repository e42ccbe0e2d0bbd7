"""What a cell holds."""

import re
import unicodedata
from collections.abc import Sequence

_NUMBER = re.compile(r"\s*[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?\s*")
_MISSING_VALUE = re.compile(
    r"|[-?]|#?n/?a|#[a-z/0]+[!?]|nan|null|none|-?inf(inity)?", re.IGNORECASE
)


def number(cell: str) -> float | None:
    """The value of a finite number with a decimal point or comma, in digits of any width."""
    cell = unicodedata.normalize("NFKC", cell)
    return float(cell.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(cell) else None


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or holds what spreadsheets and data frames write for that."""
    return bool(_MISSING_VALUE.fullmatch(cell.strip()))


def numeric_columns(rows: list[list[str]]) -> list[int]:
    def is_numeric(cells: Sequence[str]) -> bool:
        given = [cell for cell in cells if not is_missing(cell)]
        return 2 * sum(number(cell) is not None for cell in given) > len(given)

    return [column for column, cells in enumerate(zip(*rows, strict=True)) if is_numeric(cells)]
