"""Reading an evaluation set, whose kind is recognised by its content."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias, TypeVar

from w2vcli.errors import W2VError
from w2vcli.evaluate.analogies import AnalogySet
from w2vcli.evaluate.fields import Row, Table, number, read_lines, read_table
from w2vcli.evaluate.pairs import Pair, PairSet
from w2vcli.evaluate.tagged import TaggedSet, looks_tagged, parse_tagged
from w2vcli.files import StrPath, input_name

EvalSet: TypeAlias = AnalogySet | PairSet | TaggedSet
Item = TypeVar("Item")

_LINES_REPORTED = 10
_RATING_HEADING = re.compile("score|sim|mean|rating|average|gold|점수|유사도|평균", re.IGNORECASE)
_MISSING_VALUE = re.compile(r"n/?a|nan|null|none|inf", re.IGNORECASE)
_ANALOGY_HEADING = re.compile(r"(word|단어)([ _]?)[1a] \1\2[2b] \1\2[3c] .+", re.IGNORECASE)
_MARKED_WORD = re.compile("<b>.*</b>")

_log = logging.getLogger(__name__)


def read_set(path: StrPath, encoding: str = "utf-8") -> EvalSet:
    source = input_name(path)
    name = Path(source).name
    lines = read_lines(path, encoding)
    if looks_tagged(lines):
        return parse_tagged(source, lines)._replace(name=name)
    if sum("<b>" in line for line in lines) * 2 > sum(bool(line.strip()) for line in lines):
        # Running text is full of commas and quotation marks, so only tabs separate.
        cells = (list(map(str.strip, line.split("\t"))) for line in lines)
        rows = [Row(line, fields, "") for line, fields in enumerate(cells, 1) if any(fields)]
        expected = "a number, two words each with its part of speech, two contexts and a rating"
        return PairSet(name, *_items(source, rows, _pair_in_context, expected))
    table = read_table(lines)
    numeric = table.numeric_columns()
    words = [column for column in range(table.width) if column not in numeric]
    if len(words) == 4 and numeric in ([], [0]):
        return AnalogySet(name, *_analogies(source, table, words))
    if len(words) >= 2 and numeric:
        return PairSet(name, *_pairs(source, table, words, numeric))
    if numeric[-1:] == [2] and table.width == 3:
        return PairSet(name, *_pairs(source, table, [0, 1], [2]))
    raise W2VError(
        f"{source}: {'not an evaluation set' if table.rows else 'holds no items'}; a line should "
        "hold four words (an analogy), two words and a rating, or a token and its entity tag"
    )


def _analogies(source: str, table: Table, columns: list[int]) -> tuple[list[list[str]], list[str]]:
    rows = table.rows
    if _ANALOGY_HEADING.fullmatch(" ".join(rows[0].fields)) and len(rows) > 1:
        rows = rows[1:]

    def question(fields: list[str]) -> list[str] | None:
        return fields[columns[0] :] if len(fields) == table.width and all(fields) else None

    return _items(source, rows, question, "four words")


def _pairs(
    source: str, table: Table, words: list[int], numeric: list[int]
) -> tuple[list[Pair], list[str]]:
    first, second = words[:2]
    # A number before the words is the rating only if none follows; it is usually an index.
    ratings = [column for column in numeric if column > second] or numeric[-1:]
    rating = _choose_rating(source, table, ratings)
    needed = max(second, rating) + 1

    def pair(fields: list[str]) -> Pair | None:
        if len(fields) < needed or len(fields) > table.width == needed:
            return None
        value = number(fields[rating])
        complete = fields[first] and fields[second]
        return (
            Pair((fields[first], fields[second]), value) if complete and value is not None else None
        )

    return _items(source, table.rows, pair, "two words and a rating")


def _choose_rating(source: str, table: Table, columns: list[int]) -> int:
    """The column that a heading calls the rating, or else the first of `columns`."""
    headings: list[str] = []
    for row in table.rows:
        if any(number(cell) is not None for cell in row.fields[columns[0] : columns[0] + 1]):
            break
        headings = row.fields if len(row.fields) > 2 else headings
    if table.separator == "," and len(headings) <= columns[0] + 1:
        for row in table.rows:
            digits = row.fields[columns[0] :]
            if len(digits) == 2 and all(map(str.isdigit, digits)):
                raise W2VError(
                    f"{source}, line {row.line}: '{','.join(digits)}' is one number or two; "
                    "write decimals with a point, or add a header that names each column"
                )
    if len(columns) == 1:
        return columns[0]
    named = [
        c for c in columns if len(headings) == table.width and _RATING_HEADING.search(headings[c])
    ]
    column = (named or columns)[0]
    _log.info(f"{source}: several columns hold numbers; the rating is column {column + 1}")
    return column


def _pair_in_context(fields: list[str]) -> Pair | None:
    """SCWS's layout, where each rater's own rating follows the mean."""
    if len(fields) < 8 or not all(map(_MARKED_WORD.search, fields[5:7])):
        return None
    rating = number(fields[7])
    return None if rating is None else Pair((fields[1], fields[3]), rating, (fields[5], fields[6]))


def _items(
    source: str, rows: list[Row], parse: Callable[[list[str]], Item | None], expected: str
) -> tuple[list[Item], list[str]]:
    """The rows that parse, and their sections. Every other row but a header is reported."""
    items, sections, unread = [], [], []
    for row in rows:
        if (item := parse(row.fields)) is not None:
            items.append(item)
            sections.append(row.section)
        elif items or not _is_heading(row):
            unread.append(row)
        elif rows[-1] is not row and len(row.fields) != len(rows[-1].fields):
            _log.info(f"{source}, line {row.line}: taken as a title: {_quote(row)}")
    if not items:
        raise W2VError(f"{source}: no line holds {expected}")
    # As errors, because a score that lacks some of its items must not pass for the whole.
    for row in unread[:_LINES_REPORTED]:
        _log.error(f"{source}, line {row.line}: left out: expected {expected}, found {_quote(row)}")
    if len(unread) > _LINES_REPORTED:
        _log.error(f"{source}: {len(unread):,} lines in all were left out")
    return items, sections


def _is_heading(row: Row) -> bool:
    """Whether a line above the first item is a title or header, rather than a damaged item."""
    last = row.fields[-1]
    return not (_MISSING_VALUE.fullmatch(last) or (len(row.fields) == 3 and not last[0].isalpha()))


def _quote(row: Row) -> str:
    return f"'{' '.join(row.fields)[:80]}'"
