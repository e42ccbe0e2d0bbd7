"""A column of CSV or TSV."""

import re
from collections.abc import Iterator
from itertools import chain

from w2vcli.corpus.blocks import Block, TextFile
from w2vcli.corpus.structured import fields
from w2vcli.corpus.structured.fields import Selection, SkippedRecords
from w2vcli.errors import W2VError
from w2vcli.files import plain_suffix
from w2vcli.files.tables import NotATableError, Table, is_usual_heading

# A few words, without the punctuation of a sentence or the space that follows a comma in one.
_NAME = r"[^\W\d][\w.:/#%()-]{0,40}(?: [\w.:/#%()-]{1,40}){0,3}"
_HEADING = rf'(?:{_NAME}(?<![.:])|"{_NAME}"|\d{{1,3}}|"")?'
_HEADER = re.compile(rf"{_HEADING}(?:[\t,;]{_HEADING})+\s*")
_MOST_TITLE_LINES = 5


def is_table(file: TextFile) -> bool:
    """Whether the file plainly is one. Prose and tokens may hold commas and tabs too."""
    suffix = plain_suffix(file.path)
    top = file.head[:4096].decode(errors="replace").splitlines()[: _MOST_TITLE_LINES + 1]
    headers = [line for line in top if _HEADER.fullmatch(line)]
    if not (headers or "\t" in top[0] or suffix in (".csv", ".tsv")):
        return False
    lines = [line.decode(errors="replace") for line in file.head_lines]
    try:
        table = Table(lines, file.name)
    except NotATableError:
        return suffix in (".csv", ".tsv") and is_usual_heading(top[0].strip('" '))
    except W2VError:  # Two separators fit.
        return suffix == ".csv"
    if table.regularity < 0.9 or not table.sample:
        return suffix == ".csv" and table.header is not None
    if suffix == ".csv":
        return True
    if table.header and _HEADER.fullmatch(table.separator.join(table.header)):
        return True
    # With no sure header, only sentences beside ids, labels or bare names make a table.
    has_sentences = any(map(_are_sentences, zip(*table.sample, strict=True)))
    has_names = top[0] in headers and " " not in top[0]
    has_ids = table.separator == "\t" and (suffix == ".tsv" or bool(table.numeric_columns))
    return has_sentences and len(table.sample) > 3 and (has_names or has_ids)


def read(file: TextFile, selection: Selection) -> Iterator[Block]:
    named = {"--field": selection.field, "--id-field": selection.id_field}
    wanted = {option: name for option, name in named.items() if name is not None}
    table = _open(file, list(wanted.values()))
    if selection.field is None:
        raise fields.needs_field(file, "a table", table.describe_columns())
    columns = [table.column(name, option) for option, name in wanted.items()]
    return _blocks(file, selection, table, columns[0], columns[-1])


def _open(file: TextFile, columns: list[str]) -> Table:
    lines = chain.from_iterable(file.line_batches())
    if not columns and is_usual_heading(first := file.head_lines[0].decode().strip('"\r\n ')):
        columns = [first]
    try:
        return Table(lines, file.name, columns)
    except NotATableError:
        raise file.error(
            f"no field {columns[0]!r}: this is not a table with that column, nor Parquet or "
            "JSON; leave out --field for plain text"
        ) from None


def _blocks(
    file: TextFile, selection: Selection, table: Table, column: int, id_column: int
) -> Iterator[Block]:
    skipped, count = SkippedRecords(file, selection), 0

    def replace(line: int, fault: str) -> list[list[str]]:
        return [[""] * table.width for _ in skipped.add(line, fault)]

    for rows in table.batches(replace):
        count += len(rows)
        ids = [row[id_column].strip() for row in rows] if selection.id_field else []
        yield fields.block_of(file, selection, [row[column] for row in rows], ids)
    skipped.report(count)


def _are_sentences(cells: tuple[str, ...]) -> bool:
    return 2 * sum(" " in cell.strip() for cell in cells) > len(cells)
