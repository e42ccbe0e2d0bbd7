"""Vocabulary files: UTF-8 lines of `word SP count`, as `w2v vocab`, GloVe and the C tool write."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from itertools import chain, islice, pairwise
from typing import TypeAlias

import numpy as np

from w2vcli.corpus.blocks import MAX_TOKEN_BYTES, open_text
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.tally import Counts
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, open_output
from w2vcli.native.cleaning import blank_wide_spaces
from w2vcli.native.word_order import count_lines
from w2vcli.text.normal_form import normalise
from w2vcli.vocab import Vocab

_MAX_TOTAL = 2**63 - 1
_SAMPLE_LINES = 100
_HEADING_LINES = 6
_LINE_END = re.compile("\r\n?|\n")
# 5.000 is not here: it may be five or five thousand.
_COUNT = re.compile(r"(\d{1,19}|\d{1,3}((,| +)\d{3}){1,6})(\.00?)?|\d(\.\d+)?[eE]\+?\d\d?")
_COUNT_HEADING = re.compile(r".*(count|freq|occur|빈도|횟수).*|n", re.IGNORECASE)
_TOTAL_HEADING = re.compile("total|sum|합계|총계", re.IGNORECASE)

_Split: TypeAlias = Callable[[str], list[str]]


def write_vocab(batches: Iterable[Counts], path: StrPath, threads: int | None = None) -> None:
    with open_output(path, threads) as file:
        for batch in batches:
            file.write(count_lines(*batch))


def read_vocab(path: StrPath, options: ReadOptions) -> Vocab:
    """Most frequent first; or, if the file only lists words, in its order and without counts.

    Words are normalised as the corpus is, and those that become equal add their counts.
    """
    name = input_name(path)
    lines = _lines(path, options.lowercase)
    sample = list(islice(lines, _SAMPLE_LINES))
    if not sample:
        raise W2VError(f"{name}: the vocabulary is empty; `w2v vocab` writes one")
    split = _choose_split([line for _, line in sample])
    if split is None:
        return Vocab(list(dict.fromkeys(_word(name, *line) for line in chain(sample, lines))))
    counts: dict[str, int] = {}
    for number, line in chain(sample[_count_headings(sample, split) :], lines):
        fields = split(line)
        if (count := _count(fields)) is not None:
            counts[fields[0]] = counts.get(fields[0], 0) + count
        elif fields:
            raise W2VError(
                f"{name}, line {number}: expected a word and then its count, a whole number, "
                f"but found {line[:60]!r}"
            )
    total = sum(counts.values())
    if not 0 < total <= _MAX_TOTAL:
        raise W2VError(f"{name}: the counts must add up to between 1 and {_MAX_TOTAL:,}")
    last = next(reversed(counts))
    if len(counts) > 2 and _TOTAL_HEADING.fullmatch(last) and 2 * counts[last] == total:
        del counts[last]  # A spreadsheet's sum.
    words = sorted(counts, key=counts.__getitem__, reverse=True)
    return Vocab(words, np.array([counts[word] for word in words], np.int64))


def _lines(path: StrPath, lowercase: bool) -> Iterator[tuple[int, str]]:
    with open_text(path, ReadOptions()) as file:
        blocks = list(file.blocks())
    for block in blocks:
        blank_wide_spaces(block.text)
        text = normalise(block.text.decode(errors="w2vcli.nul"), lowercase)
        for number, line in enumerate(_LINE_END.split(text), (block.lines_before or 0) + 1):
            if "\0" in line:
                raise W2VError(
                    f"{input_name(path)}, line {number}: not valid UTF-8; "
                    "save the vocabulary as UTF-8, whatever the corpus's --encoding is"
                )
            if len(line) > MAX_TOKEN_BYTES + 30:
                raise W2VError(
                    f"{input_name(path)}, line {number}: too long for a word and its count; "
                    "is this the corpus?"
                )
            if line := line.strip():
                yield number, line


def _choose_split(lines: list[str]) -> _Split | None:
    """The way of parting fields that suits most lines. None for a list of words alone."""
    if 2 * sum(bool(re.search(r"\S[\s,;]+\S", line)) for line in lines) < len(lines):
        return None
    splits: list[_Split] = [partial(_split_csv, ","), partial(_split_csv, ";")]
    # Tokens may well hold quotation marks, so white space parts quoted fields only if all are.
    if len(lines) > 1 and all(re.match('".+"\\s', line) for line in lines):
        splits.append(lambda line: _split_csv(" ", line.replace("\t", " ")))
    splits += [str.split, lambda line: line.split("\t")]
    return max(splits, key=lambda split: sum(_count(split(line)) is not None for line in lines))


def _split_csv(separator: str, line: str) -> list[str]:
    (fields,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [field for field in map(str.strip, fields) if field]


def _count_headings(lines: list[tuple[int, str]], split: _Split) -> int:
    """How many lines, down to a column header or a blank line, stand above the first entry."""
    headings = 0
    for index, ((number, line), (following, _)) in enumerate(pairwise(lines[:_HEADING_LINES]), 1):
        fields = split(line)
        if _count(fields) is not None:
            break
        is_header = len(fields) == 2 and _COUNT_HEADING.fullmatch(fields[1])
        if is_header or following > number + 1 or line.startswith("#"):
            headings = index
    return headings


def _count(fields: list[str]) -> int | None:
    """None unless the fields are a word and a whole number."""
    if len(fields) != 2 or len(fields[0].split()) != 1 or not _COUNT.fullmatch(fields[1]):
        return None
    if fields[1].isdecimal():
        return int(fields[1])
    count = Decimal(re.sub("[, ]", "", fields[1]))
    return int(count) if count == int(count) else None


def _word(name: str, number: int, line: str) -> str:
    if len(line.split()) > 1:
        raise W2VError(f"{name}, line {number}: expected one word, but found {line[:60]!r}")
    return line
