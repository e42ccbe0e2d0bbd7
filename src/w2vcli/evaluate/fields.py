"""The lines of a set as rows of fields, whichever separator and section marks it uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from w2vcli.errors import W2VError
from w2vcli.files import StrPath, check_encoding, input_name, open_input

_MAX_BYTES = 1 << 28
# In order of preference; None is any white space.
_SEPARATORS = ("\t", ";", ",", None)
_SAMPLE_LINES = 200
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_NOT_A_DECIMAL_COMMA = re.compile(r"(?<!\d),|,(?!\d)")
_PADDING = ' \t;,"'

T = TypeVar("T")


class Row(NamedTuple):
    line: int
    fields: list[str]
    section: str
    """Empty before the first section."""


class Table(NamedTuple):
    rows: list[Row]
    separator: str | None
    width: int
    """The most common number of fields."""

    def numeric_columns(self) -> list[int]:
        """Where most rows have a number."""
        typical = [row.fields for row in _sample(self.rows) if len(row.fields) == self.width]
        return [
            column
            for column, cells in enumerate(zip(*typical, strict=True))
            if 2 * sum(number(cell) is not None for cell in cells) >= len(cells)
        ]


def number(text: str) -> float | None:
    """The value of a finite number with a decimal point or comma."""
    return float(text.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(text) else None


def read_lines(path: StrPath, encoding: str) -> list[str]:
    check_encoding(encoding)
    with open_input(path) as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise W2VError(f"{input_name(path)}: a set may hold at most 256 MiB; is this the vectors?")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len((data[: error.start] + b".").splitlines())
        raise W2VError(
            f"{input_name(path)}, line {line}: not valid {encoding}; "
            "name the file's encoding with --encoding, such as cp949 or utf-16"
        ) from error
    # Files joined with `cat` keep a byte order mark at the start of each part.
    return re.split("\r\n|\r|\n", text.replace("\ufeff", ""))


def read_table(lines: Sequence[str], min_width: int = 3) -> Table:
    content = list(_content(lines))
    sample = [text for _, text, _ in _sample(content)]
    fits = [_fit(sample, separator, min_width) for separator in _SEPARATORS]
    # White space fits whatever tabs fit, so it must win by more than a few stray lines.
    best = max(rows for rows, _ in fits)
    separator, width = next(
        (separator, width)
        for separator, (rows, width) in zip(_SEPARATORS, fits, strict=True)
        if 2 * rows > best or not best
    )
    # Above the first separator, `Ratings of 2024` is a title and not a pair.
    top = next((line for line, text, _ in content if (separator or "") in text.strip()), 0)
    rows = [
        Row(line, _split(text, separator) if line >= top else [text.strip()], section)
        for line, text, section in content
    ]
    return Table(rows, separator, width)


def _sample(items: list[T]) -> list[T]:
    return items[:: len(items) // _SAMPLE_LINES + 1]


def _content(lines: Sequence[str]) -> Iterator[tuple[int, str, str]]:
    """Each line that is no comment, with its number and its section.

    `#` starts a comment, which also names a section in a file that has no `:` sections.
    """
    section, has_colon_sections = "", False
    for line, text in enumerate(lines, 1):
        bare = text.strip().strip(_PADDING)
        # `:)` may be a word; a section's name follows a space or stands alone.
        if bare.startswith(":") and re.fullmatch(r":(\s.*|[^\s;,]*)", bare):
            section, has_colon_sections = bare[1:].strip(_PADDING), True
        elif bare.startswith("#"):
            section = section if has_colon_sections else bare.strip("# ")
        elif bare:
            yield line, text, section


def _fit(sample: list[str], separator: str | None, min_width: int) -> tuple[int, int]:
    """How many lines `separator` cuts into the same number of fields, and that number."""
    if separator == ",":
        sample = list(filter(_NOT_A_DECIMAL_COMMA.search, sample))
    widths = Counter(len(_split(text, separator)) for text in sample if (separator or "") in text)
    wide_enough = ((n, -width) for width, n in widths.items() if width >= min_width)
    rows, width = max(wide_enough, default=(0, 0))
    return rows, -width


def _split(text: str, separator: str | None) -> list[str]:
    if separator is None or separator not in text.strip():
        if '"' not in text:
            return text.split()
        text, separator = " ".join(text.split()), " "
    fields = text.split(separator)
    if '"' in text:
        with suppress(csv.Error):  # A lone quotation mark is a word.
            (fields,) = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
    fields = [field.strip() for field in fields]
    # Spreadsheets pad rows with empty cells.
    filled = [column for column, field in enumerate(fields) if field]
    return fields[filled[0] : filled[-1] + 1] if filled else []
