"""Vectors in CSV, or in any table with headings, as data frames and spreadsheets save them."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from w2vcli.files.tables import SEPARATORS, SPACES, NotATableError, Row, Table, number
from w2vcli.formats import keyed, text
from w2vcli.formats.source import HEAD_BYTES, Source
from w2vcli.model import Floats, Model
from w2vcli.vocab import PackedWords

_SAMPLE_LINES = 12
_CELLS_AT_ONCE = 1 << 17
_INDEX_HEADING = re.compile(r"|index|id|unnamed: 0|column1", re.IGNORECASE)
_OTHER_HEADING = re.compile(r"\w*id|counts?|freq\w*|rank|label|class|cluster", re.IGNORECASE)
_KEY_HEADING = re.compile(
    r"|(word|token|term|key|item|name|label|index|\w*id)s?|단어|unnamed: 0", re.IGNORECASE
)


class Layout(NamedTuple):
    separator: str
    key: int | None
    """The column of the words. A bare matrix has none."""
    values: list[int]
    header: list[str] | None


def recognises(source: Source) -> bool:
    """Rows of a word and its values between blanks are left to the faster text reader."""
    layout = layout_of(source)
    return layout is not None and (
        layout.header is not None or layout.separator in ",;" or layout.key != 0
    )


def read(source: Source, limit: int | None) -> Model:
    words, vectors = read_rows(source, limit)
    return keyed.assemble(source, PackedWords.of(words), vectors)


def read_rows(source: Source, limit: int | None) -> tuple[list[str], Floats]:
    layout = layout_of(source)
    assert layout
    dim = len(layout.values)
    source.check_shape(1, dim)
    lines = (line for block in text.whole_lines(source) for line in _decode(block))
    table = Table(lines, source.name, separators=[layout.separator])
    # A first row with a faulty value looks like a header to `Table`.
    faulty = [Row(1, table.header)] if table.header and not layout.header else []
    filled = (row for row in chain(faulty, table) if "".join(row.cells).strip())
    rows = islice((row for row in filled if row.cells != layout.header), limit)
    words: list[str] = []
    vectors = np.empty((0, dim), np.float32)
    while batch := list(islice(rows, _CELLS_AT_ONCE // dim + 1)):
        vectors.resize((len(words) + len(batch), dim), refcheck=False)
        vectors[len(words) :] = _parse_values(source, batch, layout)
        words += (key.strip(" ") or key for key in (row.cells[layout.key or 0] for row in batch))
    source.check_shape(*vectors.shape)
    return words, vectors


def layout_of(source: Source) -> Layout | None:
    """None unless the first lines are columns of numbers, with few others beside them."""
    lines = list(islice(filter(str.strip, _decode(source.head)), _SAMPLE_LINES))
    if len(source.head) == HEAD_BYTES and lines[1:] and not lines[-1].endswith(("\r", "\n")):
        del lines[-1]
    for separator in (*SEPARATORS, SPACES):
        try:
            table = Table(lines, source.name, separators=[separator])
        except NotATableError:
            continue
        if not table.numeric_columns:
            continue
        header = _header(source, table)
        if layout := _choose_columns(source, table, header):
            return layout
    return None


def _header(source: Source, table: Table) -> list[str] | None:
    """A row with one faulty value must not pass for a header, and nor must `cat 0 1`."""
    cells = table.header or table.sample[0]
    if table.header and all(number(cells[column]) is None for column in table.numeric_columns):
        return cells
    numbers = [cell for cell in cells if number(cell) is not None]
    counting = [str(n) for n in range(len(numbers) + 1)]
    if len(numbers) < 2 or numbers not in (counting[:-1], counting[1:]):
        return None
    names = [cell for cell in cells if number(cell) is None]
    if all(map(_KEY_HEADING.fullmatch, names)) and (names or table.header):
        return cells
    if table.separator == SPACES or not table.header:
        return None
    raise source.error(
        f"the first row may be a header or the vector of {names[0]!r}; "
        "name that column 'word', or write the values with decimal points"
    )


def _choose_columns(source: Source, table: Table, header: list[str] | None) -> Layout | None:
    rows = [cells for cells in table.sample if cells != header]
    # A separator at the end of each line makes an empty column.
    columns = [column for column in range(table.width) if any(row[column].strip() for row in rows)]
    values = _value_columns(table.numeric_columns, header)
    is_named_alike = header and len({_stem(header[column]) for column in columns}) == 1
    first_cells = [cells[0] for cells in rows]
    if values == columns and not (is_named_alike or _are_values(first_cells, table.separator)):
        values = values[1:]
    others = [column for column in columns if column not in values]
    if header and len(others) > 1 and others[0] == 0 and _INDEX_HEADING.fullmatch(header[0]):
        del others[0]
    if header and len(others) > 1:
        names = ", ".join(repr(header[column]) for column in others[:5])
        raise source.error(
            f"expected one column of words beside the values, found {names}; remove the others"
        )
    # With no headings to go by, `1,000 0.5 0.25` is a key and two values.
    is_last = others == columns[-1:] and len(values) > 1 and table.separator in ",;"
    is_plain = others in ([], [0]) or is_last
    if not values or not (header or is_plain):
        return None
    return Layout(table.separator, others[0] if others else None, values, header)


def _value_columns(numeric: list[int], header: list[str] | None) -> list[int]:
    """Dimensions are side by side and named alike, as in d1, d2. An id or a count is none."""
    if numeric[1:] and numeric[0] == 0 and numeric[1] > 1:
        numeric = numeric[1:]
    if not header:
        return numeric
    stem, count = Counter(map(_stem, header)).most_common(1)[0]
    if count > 1:
        return [column for column in numeric if _stem(header[column]) == stem]
    return [column for column in numeric if not _OTHER_HEADING.fullmatch(header[column])]


def _stem(heading: str) -> str:
    return re.sub(r"\d+", "#", heading)


def _are_values(cells: list[str], separator: str) -> bool:
    """Words may be numbers too, such as ids, but then they are whole or have others among them."""
    marks = "[-.]" if separator == SPACES else "[-.,]"
    return None not in map(number, cells) and any(re.search(marks, cell) for cell in cells)


def _parse_values(source: Source, rows: list[Row], layout: Layout) -> Floats:
    """By the text reader, which rounds exactly and is fast."""
    pick, dim = itemgetter(*layout.values, layout.values[0]), len(layout.values)
    lines = [" ".join(pick(row.cells)[:dim]) for row in rows]
    block = "".join(f"_ {line}\n" for line in lines).encode(errors="surrogateescape")
    scanned = text.scan(block if layout.separator == "," else block.replace(b",", b"."), dim)
    if scanned.keys.text != b"_" * len(rows):
        bad = next((n for n, key in enumerate(np.diff(scanned.keys.offsets)) if key != 1), None)
        at = min(len(scanned.vectors) if bad is None else bad, len(rows) - 1)
        raise source.error(
            f"line {rows[at].line}: expected {dim} finite numbers, found "
            f"{keyed.quote(lines[at].encode(errors='replace'))}; correct or remove the row"
        )
    return scanned.vectors


def _decode(lines: bytes) -> Iterator[str]:
    return io.StringIO(lines.decode("utf-8-sig", "surrogateescape"), newline="")
