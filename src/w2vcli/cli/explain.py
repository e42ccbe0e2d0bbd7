"""`w2v explain`"""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from w2vcli.cli import console
from w2vcli.cli.options import Json, Quiet, Vectors
from w2vcli.cli.table import Column, print_json, print_rows

if TYPE_CHECKING:
    from w2vcli.query.explain import Step

_DIGITS = ".8g"


def command(
    vectors: Vectors,
    word: Annotated[str, typer.Argument(metavar="WORD", help="The centre word.")],
    context: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="A word seen nearby. Repeatable.")
    ] = None,
    negative: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="A noise word. Repeatable.")
    ] = None,
    lr: Annotated[float, typer.Option(help="The learning rate.")] = 0.05,
    score: Annotated[
        Literal["sigmoid", "linear"],
        typer.Option(help="The trainer's own update, or a simpler one on the bare dot product."),
    ] = "sigmoid",
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    from w2vcli.formats import load
    from w2vcli.query.explain import explain
    from w2vcli.query.notes import as_record, log_notes, notes_on

    console.show_notes(quiet)
    word = console.as_utf8(word)
    near, far = (list(map(console.as_utf8, words or [])) for words in (context, negative))
    model = load(vectors)
    steps = list(explain(model, word, near, far, lr, score))
    log_notes(notes_on(model, [word, *near, *far]))
    if as_json:
        print_json(step._asdict() | as_record(notes_on(model, [word, step.word])) for step in steps)
    elif sys.stdout.isatty():
        for step in steps:
            _draw(word, step)
    else:
        for step in steps:
            _list(step)


def _list(step: "Step") -> None:
    """A line a quantity: the other word, its name, and its value in each dimension."""
    for name, value in zip(step._fields[1:], step[1:], strict=True):
        numbers = list(value) if isinstance(value, Iterable) else [value]
        columns = [Column("word"), Column("quantity"), *[Column("value", _DIGITS)] * len(numbers)]
        print_rows(columns, [(step.word, name, *numbers)])


def _draw(centre: str, step: "Step") -> None:
    def table(title: str, *named: tuple[str, Iterable[float]]) -> None:
        columns = [Column(name, _DIGITS) for name, _ in named]
        print_rows(columns, zip(*(values for _, values in named), strict=True), title=title)

    other, dimensions = step.word, ("dimension", range(1, len(step.centre) + 1))
    role = "with the context word" if step.target else "against the negative"
    table(
        f"{centre} {role} {other}",
        dimensions,
        (centre, step.centre),
        (other, step.other),
        ("product", step.products),
    )
    table(
        "The error is the target less the score",
        ("sum", [step.dot]),
        ("score", [step.score]),
        ("target", [step.target]),
        ("error", [step.error]),
    )
    table(
        "Each vector changes by rate × error × the other",
        dimensions,
        ("change", step.centre_change),
        (f"new {centre}", step.centre_after),
        ("change", step.other_change),
        (f"new {other}", step.other_after),
    )
    table(
        "The score afterwards",
        (f"{centre} moved", [step.score_centre_moved]),
        ("both moved", [step.score_both_moved]),
    )
