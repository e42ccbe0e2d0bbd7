"""Reading an evaluation set, whose kind is recognised by its content."""

import logging
import re
from collections.abc import Callable, Sequence
from itertools import permutations
from operator import itemgetter
from pathlib import Path
from typing import TypeAlias, TypeVar

from w2vcli.errors import UsageError, W2VError
from w2vcli.evaluate.analogies import AnalogySet
from w2vcli.evaluate.columns import Layout, find_layout, split_columns
from w2vcli.evaluate.labelled import Labelled, LabelledSet
from w2vcli.evaluate.pairs import Pair, PairSet
from w2vcli.evaluate.set_files import SetRow, open_table, read_rows, read_set_lines
from w2vcli.evaluate.tagged import TaggedSet, looks_tagged, parse_tagged
from w2vcli.files import StrPath, input_name, is_standard_stream
from w2vcli.files.tables import NotATableError, Table, is_missing, number

EvalSet: TypeAlias = AnalogySet | PairSet | LabelledSet | TaggedSet
Item = TypeVar("Item")

_LINES_REPORTED = 10
_LINES_SAMPLED = 200
_MAX_QUESTIONS = 5_000_000
_MARKED_WORD = re.compile("<b>.*</b>")
_TWO_WHOLE_NUMBERS = re.compile(r"[^,]*[^,\d],[^,]+,(\d+,\d+)\s*")
_FASTTEXT_LINE = re.compile(r"__label__(\S+)(?!\S|\s+__label__)(.*)", re.DOTALL)
_NO_SECTION = re.compile(r"\..*|(readme|licen[cs]e)\b.*|.*\.(json|md)", re.IGNORECASE)

_log = logging.getLogger(__name__)


def read_set(
    path: StrPath, encoding: str = "utf-8", columns: str | Sequence[str | int] | None = None
) -> EvalSet:
    wanted, source = split_columns(columns), input_name(path)
    if not is_standard_stream(path) and Path(path).is_dir():
        if wanted:
            raise UsageError(f"--columns has no use with the folder {source}")
        return _read_relations(Path(path), encoding)
    name, lines = Path(source).name, read_set_lines(path, encoding)
    sample = [line for line in lines[:_LINES_SAMPLED] if line.strip()]
    if not wanted:
        if looks_tagged(lines):
            return parse_tagged(source, (line.rstrip("\r\n") for line in lines))._replace(name=name)
        if 2 * sum(line.count("<b>") == 2 for line in sample) > len(sample):
            return _pairs_in_context(name, source, lines)
        if 2 * sum(line.startswith("__label__") for line in sample) > len(sample):
            return _fasttext_labels(name, source, lines)
    try:
        table = open_table(lines, source, wanted)
    except NotATableError:
        _check_decimal_commas(source, lines)
        fault = "not an evaluation set" if any(map(str.strip, lines)) else "holds no items"
        raise W2VError(
            f"{source}: {fault}; a line should hold four words (an analogy), two words or "
            "sentences and a rating, a text and its label, or a token and its entity tag"
        ) from None
    if table.separator == "," and not wanted and len(table.header or ()) < 4:
        _check_decimal_commas(source, lines)
    rows = read_rows(table)
    layout = find_layout(table, rows, wanted)
    of_texts = layout.kind in ("sentence-pairs", "labelled-texts")
    if of_texts and any(line.lstrip(' "').startswith(("#", ":")) for line in lines):
        table = open_table(lines, source, wanted, table.separator)
        rows = read_rows(table)
    return _from_table(name, table, rows, layout)


def _check_decimal_commas(source: str, lines: list[str]) -> None:
    for place, line in enumerate(lines[:_LINES_SAMPLED], 1):
        if match := _TWO_WHOLE_NUMBERS.fullmatch(line):
            raise W2VError(
                f"{source}, line {place}: '{match[1]}' is one number or two; "
                "write decimals with a point, or choose the columns with --columns"
            )


def _from_table(name: str, table: Table, rows: list[SetRow], layout: Layout) -> EvalSet:
    kind, columns, section = layout
    if section is not None:
        rows = [r._replace(section=r.cells[section]) if r.cells[section:] else r for r in rows]
    # Where columns follow the last that is needed, a row may lack them. One cell too many may be
    # a separator inside a text, which shifts the rest.
    widths, chosen = range(max(columns) + 1, table.width + 1), itemgetter(*columns)

    def items(
        parse: Callable[..., Item | None], expected: str
    ) -> tuple[list[Item], list[str], list[str]]:
        def parse_row(cells: list[str]) -> Item | None:
            return parse(*chosen(cells)) if len(cells) in widths else None

        return _items(table.source, rows, parse_row, expected)

    if kind == "analogies":
        return AnalogySet(name, *items(_question, "four words"))
    if kind == "labelled-texts":
        return LabelledSet(name, *items(_labelled, "a text and its label"))
    expected = f"two {'words' if kind == 'pairs' else 'sentences'} and a rating"
    return PairSet(name, *items(_pair, expected), kind)


