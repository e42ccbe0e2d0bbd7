"""Showing what `w2v query` found: answers on stdout, and queries that have none on stderr."""

import sys
from typing import TYPE_CHECKING, Any

from w2vcli.cli import console
from w2vcli.cli.table import Column, print_json, print_rows
from w2vcli.errors import W2VError
from w2vcli.escaping import as_cell

if TYPE_CHECKING:
    from w2vcli.query.questions import Answer

QUERY, WORD, SCORE = Column("query"), Column("word"), Column("score", ".6f")
# Seeking close spellings reads every word, which thousands of unknown ones would make slow.
_SPELLING_SEARCHES = 25


def print_answers(columns: list[Column], answers: "list[Answer]", as_json: bool) -> None:
    if as_json:
        from w2vcli.query.notes import as_record

        names = [column.name for column in columns]
        print_json(
            dict(zip(names, row, strict=True)) | as_record(notes)
            for rows, _, notes in answers
            for row in rows
        )
    elif not sys.stdout.isatty():
        _print_tsv(columns, [row for answer in answers for row in answer.rows])
    elif answers and not answers[0].title:
        print_rows(columns, (row for answer in answers for row in answer.rows))
    else:
        for rows, title, _ in answers:
            # A title takes the place of the first column, which would only repeat it.
            print_rows(columns[1:], (row[1:] for row in rows), title=title)


def _print_tsv(columns: list[Column], rows: list[tuple[Any, ...]]) -> None:
    """As `print_rows` would, which for millions of rows takes longer than finding them."""
    if columns[-1] is SCORE:
        lines = (f"{as_cell(a)}\t{as_cell(b)}\t{score:.6f}\n" for a, b, score in rows)
        sys.stdout.write("".join(lines))
    elif rows:
        import numpy as np

        from w2vcli.formats.keyed import tsv_lines

        queries, vectors = zip(*rows, strict=True)
        sys.stdout.buffer.write(tsv_lines(queries, np.array(vectors)))
    sys.stdout.flush()


class QueryErrors:
    """Names each query that has no answer."""

    def __init__(self, interactive: bool, limit: int | None) -> None:
        self.count = 0
        self._interactive = interactive
        self._scope = f" (--limit keeps the first {limit:,} words)" if limit else ""

    def report(self, error: W2VError) -> None:
        from w2vcli.model.search.spelling import UnknownWordError

        self.count += 1
        if type(error) is UnknownWordError:
            if not self._interactive and self.count > _SPELLING_SEARCHES:
                error = UnknownWordError(error.word)  # This one seeks no spellings.
            console.error(f"{error}{self._scope}")
        else:
            console.error(str(error))
