"""Vocabulary files: UTF-8 lines of `word SP count`, as `w2v vocab`, GloVe and the C tool write."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, islice, pairwise

import numpy as np

from w2vcli.corpus.blocks import MAX_TOKEN_BYTES, open_text
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.tally import Counts
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, open_output
from w2vcli.files.tables import SEPARATORS, SPACES, NotATableError, Row, Table
from w2vcli.native.cleaning import blank_wide_spaces, find_broken
from w2vcli.native.word_order import count_lines
from w2vcli.text.normal_form import normalise
from w2vcli.vocab import Vocab

_MAX_TOTAL = 2**63 - 1
_SAMPLE_LINES = 100
_ENTRY = re.compile(r"\s*\S+\s+\d+\s*")
_TABLE_MARKS = re.compile(r'(".+"|\S+[,;])\s')
_COMMENT = re.compile(r"#+\s+[^\s\d]")  # With a number after it, the mark is a word.
# 5.000 is not here: it may be five or five thousand.
_COUNT = re.compile(r"(\d{1,19}|\d{1,3}((,| +)\d{3}){1,6})(\.00?)?|\d(\.\d+)?[eE]\+?\d\d?")
_COUNT_HEADING = re.compile(r".*(count|freq|occur|빈도|횟수).*|n", re.IGNORECASE)
_ID_HEADING = re.compile(r"(\w+[ _])?(id|idx|index|rank)|번호|순위", re.IGNORECASE)
_TOTAL_HEADING = re.compile("total|sum|합계|총계", re.IGNORECASE)
_TOO_FEW_TO_JUDGE = 10


def write_vocab(batches: Iterable[Counts], path: StrPath, threads: int | None = None) -> None:
    with open_output(path, threads) as file:
        for batch in batches:
            file.write(count_lines(*batch))


def read_vocab(path: StrPath, options: ReadOptions) -> Vocab:
    """Most frequent first; or, if the file lists words or gives them ids, in that order, uncounted.

    Words are normalised as the corpus is, and those that become equal add their counts.
    """
    name = input_name(path)
    lines = _lines(path, options.lowercase)
    head = list(islice(lines, _SAMPLE_LINES))
    sample, lines = [line for line in head if line.strip()], chain(head, lines)
    if not sample:
        raise W2VError(f"{name}: the vocabulary is empty; `w2v vocab` writes one")
    if 2 * sum(bool(re.search(r"\S[\s,;]+\S", line)) for line in sample) < len(sample):
        return Vocab(list(dict.fromkeys(_word(name, row) for row in _split_at_spaces(lines))))
    # Tokens may hold commas and quotation marks, so those mean a table only if every line has them.
    if all(map(_ENTRY.fullmatch, sample)) and not all(map(_TABLE_MARKS.match, sample)):
        heading, rows = "", _split_at_spaces(lines)
    else:
        heading, rows = _read_table(name, lines, sample)
    entries = [_entry(name, row) for row in rows]
    if _ID_HEADING.fullmatch(heading) or (not heading and _are_ids([n for _, n in entries])):
        return Vocab(list(dict.fromkeys(word for word, _ in sorted(entries, key=lambda e: e[1]))))
    return _by_count(name, entries)


def _lines(path: StrPath, lowercase: bool) -> Iterator[str]:
    with open_text(path, ReadOptions()) as file:
        for block in file.blocks():
            blank_wide_spaces(block.text)
            is_text = find_broken(block.text) < 0
            for number, line in enumerate(block.lines(), (block.lines_before or 0) + 1):
                if not is_text and re.search("[\0\udc80-\udcff]", line):
                    fault = "not valid UTF-8; save it so, whatever the corpus's --encoding is"
                    raise file.error(fault, number)
                if len(line) > MAX_TOKEN_BYTES + 30:
                    raise file.error(
                        "too long for a word and its count; is this the corpus?", number
                    )
                yield normalise(line, lowercase)


def _split_at_spaces(lines: Iterable[str]) -> Iterator[Row]:
    return (Row(number, cells) for number, line in enumerate(lines, 1) if (cells := line.split()))


def _read_table(name: str, lines: Iterable[str], sample: list[str]) -> tuple[str, Iterator[Row]]:
    """The heading of the numbers, if there is one, and the rows without their empty cells."""
    # A comma or a semicolon is a word too.
    usual = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in sample) > len(sample)]
    try:
        table = Table(lines, name, separators=(*usual, SPACES), comment=_COMMENT)
    except NotATableError:
        raise W2VError(f"{name}: expected a word and then its count on each line") from None
    header = table.header or []
    first = int(header[:1] == [""])  # pandas numbers the rows in a column with no heading.
    rows: Iterator[Row] = (row for row in table.ragged_rows() if not table.is_comment(row))
    heading = next(filter(None, header[first + 1 :]), "")
    if header and not (_COUNT_HEADING.fullmatch(heading) or _ID_HEADING.fullmatch(heading)):
        heading, rows = "", chain([Row(table.header_line, header)], rows)
    tidied = (Row(line, [*filter(None, map(str.strip, cells[first:]))]) for line, cells in rows)
    return heading, (row for row in tidied if row.cells)


def _entry(name: str, row: Row) -> tuple[str, int]:
    word, *rest = row.cells
    if len(rest) == 1 and len(word.split()) == 1 and _COUNT.fullmatch(rest[0]):
        count = int(rest[0]) if rest[0].isdecimal() else Decimal(re.sub("[, ]", "", rest[0]))
        if count == int(count):
            return word, int(count)
    raise W2VError(
        f"{name}, line {row.line}: expected a word and then its count, a whole number, "
        f"but found {' '.join(row.cells)[:60]!r}"
    )


def _word(name: str, row: Row) -> str:
    if len(row.cells) > 1:
        found = " ".join(row.cells)[:60]
        raise W2VError(f"{name}, line {row.line}: expected one word, but found {found!r}")
    return row.cells[0]


def _are_ids(numbers: list[int]) -> bool:
    """Counts tie, fall and are above 0. Ids rise, or else use each number once."""
    if len(numbers) < 2 or all(a >= b for a, b in pairwise(numbers)):
        return False
    rises = all(a < b for a, b in pairwise(numbers))
    is_dense = len({*numbers}) == len(numbers) == max(numbers) - min(numbers) + 1
    return (rises or is_dense) and (min(numbers) == 0 or len(numbers) >= _TOO_FEW_TO_JUDGE)


def _by_count(name: str, entries: list[tuple[str, int]]) -> Vocab:
    counts: dict[str, int] = {}
    for word, count in entries:
        counts[word] = counts.get(word, 0) + count
    total = sum(counts.values())
    if not 0 < total <= _MAX_TOTAL:
        raise W2VError(f"{name}: the counts must add up to between 1 and {_MAX_TOTAL:,}")
    last = next(reversed(counts))
    if len(counts) > 2 and _TOTAL_HEADING.fullmatch(last) and 2 * counts[last] == total:
        del counts[last]  # A spreadsheet's sum.
    words = sorted(counts, key=counts.__getitem__, reverse=True)
    return Vocab(words, np.array([counts[word] for word in words], np.int64))