def _question(*words: str) -> list[str] | None:
    return list(words) if all(words) else None


def _pair(first: str, second: str, rating: str) -> Pair | None:
    value = number(rating)
    return Pair((first, second), value) if first and second and value is not None else None


def _labelled(text: str, label: str) -> Labelled | None:
    """`1` and `1.0` are one label. `none` may be a real one."""
    if is_missing(label) and label.lower() != "none":
        return None
    value = number(label)
    return Labelled(text, label if value is None else f"{value:.15g}")


def _pairs_in_context(name: str, source: str, lines: list[str]) -> PairSet:
    """SCWS's layout. Its texts are full of commas and quotation marks, so only tabs separate."""

    def pair(cells: list[str]) -> Pair | None:
        if len(cells) < 8 or not all(map(_MARKED_WORD.search, cells[5:7])):
            return None
        found = _pair(cells[1], cells[3], cells[7])
        return found and found._replace(contexts=(cells[5], cells[6]))

    rows = read_rows(Table(lines, source, separators=["\t"]))
    expected = "a number, two words each with its part of speech, two contexts and a rating"
    return PairSet(name, *_items(source, rows, pair, expected), "pairs-in-context")


def _fasttext_labels(name: str, source: str, lines: list[str]) -> LabelledSet:
    def labelled(cells: list[str]) -> Labelled | None:
        match = _FASTTEXT_LINE.fullmatch(cells[0])
        return match and Labelled(match[2].strip(), match[1])

    rows = [SetRow(at, [line], "") for at, line in enumerate(lines, 1) if line.strip()]
    return LabelledSet(name, *_items(source, rows, labelled, "one __label__ and a text"))


def _read_relations(folder: Path, encoding: str) -> AnalogySet:
    """BATS's layout: a file of word pairs for each section, of which any two make a question."""
    questions: list[list[str]] = []
    sections: list[str] = []
    left_out: list[str] = []
    answers: dict[str, list[str]] = {}
    for path in sorted(folder.rglob("*")):
        if not path.is_file() or any(map(_NO_SECTION.fullmatch, path.relative_to(folder).parts)):
            continue
        pairs, damaged = _read_relation(path, encoding)
        if len(questions) + (len(pairs) + damaged) ** 2 > _MAX_QUESTIONS:
            raise W2VError(f"{path}: these pairs make over {_MAX_QUESTIONS:,} questions; use fewer")
        # Where the first word has a slash too, it marks a part of speech.
        either = {b: [b] if "/" in a else [*filter(None, b.split("/"))] or [b] for a, b in pairs}
        answers |= {b: words for b, words in either.items() if words != [b]}
        made = [[a, either[b][0], c, d] for (a, b), (c, d) in permutations(pairs, 2)]
        questions += made
        sections += [path.stem] * len(made)
        left_out += [path.stem] * (damaged * (2 * len(pairs) + damaged - 1))
    if not questions:
        raise W2VError(f"{folder}: holds no file with two pairs of words or more")
    return AnalogySet(folder.resolve().name, questions, sections, left_out, answers)


def _read_relation(path: Path, encoding: str) -> tuple[list[list[str]], int]:
    """The pairs, and how many lines are none."""
    table = open_table(read_set_lines(path, encoding), str(path))
    if table.width != 2:
        raise W2VError(
            f"{path}: a folder is one set of analogies, whose files hold two words a line; "
            "name other sets one by one"
        )
    pairs, _, left_out = _items(
        str(path), read_rows(table), lambda c: _question(*c) if len(c) == 2 else None, "two words"
    )
    return pairs, len(left_out)


def _items(
    source: str, rows: list[SetRow], parse: Callable[[list[str]], Item | None], expected: str
) -> tuple[list[Item], list[str], list[str]]:
    """The rows that parse, their sections, and the sections of the others, which are reported."""
    items, sections, unread = [], [], []
    for row in rows:
        if (item := parse(row.cells)) is None:
            unread.append(row)
        else:
            items.append(item)
            sections.append(row.section)
    if not items:
        raise W2VError(f"{source}: no line holds {expected}")
    # As errors, because a score that lacks some of its items must not pass for the whole.
    for row in unread[:_LINES_REPORTED]:
        _log.error(f"{source}, line {row.line}: left out: expected {expected}, found {row.quote()}")
    if len(unread) > _LINES_REPORTED:
        _log.error(f"{source}: {len(unread):,} lines in all were left out")
    return items, sections, [row.section for row in unread]
