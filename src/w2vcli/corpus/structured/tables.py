"""A column of CSV or TSV."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from w2vcli.corpus.blocks import BLOCK_BYTES, Block, TextFile
from w2vcli.corpus.structured import fields, printed_lists
from w2vcli.corpus.structured.fields import Selection, SkippedRecords
from w2vcli.errors import W2VError
from w2vcli.files.tables import SEPARATORS, NotATableError, Table, is_usual_heading
from w2vcli.native.cleaning import unfilled
from w2vcli.native.table_rows import take_regular_rows

# A few words, without the punctuation of a sentence or the space that follows a comma in one.
_NAME = r"[^\W\d][\w.:/#%()-]{0,40}(?: [\w.:/#%()-]{1,40}){0,3}"
_HEADING = rf'(?:{_NAME}(?<![.:])|"{_NAME}"|\d{{1,3}}|"")?'
_HEADER = re.compile(rf"{_HEADING}(?:[\t,;]{_HEADING})+\s*")
_PIPED_HEADER = re.compile(rb"\w+(?:\|\w+)+[\r\n]")
_MOST_TITLE_LINES = 5
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")


def is_table(file: TextFile) -> bool:
    """Whether the file plainly is one. Prose and tokens may hold commas and tabs too."""
    suffix = file.suffix
    top = file.head[:4096].decode(errors="replace").splitlines()[: _MOST_TITLE_LINES + 1]
    if _PIPED_HEADER.match(file.head):
        top = [line.replace("|", "\t") for line in top]
    headers = [line for line in top if _HEADER.fullmatch(line)]
    if not (headers or "\t" in top[0] or suffix in (".csv", ".tsv")):
        return False
    lines = [line.decode(errors="replace") for line in file.head_lines]
    try:
        table = Table(lines, file.name, separators=_separators(file))
    except NotATableError:
        return suffix in (".csv", ".tsv") and bool(_lone_heading(file))
    except W2VError:  # Two separators fit.
        return suffix == ".csv"
    if table.regularity < 0.9 or not table.sample:
        return suffix == ".csv" and table.header is not None
    if suffix == ".csv":
        return True
    if table.header and _HEADER.fullmatch("\t".join(table.header)):
        return True
    # With no sure header, only sentences beside ids, labels or bare names make a table.
    has_sentences = any(map(_are_sentences, zip(*table.sample, strict=True)))
    has_names = top[0] in headers and " " not in top[0]
    has_ids = table.separator == "\t" and (suffix == ".tsv" or bool(table.numeric_columns))
    return has_sentences and len(table.sample) > 3 and (has_names or has_ids)


def read(file: TextFile, selection: Selection) -> Iterator[Block]:
    named = {"--field": selection.field, "--id-field": selection.id_field}
    wanted = {option: name for option, name in named.items() if name is not None}
    blocks = file.whole_lines()
    sampled: list[Block] = []

    def sample() -> Iterator[str]:
        for block in blocks:
            sampled.append(block)
            yield from block.lines()

    table = _open(file, sample(), list(wanted.values()))
    if selection.field is None:
        raise fields.needs_field(file, "a table", table.describe_columns())
    columns = [table.column(name, option) for option, name in wanted.items()]
    has_lists = printed_lists.are_lists(cells[columns[0]] for cells in table.sample)
    reading = selection._replace(one_line=selection.one_line or has_lists)
    found = _ColumnReader(file, reading, table, columns, chain(sampled, blocks)).blocks()
    return printed_lists.unpack(file, selection, found) if has_lists else found


def _open(file: TextFile, lines: Iterator[str], columns: list[str]) -> Table:
    try:
        return Table(lines, file.name, columns or _lone_heading(file), separators=_separators(file))
    except NotATableError:
        if not columns:
            raise file.error(
                "its first lines look like a table; if it is text, give --plain"
            ) from None
        raise file.error(
            f"no field {columns[0]!r}: this is not a table with that column, nor Parquet or "
            "JSON; leave out --field for plain text"
        ) from None


def _separators(file: TextFile) -> Sequence[str]:
    """Databases export with `|`, but tagged tokens hold it too, so only a header vouches for it."""
    return "|" if _PIPED_HEADER.match(file.head) else SEPARATORS


def _lone_heading(file: TextFile) -> list[str]:
    first = file.head[:100].decode(errors="replace").splitlines()[0].strip('" ')
    return [first] * is_usual_heading(first)


class _Layout(NamedTuple):
    separator: str
    quoting: bool
    width: int
    header: bytes
    """How a row starts that may repeat the header."""


class _ColumnReader:
    """Takes runs of regular rows natively, and each other row through `Table`."""

    def __init__(
        self,
        file: TextFile,
        selection: Selection,
        table: Table,
        columns: list[int],
        blocks: Iterator[Block],
    ) -> None:
        self._file, self._selection, self._table = file, selection, table
        self._columns = columns
        """That of the text, and perhaps that of the ids."""
        self._blocks = blocks
        self._layout = _Layout(table.separator, table.quoting, table.width, b"")
        self._skipped = SkippedRecords(file, selection)
        self._text, self._at = bytearray(), 0
        self._line, self._rows = 1, 0
        self._pending: deque[str] = deque()
        """Lines that were read in search of a closing quotation mark."""

    def blocks(self) -> Iterator[Block]:
        cells = [bytearray() for _ in self._columns]
        while self._pending or self._has_text():
            if not self._pending and self._line > self._table.header_line:
                self._take_regular(cells)
            if self._pending or self._at < len(self._text):
                self._take_one(cells)
            if len(cells[0]) >= BLOCK_BYTES // 4:
                yield self._block(*cells)
                cells = [bytearray() for _ in self._columns]
        if cells[0]:
            yield self._block(*cells)
        self._skipped.report(self._rows)

    def _take_regular(self, cells: list[bytearray]) -> None:
        out = unfilled(len(self._text) - self._at)
        for taken, column, one_line in self._wanted(cells):
            stop, rows, lines, size = take_regular_rows(
                self._text, self._at, self._layout, column, one_line, out
            )
            taken += memoryview(out)[:size]
        self._at, self._line, self._rows = stop, self._line + lines, self._rows + rows

    def _take_one(self, cells: list[bytearray]) -> None:
        table, source = self._table, iter(self._next_line, "")
        self._pending.extend(islice(source, not self._pending))
        if self._line == table.header_line and table.width > 1:
            header = self._pending[0].rstrip("\r\n").encode(errors="surrogateescape")
            self._layout = self._layout._replace(header=header)
        row, lines = table.take_row(self._pending, source, self._line)
        self._line += lines
        self._rows += bool(row.cells)
        if row.cells and len(row.cells) != table.width:
            stand_ins = self._skipped.add(row.line, table.describe_misfit(row.cells))
            row.cells[:] = [""] * table.width * len(stand_ins)
        for taken, column, one_line in self._wanted(cells) if row.cells else ():
            text = fields.on_one_line(row.cells[column]) if one_line else row.cells[column]
            taken += f"{text}\n".encode(errors="surrogateescape")

    def _wanted(self, cells: list[bytearray]) -> Iterator[tuple[bytearray, int, bool]]:
        return zip(cells, self._columns, (self._selection.one_line, True), strict=False)

    def _block(self, text: bytearray, ids: bytearray | None = None) -> Block:
        keys = None if ids is None else ids.decode(errors="surrogateescape").split("\n")[:-1]
        return Block(text, self._file.path, ids=keys and [key.strip() for key in keys])

    def _has_text(self) -> bool:
        if self._at == len(self._text):
            self._text, self._at = next(self._blocks, Block(bytearray())).text, 0
        return bool(self._text)

    def _next_line(self) -> str:
        if not self._has_text() or not (line := _LINE.match(self._text, self._at)):
            return ""
        self._at = line.end()
        return line[0].decode(errors="surrogateescape")


def _are_sentences(cells: tuple[str, ...]) -> bool:
    return 2 * sum(" " in cell.strip() for cell in cells) > len(cells)
