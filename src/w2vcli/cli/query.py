"""`w2v query`: neighbours, analogies and other questions about words."""

import math
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from w2vcli.cli import console, options
from w2vcli.cli.answers import QUERY, SCORE, WORD, QueryErrors, print_answers
from w2vcli.cli.table import Column
from w2vcli.errors import UsageError, W2VError

if TYPE_CHECKING:
    from w2vcli.model import Model
    from w2vcli.query.documents import Documents
    from w2vcli.query.questions import Answer, QueryRunner

# Enough text to keep the tokeniser's threads busy.
_VECTORS_A_BATCH = 1 << 14
_WHAT_TO_TYPE = {
    "": "a word, or an expression such as king - man + woman",
    "--among": "a text to search for",
    "--pair": "two words",
    "--odd-one-out": "three words or more",
    "--vector": "a word or a sentence",
    "--predict": "one word or more",
    "--next": "an item",
    "--in": "a word of the sentence",
    "--senses": "a word",
}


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
    min_score: Annotated[
        float | None, typer.Option(metavar="X", help="Leave out answers that score less.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Use only the first N words.")
    ] = None,
    metric: Annotated[
        Literal["cosine", "dot"], typer.Option(help="How nearness is measured.")
    ] = "cosine",
    method: Annotated[
        Literal["add", "mul"], typer.Option(help="Work out expressions by 3CosAdd or 3CosMul.")
    ] = "add",
    every_word: Annotated[
        bool, typer.Option("--all", help="Take every word of the model as a query.")
    ] = False,
    among: Annotated[
        str | None,
        _question("--among", "The nearest texts in a .w2v file from embed.", metavar="FILE"),
    ] = None,
    pair: Annotated[bool, _question("--pair", "The similarity of two words.")] = False,
    odd_one_out: Annotated[bool, _question("--odd-one-out", "The word that fits least.")] = False,
    vector: Annotated[bool, _question("--vector", "A word's vector, a sentence's mean.")] = False,
    predict: Annotated[bool, _question("--predict", "Likely context words (full model).")] = False,
    suggest: Annotated[bool, _question("--next", "Items to suggest after an item.")] = False,
    sentence: Annotated[
        str | None, _question("--in", "The neighbours of the sense used here.", metavar="SENTENCE")
    ] = None,
    senses: Annotated[bool, _question("--senses", "Split a vector into its meanings.")] = False,
    tokenizer: options.Tokenizer = None,
    encoding: Annotated[str, typer.Option(help="The encoding of queries on stdin.")] = "utf-8",
    as_json: options.Json = False,
    quiet: options.Quiet = False,
) -> None:
    flags = {"--among": among is not None, "--pair": pair, "--odd-one-out": odd_one_out}
    flags |= {"--vector": vector, "--predict": predict, "--in": sentence is not None}
    flags |= {"--next": suggest, "--senses": senses}
    questions = [flag for flag, given in flags.items() if given]
    _check_usage(questions, metric, method, min_score)
    if every_word and (queries or {*questions} - {"--vector", "--predict", "--next", "--senses"}):
        raise UsageError(f"--all has no use with {[*questions, 'a query'][0]}")
    if [vectors, among].count("-") + (not queries and not every_word) > 1:
        raise UsageError("stdin cannot bring both the vectors and the queries")

    from w2vcli.cli import prompt
    from w2vcli.formats import load
    from w2vcli.model import batch_size
    from w2vcli.query.questions import QueryRunner

    console.show_notes(quiet)
    # A model's tree, its senses and its texts' vectors need the rows beyond the limit.
    is_whole = predict or suggest or senses or sentence is not None or among is not None
    model = load(vectors, limit=None if is_whole else limit)
    interactive = not (queries or every_word) and sys.stdin.isatty() and sys.stdout.isatty()
    errors = QueryErrors(interactive, limit if len(model) == limit else None)
    runner = QueryRunner(
        model.with_tokenizer(tokenizer), errors.report, k, metric, method, limit, min_score
    )
    texts = list(map(console.as_utf8, queries or []))
    if every_word:
        texts = list(compress(model.words[: model.plain_words], model.trained().tolist()))

    ask: Callable[[Sequence[str]], list[Answer]] = runner.neighbours
    columns = [QUERY, WORD, SCORE]
    if among is not None:
        ask = partial(runner.matches, _documents(model, among, limit, tokenizer))
    elif pair:
        ask, columns = runner.pairs, [Column("a"), Column("b"), SCORE]
        texts = _as_pairs(texts, runner)
    elif odd_one_out:
        ask = runner.odd_ones_out
        texts = texts if all(len(runner.words_of(t)) > 2 for t in texts) else ["\t".join(texts)]
    elif vector:
        ask, columns = runner.vectors, [QUERY, Column("vector")]
    elif predict:
        from w2vcli.query.predict import Predictor

        ask = partial(runner.predictions, Predictor(runner.model))
    elif suggest:
        from w2vcli.query.suggestions import Suggester

        ask = partial(runner.suggestions, Suggester(runner.model))
    elif sentence is not None:
        from w2vcli.query.senses import SenseChooser

        chooser = SenseChooser(runner.model)
        chooser.require_senses()
        ask = partial(runner.senses_in, chooser, console.as_utf8(sentence))
    elif senses:
        from w2vcli.query.directions import Splitter

        ask = partial(runner.senses, Splitter(runner.model))

    size = _VECTORS_A_BATCH if vector else batch_size(k)
    batches: Iterable[list[str]]
    if queries or every_word:
        batches = (texts[first : first + size] for first in range(0, len(texts), size))
    elif interactive:
        batches = prompt.prompt(runner, _WHAT_TO_TYPE[[*questions, ""][0]])
    else:
        batches = prompt.read_batches(size, encoding, keep_blank=vector)
    for batch in batches:
        print_answers(columns, ask(batch), as_json)
    if errors.count and not interactive:
        raise typer.Exit(1)


def _check_usage(questions: list[str], metric: str, method: str, min_score: float | None) -> None:
    if len(questions) > 1:
        raise UsageError(f"{' and '.join(questions)} are different questions; ask one at a time")
    if method == "mul" and (questions or metric == "dot"):
        raise UsageError(f"--method mul has no use with {[*questions, '--metric dot'][0]}")
    if metric == "dot" and questions not in ([], ["--pair"], ["--in"]):
        raise UsageError(f"--metric dot has no use with {questions[0]}")
    if min_score is not None and questions == ["--vector"]:
        raise UsageError("--min-score has no use with --vector")
    if min_score is not None and math.isnan(min_score):
        raise UsageError("--min-score must be a number")


def _as_pairs(texts: list[str], runner: "QueryRunner") -> list[str]:
    """Either each argument is a pair, or the arguments come two by two."""
    if all(
        len(runner.words_of(text)) == 2 and not runner.model.reader.is_key(text) for text in texts
    ):
        return texts
    if len(texts) % 2:
        raise UsageError("--pair takes words two by two, as in: --pair king queen")
    return list(map("\t".join, zip(texts[::2], texts[1::2], strict=True)))


def _documents(model: "Model", path: str, limit: int | None, tokenizer: str | None) -> "Documents":
    from w2vcli.formats import load
    from w2vcli.query.documents import Documents

    vectors = load(path, limit=limit)
    try:
        documents = Documents(model, vectors)
    except W2VError as error:
        raise W2VError(f"{path}: {error}") from error
    if tokenizer not in (None, documents.pipeline.tokenizer):
        raise UsageError(f"{path} was read with {documents.pipeline.describe()}; omit --tokenizer")
    return documents
