"""`w2v query`: neighbours, analogies and other questions about words."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from w2vcli.cli import console, options
from w2vcli.cli.table import Column, print_json, print_rows
from w2vcli.errors import UsageError, W2VError

if TYPE_CHECKING:
    from w2vcli.query.questions import Answer, Asker

_QUERY, _WORD, _SCORE = Column("query"), Column("word"), Column("score", ".6f")
# Seeking close spellings reads every word, which thousands of unknown ones would make slow.
_SPELLING_SEARCHES = 25


def _question(name: str, text: str, **more: Any) -> Any:
    return typer.Option(name, help=text, rich_help_panel="Other questions", **more)


def command(
    vectors: options.Vectors,
    queries: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUERY",
            help="Words, or expressions such as 'king - man + woman'. Default: the lines of stdin.",
            show_default=False,
        ),
    ] = None,
    k: Annotated[int, typer.Option("-k", min=1, metavar="K", help="Answers to a query.")] = 10,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use only the first N words.")
    ] = None,
    metric: Annotated[
        Literal["cosine", "dot"], typer.Option(help="How nearness is measured.")
    ] = "cosine",
    method: Annotated[
        Literal["add", "mul"], typer.Option(help="Work out expressions by 3CosAdd or 3CosMul.")
    ] = "add",
    pair: Annotated[bool, _question("--pair", "The similarity of two words.")] = False,
    odd_one_out: Annotated[bool, _question("--odd-one-out", "The word that fits least.")] = False,
    vector: Annotated[bool, _question("--vector", "A word's vector, a sentence's mean.")] = False,
    predict: Annotated[bool, _question("--predict", "Likely context words (full model).")] = False,
    sentence: Annotated[
        str | None, _question("--in", "The neighbours of the sense used here.", metavar="SENTENCE")
    ] = None,
    senses: Annotated[bool, _question("--senses", "Split a vector into its meanings.")] = False,
    tokenizer: options.Tokenizer = None,
    encoding: Annotated[str, typer.Option(help="The encoding of queries on stdin.")] = "utf-8",
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    """Find the neighbours of words and expressions, and answer other questions."""
    flags = {"--pair": pair, "--odd-one-out": odd_one_out, "--vector": vector}
    flags |= {"--predict": predict, "--in": sentence is not None, "--senses": senses}
    _check_usage([flag for flag, given in flags.items() if given], metric, method)
    if vectors == "-" and not queries:
        raise UsageError("stdin cannot bring both the vectors and the queries")

    from w2vcli.formats import load
    from w2vcli.query.questions import Asker

    console.show_notes(quiet)
    # A model's tree and its senses need the rows beyond the limit.
    model = load(vectors, limit=None if predict or senses or sentence is not None else limit)
    model = model.with_tokenizer(tokenizer)
    interactive = not queries and sys.stdin.isatty() and sys.stdout.isatty()
    errors = _Errors(interactive, limit if len(model) == limit else None)
    asker = Asker(model, errors.report, k, metric, method, limit)
    texts = list(map(console.as_utf8, queries or []))

    ask: Callable[[Sequence[str]], list[Answer]] = asker.neighbours
    columns = [_QUERY, _WORD, _SCORE]
    if pair:
        ask, columns = asker.pairs, [Column("a"), Column("b"), _SCORE]
        texts = _as_pairs(texts, asker)
    elif odd_one_out:
        ask = asker.odd_ones_out
        texts = texts if all(len(asker.words_of(t)) > 2 for t in texts) else ["\t".join(texts)]
    elif vector:
        ask, columns = asker.vectors, [_QUERY, Column("vector")]
    elif predict:
        from w2vcli.query.predict import Predictor

        ask = partial(asker.predictions, Predictor(model))
    elif sentence is not None:
        from w2vcli.query.senses import SenseChooser

        chooser = SenseChooser(model)
        chooser.require_senses()
        ask = partial(asker.senses_in, chooser, console.as_utf8(sentence))
    elif senses:
        from w2vcli.query.directions import Splitter

        ask = partial(asker.senses, Splitter(model))

    for batch in _batches(texts, asker, interactive, encoding):
        _print(columns, ask(batch), as_json)
    if errors.count and not interactive:
        raise typer.Exit(1)


def _check_usage(questions: list[str], metric: str, method: str) -> None:
    if len(questions) > 1:
        raise UsageError(f"{' and '.join(questions)} are different questions; ask one at a time")
    if method == "mul" and (questions or metric == "dot"):
        raise UsageError(f"--method mul has no use with {[*questions, '--metric dot'][0]}")
    if metric == "dot" and questions not in ([], ["--pair"], ["--in"]):
        raise UsageError(f"--metric dot has no use with {questions[0]}")


def _as_pairs(texts: list[str], asker: "Asker") -> list[str]:
    """Either each argument is a pair, or the arguments come two by two."""
    if all(
        len(asker.words_of(text)) == 2 and not asker.model.reader.is_key(text) for text in texts
    ):
        return texts
    if len(texts) % 2:
        raise UsageError("--pair takes words two by two, as in: --pair king queen")
    return list(map("\t".join, zip(texts[::2], texts[1::2], strict=True)))


def _batches(
    texts: list[str], asker: "Asker", interactive: bool, encoding: str
) -> Iterable[list[str]]:
    from w2vcli.cli import prompt
    from w2vcli.model import batch_size

    size = batch_size(asker.k)
    if texts:
        return (texts[first : first + size] for first in range(0, len(texts), size))
    return prompt.prompt(asker.model) if interactive else prompt.read_batches(size, encoding)


def _print(columns: list[Column], answers: "list[Answer]", as_json: bool) -> None:
    if as_json:
        names = [column.name for column in columns]
        print_json(
            dict(zip(names, row, strict=True))
            | ({"read_as": [note._asdict() for note in notes]} if notes else {})
            for rows, _, notes in answers
            for row in rows
        )
    elif answers and not (sys.stdout.isatty() and answers[0].title):
        print_rows(columns, (row for answer in answers for row in answer.rows))
    else:
        for rows, title, _ in answers:
            # A title takes the place of the first column, which would only repeat it.
            print_rows(columns[1:], (row[1:] for row in rows), title=title)


class _Errors:
    """Names each query that has no answer."""

    def __init__(self, interactive: bool, limit: int | None) -> None:
        self.count = 0
        self._interactive = interactive
        self._scope = f" (--limit keeps the first {limit:,} words)" if limit else ""

    def report(self, error: W2VError) -> None:
        from w2vcli.model.search.spelling import UnknownWordError

        self.count += 1
        if isinstance(error, UnknownWordError):
            patient = self._interactive or self.count <= _SPELLING_SEARCHES
            console.error(f"{error if patient else UnknownWordError(error.word)}{self._scope}")
        else:
            console.error(str(error))
