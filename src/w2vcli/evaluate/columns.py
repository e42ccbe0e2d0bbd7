"""Which kind of set a table holds, and in which columns. Two readings are an error."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple, NoReturn, TypeAlias

from w2vcli.errors import UsageError, W2VError
from w2vcli.evaluate.set_files import SetRow
from w2vcli.files.tables import Table, is_missing, number

Kind: TypeAlias = Literal["analogies", "pairs", "sentence-pairs", "labelled-texts"]

_SAMPLE_ROWS = 1000
# Fewer rising numbers than this may well be ratings that happen to be in order.
_MIN_NUMBERED_ROWS = 5
_YEARS = range(1800, 2200)
_MAX_CATEGORIES = 50


def _headings(pattern: str) -> re.Pattern[str]:
    """Matches a heading that holds one of these words, in any case."""
    return re.compile(rf"(?<![a-z])({pattern})(?![a-z])", re.IGNORECASE)


_MEAN = _headings("mean|average|avg|gold|평균")
_RATING = _headings("score|rating|sim|similarity|simlex|relatedness|human|점수|유사도")
_LABEL = _headings("label|class|sentiment|polarity|라벨|레이블|감성|감정|분류")
_CATEGORY = _headings("category|type|section|relation|genre|pos|source|split|유형|범주|품사")
_NO_RATING = _headings("id|idx|index|no|row|unnamed|year|date|sd|std|stdev|count|번호|순번|연도")
_SENTENCE = _headings("sentence|sent|text|document|review|문장|본문|리뷰")
_MEMBER = re.compile(r"(word|w|term|item|sentence|sent|s|text|단어|문장)[ _]?[1-4a-d]", re.I)


class Layout(NamedTuple):
    kind: Kind
    columns: list[int]
    """A, B, C and D; or A, B and the rating; or the text and its label."""
    section: int | None = None
    """The column that names each analogy's section."""


class _Column:
    def __init__(self, index: int, heading: str, cells: Sequence[str]) -> None:
        self.index, self.heading = index, heading
        self.cells = [cell for cell in cells if cell]
        given = [number(cell) for cell in self.cells if not is_missing(cell)]
        self.numbers = [value for value in given if value is not None]
        self.is_numeric = 2 * len(self.numbers) > len(given) and not _MEMBER.fullmatch(heading)

    def is_called(self, headings: re.Pattern[str]) -> bool:
        return bool(headings.search(self.heading))

    @property
    def mean_words(self) -> float:
        return sum(len(cell.split()) for cell in self.cells) / max(len(self.cells), 1)

    @property
    def holds_sentences(self) -> bool:
        stops = sum(" " in cell and cell.endswith((".", "?", "!")) for cell in self.cells)
        return self.is_called(_SENTENCE) or self.mean_words >= 2.5 or 2 * stops > len(self.cells)

    @property
    def is_category(self) -> bool:
        distinct = len(set(self.cells))
        return self.is_called(_CATEGORY) or distinct <= min(len(self.cells) / 3, _MAX_CATEGORIES)

    @property
    def is_bookkeeping(self) -> bool:
        """Row numbers, years and the like."""
        if self.is_called(_NO_RATING):
            return True
        if not self.is_numeric or any(map(self.is_called, (_MEAN, _RATING, _LABEL))):
            return False
        if not all(value.is_integer() for value in self.numbers):
            return False
        rising = all(a < b for a, b in pairwise(self.numbers))
        is_long = len(self.numbers) >= _MIN_NUMBERED_ROWS
        counts_from_start = self.index == 0 and self.numbers[0] in (0, 1)
        numbered = rising and (is_long or counts_from_start)
        return numbered or all(int(value) in _YEARS for value in self.numbers)


def split_columns(columns: str | Sequence[str | int] | None) -> list[str]:
    """`--columns` as a list, which is empty if it was not given."""
    if columns is None:
        return []
    parts = columns.split(",") if isinstance(columns, str) else columns
    names = [str(part).strip() for part in parts]
    if not 2 <= len(names) <= 4 or not all(names) or len(set(names)) < len(names):
        raise UsageError("--columns takes different columns: A,B,SCORE or A,B,C,D or TEXT,LABEL")
    return names


