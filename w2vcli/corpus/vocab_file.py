"""Vocabulary files: UTF-8 lines of `word SP count`, as `w2v vocab`, GloVe and the C tool write."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np

from w2vcli.corpus.blocks import MAX_TOKEN_BYTES, read_blocks
from w2vcli.corpus.counter import normalise
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.sources import Shard
from w2vcli.corpus.tally import Counts
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, open_output
from w2vcli.native.ordering import count_lines
from w2vcli.vocab import Vocab

_MAX_TOTAL = 2**63 - 1
_SAMPLE_LINES = 100
_HEADING_LINES = 5
_COUNT = re.compile(r"(\d{1,19}|\d{1,3}(?:,\d{3}){1,6})(?:\.00?)?")
_LIKE_AN_ENTRY = re.compile(r'^\S+[\s,;]+"?[-+]?\d\S*$')
_LINE_END = re.compile("\r\n?|\n")

log = logging.getLogger(__name__)


def write_vocab(batches: Iterable[Counts], path: StrPath) -> None:
    with open_output(path) as file:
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
    split, width = _layout([line for _, line in sample])
    headings_end = sample[: _HEADING_LINES + 1][-1][0]
    counts: dict[str, int] = {}
    for number, line in chain(sample, lines):
        fields = split(line)
        if (count := _count(fields, width)) is not None:
            counts[fields[0]] = counts.get(fields[0], 0) + count
        elif not counts and number < headings_end and not _LIKE_AN_ENTRY.search(line):
            log.info("%s, line %d: taken for a heading, and skipped", name, number)
        elif fields:
            expected = "one word" if width == 1 else "a word and then its count, a whole number"
            raise W2VError(f"{name}, line {number}: expected {expected}, but found {line[:60]!r}")
    if not counts:
        raise W2VError(f"{name}: no line is a word and then its count; `w2v vocab` writes those")
    if width == 1:
        return Vocab(list(counts))
    if not 0 < sum(counts.values()) <= _MAX_TOTAL:
        raise W2VError(f"{name}: the counts must add up to between 1 and {_MAX_TOTAL:,}")
    words = sorted(counts, key=counts.__getitem__, reverse=True)
    return Vocab(words, np.array([counts[word] for word in words], np.int64))


def _lines(path: StrPath, lowercase: bool) -> Iterator[tuple[int, str]]:
    for block in read_blocks(Shard(path), ReadOptions()):
        text = normalise(block.text.decode(errors="w2vcli.nul"), lowercase)
        for number, line in enumerate(_LINE_END.split(text), block.lines_before + 1):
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


def _layout(lines: list[str]) -> tuple[Callable[[str], list[str]], int]:
    """How to split a line, and into how many fields. Words alone are the last resort."""
    # Tokens may well hold quotation marks, so spaces part quoted fields only if all are quoted.
    quoted = all(line.startswith('"') and '"' in line[1:] for line in lines) and lines[1:]
    splits: list[Callable[[str], list[str]]] = [
        (lambda line: _split_csv(" ", line.replace("\t", " "))) if quoted else str.split,
        partial(_split_csv, ","),
        partial(_split_csv, ";"),
    ]
    for width, split in [*((2, split) for split in splits), (1, str.split)]:
        if 2 * sum(_count(split(line), width) is not None for line in lines) >= len(lines):
            return split, width
    return str.split, 2


def _split_csv(separator: str, line: str) -> list[str]:
    (fields,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    return [field for field in map(str.strip, fields) if field]


def _count(fields: list[str], width: int) -> int | None:
    """None if the fields do not fit."""
    if len(fields) != width:
        return None
    if width == 1:
        return 0
    match = _COUNT.fullmatch(fields[1])
    return int(match[1].replace(",", "")) if match else None
