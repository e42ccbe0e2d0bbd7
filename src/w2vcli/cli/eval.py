"""`w2v eval`: score vectors on analogies, word pairs and tagged tokens."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from w2vcli.cli import options
from w2vcli.cli.progress import reporting
from w2vcli.cli.table import Column, print_json, print_rows
from w2vcli.errors import UsageError

if TYPE_CHECKING:
    from w2vcli.evaluate.results import Result


def command(
    vectors: options.Vectors,
    sets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SET",
            help="Files of analogies, word pairs, pairs in context or tagged tokens.",
            show_default=False,
        ),
    ] = None,
    suite: Annotated[
        Literal["en", "ko"] | None,
        typer.Option(help="Add a language's standard sets, which are downloaded once."),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", show_default="300000", help="Use only the first N words."),
    ] = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(
            metavar="VECTORS", help="Score these too, all on the items that all cover. Repeatable."
        ),
    ] = None,
    method: Annotated[
        Literal["add", "mul"], typer.Option(help="Answer analogies by 3CosAdd or 3CosMul.")
    ] = "add",
    subwords: Annotated[
        bool, typer.Option(help="Let a subword model make vectors for words that it lacks.")
    ] = True,
    train: Annotated[
        str | None,
        typer.Option(
            metavar="SET",
            show_default="four fifths of the set",
            help="Tagged tokens for the entity classifier to learn from.",
        ),
    ] = None,
    sections: Annotated[
        bool | None, typer.Option(show_default="on a terminal", help="Add a row a section.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="The sets' encoding, such as cp949.")] = "utf-8",
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Score vectors on analogies, word pairs and named entities."""
    from w2vcli.evaluate.lexicon import DEFAULT_LIMIT, Lexicon
    from w2vcli.evaluate.pairs import PairSet
    from w2vcli.evaluate.scoring import score_set
    from w2vcli.evaluate.sets import read_set
    from w2vcli.evaluate.tagged import TaggedSet
    from w2vcli.formats import load

    sources, paths = [vectors, *(compare or [])], sets or []
    if not paths and not suite:
        raise UsageError("name a set to score on, or take the standard ones with --suite en|ko")
    if [*sources, *paths, train].count("-") > 1:
        raise UsageError("only one input can be stdin")
    with reporting(quiet) as progress:
        read = [read_set(path, encoding) for path in paths]
        lessons = None if train is None else read_set(train, encoding)
        if lessons is not None and not (
            isinstance(lessons, TaggedSet) and any(isinstance(items, TaggedSet) for items in read)
        ):
            raise UsageError("--train is for entities: it and a SET must both hold tagged tokens")
        if suite:
            from w2vcli.evaluate.suite import fetch_suite

            read += map(read_set, fetch_suite(suite))
        # A model's senses are its last rows; no other set looks past the limit.
        whole = any(isinstance(items, PairSet) and items.in_context for items in read)
        models = [load(path, limit=None if whole else limit or DEFAULT_LIMIT) for path in sources]
        lexicons = [Lexicon(model, limit, subwords=subwords) for model in models]
        scored: list[tuple[str, Result]] = []
        for items in read:
            results = score_set(items, lexicons, method=method, train=lessons, progress=progress)
            scored += zip(sources, results, strict=True)
    if as_json:
        print_json(_record(*pair) for pair in scored)
        return
    columns = [Column("name"), Column("kind"), Column("score", ".4f"), Column("coverage", ".4f")]
    columns += [Column("low", ".4f"), Column("high", ".4f"), Column("vectors")]
    shown = len(columns) if compare else -1
    rows = _rows(scored, len(sources), sys.stdout.isatty() if sections is None else sections)
    print_rows(columns[:shown], (row[:shown] for row in rows))


def _record(vectors: str, result: "Result") -> dict[str, Any]:
    keys = ("name", "kind", "score", "coverage", "covered", "items", "interval")
    return {
        **{key: getattr(result, key) for key in keys},
        "vectors": vectors,
        **result.details,
        "sections": [section._asdict() for section in result.sections],
    }


def _rows(scored: list[tuple[str, "Result"]], models: int, sections: bool) -> Iterator[list[Any]]:
    """The models' rows stand together, for the whole set and then for each section."""
    for first in range(0, len(scored), models):
        sources, results = zip(*scored[first : first + models], strict=True)
        for source, result in zip(sources, results, strict=True):
            interval = result.interval or (None, None)
            yield [result.name, result.kind, result.score, result.coverage, *interval, source]
        for parts in zip(*(result.sections for result in results if sections), strict=True):
            for source, (name, score, coverage) in zip(sources, parts, strict=True):
                yield [name, "section", score, coverage, None, None, source]