def find_layout(table: Table, rows: list[SetRow], wanted: Sequence[str]) -> Layout:
    full = [row.cells for row in rows if len(row.cells) == table.width]
    if not full:
        raise W2VError(f"{table.source}: holds no items")
    sample = zip(*full[:: len(full) // _SAMPLE_ROWS + 1], strict=True)
    headings = table.header or [""] * table.width
    columns = [_Column(at, headings[at], cells) for at, cells in enumerate(sample)]
    if wanted:
        chosen = [columns[at] for at in _find_columns(table, wanted)]
        if len({column.index for column in chosen}) < len(chosen):
            raise UsageError(f"{table.source}: --columns names one column twice")
        return _layout(chosen)
    return _plain_layout(table, [column for column in columns if column.cells])


def _find_columns(table: Table, wanted: Sequence[str]) -> list[int]:
    """Where raters' headings are numbers, `1,2,3` may mean either. Mostly one makes no sense."""
    by_heading = {heading: at for at, heading in enumerate(table.header or ())}
    by_place = {name: at for name, at in by_heading.items() if not name.isdecimal()}
    by_place |= {str(at + 1): at for at in range(table.width)}
    readings = {
        tuple(places[name] for name in wanted)
        for places in (by_heading, by_place)
        if all(name in places for name in wanted)
    }
    sensible = [
        list(columns)
        for columns in readings
        if len(set(columns)) == len(columns) and columns[0] not in table.numeric_columns
    ]
    if len(sensible) == 1 and any(name.isdecimal() and name in by_heading for name in wanted):
        return sensible[0]
    return [table.column(name, "--columns") for name in wanted]


def _layout(chosen: list[_Column], section: int | None = None) -> Layout:
    kinds: dict[int, Kind] = {2: "labelled-texts", 3: "pairs", 4: "analogies"}
    of_sentences = len(chosen) == 3 and any(column.holds_sentences for column in chosen[:2])
    kind = "sentence-pairs" if of_sentences else kinds[len(chosen)]
    return Layout(kind, [column.index for column in chosen], section)


def _plain_layout(table: Table, columns: list[_Column]) -> Layout:
    useful = [column for column in columns if not column.is_bookkeeping]
    numeric = [column for column in useful if column.is_numeric]
    texts = [column for column in useful if not column.is_numeric]
    if len(columns) == 3 and not texts and columns[2] in numeric:  # Two ids and a rating.
        if any(column.is_called(_NO_RATING) for column in columns[:1]) and len(useful) == 2:
            _refuse(table, "which two columns are the pair")
        return _layout(columns)
    members = [column for column in texts if _MEMBER.fullmatch(column.heading)]
    long = [column for column in texts if column.holds_sentences]
    varied = [column for column in texts if not column.is_category]
    if len(long) == 1 and not members:
        return _layout([long[0], _label(table, [c for c in useful if c is not long[0]])])
    if len(useful) == 2 and texts and max(column.mean_words for column in texts) > 1.5:
        text, label = sorted(useful, key=lambda column: -column.mean_words)
        return _layout([text, _label(table, [label])])
    if not numeric:
        four = next((words for words in (texts, members, varied) if len(words) == 4), None)
        if four is None or long:
            _refuse(table, "what kind of set this is")
        others = [column.index for column in texts if column not in four]
        if len(members) >= 3:  # Their headings give their order, and the answer comes last.
            four = sorted(four, key=lambda c: c.heading[-1] if c in members else "~")
        return _layout(four, others[0] if len(others) == 1 else None)
    rating = _rating(table, numeric)
    before = [column for column in texts if column.index < rating.index]
    two = next((words for words in (texts, members, long, varied, before) if len(words) == 2), None)
    if two is None or len(members) > 2:
        _refuse(table, "which two columns are the pair")
    if rating.is_called(_LABEL) and two == long != members:  # As in title, body and label.
        _refuse(table, "whether these are rated pairs or labelled texts")
    return _layout([*two, rating])


def _rating(table: Table, numeric: list[_Column]) -> _Column:
    named = ([column for column in numeric if column.is_called(name)] for name in (_MEAN, _RATING))
    candidates = next(filter(None, named), numeric)
    if len(candidates) > 1:
        _refuse(table, "which column is the rating")
    return candidates[0]


def _label(table: Table, others: list[_Column]) -> _Column:
    candidates = [column for column in others if column.is_called(_LABEL)] or [
        column for column in others if 2 * len(set(column.cells)) <= len(column.cells)
    ]
    if len(candidates) != 1:
        _refuse(table, "which column labels the texts")
    return candidates[0]


def _refuse(table: Table, question: str) -> NoReturn:
    raise W2VError(
        f"{table.source}: cannot tell {question}; give --columns A,B,SCORE or A,B,C,D or "
        f"TEXT,LABEL from: {table.describe_columns()}"
    )
