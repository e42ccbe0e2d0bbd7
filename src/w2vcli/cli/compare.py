"""`w2v compare`"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from w2vcli.cli import console
from w2vcli.cli.options import Json, Quiet, output_option
from w2vcli.cli.table import Column, print_json, print_rows
from w2vcli.errors import UsageError
from w2vcli.files import check_one_stdin, is_standard_stream, reserve_outputs
from w2vcli.formats.registry import Format

if TYPE_CHECKING:
    from w2vcli.query.comparison import Change, Summary

_NEIGHBOURS_SHOWN = 5
_COLUMNS = [Column("word"), Column("cosine", ".4f"), Column("overlap", ".2f")]


def command(
    old: Annotated[str, typer.Argument(metavar="A", help="The old vectors, in any format.")],
    new: Annotated[str, typer.Argument(metavar="B", help="The new vectors.")],
    k: Annotated[int, typer.Option("-k", min=1, metavar="K", help="Words to list.")] = 10,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print how alike the two are, instead of words.")
    ] = False,
    output: Annotated[str | None, output_option("Write B in A's space.")] = None,
    format: Annotated[
        Format | None, typer.Option(show_default="by the suffix", help="The format of OUT.")
    ] = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    from w2vcli import formats
    from w2vcli.query.comparison import compare

    console.show_notes(quiet)
    check_one_stdin([old, new])
    if format and output is None:
        raise UsageError("--format has no use without -o")
    vectors_to_stdout = output is not None and is_standard_stream(output)
    if vectors_to_stdout and (summary or as_json):
        raise UsageError("-o - fills stdout with vectors; for --summary or --json, name a file")

    with reserve_outputs(
        [] if output is None else formats.output_files(output, format), [old, new]
    ):
        comparison = compare(formats.load(old), formats.load(new))
        if output is not None:
            formats.save(comparison.aligned(), output, format)
    if summary:
        _print_summary(comparison.summary(), as_json)
    elif not vectors_to_stdout:
        _print_changes(comparison.changes(k), as_json)


def _print_summary(summary: "Summary", as_json: bool) -> None:
    if as_json:
        print_json([summary._asdict()])
    else:
        rows = [(name, round(value, 4)) for name, value in summary._asdict().items()]
        print_rows([Column("measure"), Column("value", ">")], rows)


def _print_changes(changes: "list[Change]", as_json: bool) -> None:
    if as_json:
        print_json(change._asdict() for change in changes)
    elif sys.stdout.isatty():
        columns = [*_COLUMNS, Column("score", "z.2f"), Column("in A"), Column("in B")]
        rows = [
            (*change[:4], *(" ".join(words[:_NEIGHBOURS_SHOWN]) for words in change[4:]))
            for change in changes
        ]
        print_rows(columns, rows)
    else:
        print_rows(_COLUMNS, (change[:3] for change in changes))
