"""`w2v eval`: score vectors on evaluation sets and on sessions."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from w2vcli.cli import options
from w2vcli.cli.declared import takes
from w2vcli.cli.progress import reporting
from w2vcli.cli.table import Column, print_json, print_rows
from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import UsageError
from w2vcli.files import check_one_stdin
from w2vcli.options import build, flag

if TYPE_CHECKING:
    from w2vcli.evaluate.results import Result

_SCORES = [Column(name, ".4f") for name in ("score", "coverage", "low", "high")]
_COLUMNS = [Column("name"), Column("kind"), *_SCORES, Column("vectors")]


@takes(ReadOptions, without=["lowercase", "memory", "tmp_dir", "threads"])
def command(
    vectors: options.Vectors,
    sets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SET",
            help="Analogies, rated pairs of words or sentences, labelled texts or tagged tokens.",
            show_default=False,
        ),
    ] = None,
    suite: Annotated[
        Literal["en", "ko"] | None,
        typer.Option(help="Add a language's standard sets, which are downloaded once."),
    ] = None,
    sessions: Annotated[
        str | None,
        typer.Option(
            "--next",
            metavar="CORPUS",
            help="Score the 10 suggestions for each line's last item, given the one before it.",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="A,B,SCORE",
            help="The sets' columns, by name or number; also A,B,C,D or TEXT,LABEL.",
        ),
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
            show_default="the rest of the set",
            help="Labelled texts or tagged tokens for the classifier to learn from.",
        ),
    ] = None,
    sections: Annotated[
        bool | None, typer.Option(show_default="on a terminal", help="Add a row a section.")
    ] = None,
    tokenizer: options.Tokenizer = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    **given: Any,
) -> None:
    from w2vcli.evaluate.lexicon import DEFAULT_LIMIT, Lexicon
    from w2vcli.evaluate.scoring import check_training_set, score_set
    from w2vcli.evaluate.sets import read_set
    from w2vcli.formats import load

    sources, paths, reading = [vectors, *(compare or [])], sets or [], build(ReadOptions, given)
    if not paths and not suite and sessions is None:
        raise UsageError("name a set to score on, the standard ones with --suite, or --next CORPUS")
    check_one_stdin([*sources, *paths, train, sessions])
    if columns is not None and not paths:
        raise UsageError("--columns is for a SET; --next takes --field")
    if sessions is None and (unused := given.keys() - {"encoding"}):
        raise UsageError(f"{flag(min(unused))} is for --next; a SET takes --columns")
    with reporting(quiet) as progress:
        read = [read_set(path, reading.encoding, columns) for path in paths]
        train_set = None if train is None else read_set(train, reading.encoding, columns)
        check_training_set(train_set, read)
        if suite:
            from w2vcli.evaluate.suite import fetch_suite

            read += map(read_set, fetch_suite(suite))
        kinds, rows = {items.kind for items in read}, limit
        if "pairs-in-context" in kinds:  # A model's senses are its last rows.
            rows = None
        elif sessions is None and not kinds & {"sentence-pairs", "labelled-texts"}:
            rows = limit or DEFAULT_LIMIT
        models = [load(path, limit=rows).with_tokenizer(tokenizer) for path in sources]
        lexicons = [Lexicon(model, limit, subwords=subwords) for model in models]
        results = [
            score_set(items, lexicons, method=method, train=train_set, progress=progress)
            for items in read
        ]
        if sessions is not None:
            from w2vcli.evaluate.next_item import read_sessions

            models = [lexicon.text_model for lexicon in lexicons]
            results.append(read_sessions(sessions, models, reading, progress).score(models))
    if as_json:
        print_json(_record(*pair) for each in results for pair in zip(sources, each, strict=True))
        return
    shown = slice(None if compare else -1)
    by_section = sys.stdout.isatty() if sections is None else sections
    lines = (row[shown] for each in results for row in _rows(sources, each, by_section))
    print_rows(_COLUMNS[shown], lines)


def _record(vectors: str, result: "Result") -> dict[str, Any]:
    keys = ("name", "kind", "score", "coverage", "covered", "items", "interval")
    return {
        **{key: getattr(result, key) for key in keys},
        "vectors": vectors,
        **result.details,
        "sections": [section._asdict() for section in result.sections],
    }


def _rows(sources: list[str], results: list["Result"], sections: bool) -> Iterator[list[Any]]:
    """The models' rows stand together, for the whole set and then for each section."""
    for source, result in zip(sources, results, strict=True):
        interval = result.interval or (None, None)
        yield [result.name, result.kind, result.score, result.coverage, *interval, source]
    for parts in zip(*(result.sections for result in results if sections), strict=True):
        for source, (name, score, coverage) in zip(sources, parts, strict=True):
            yield [name, "section", score, coverage, None, None, source]
