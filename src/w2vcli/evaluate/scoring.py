"""Scoring one model, or several side by side, on a set of any kind."""

import logging
from collections.abc import Sequence

from w2vcli.errors import UsageError
from w2vcli.evaluate.analogies import AnalogySet
from w2vcli.evaluate.labelled import LabelledSet
from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.pairs import PairSet
from w2vcli.evaluate.results import Result
from w2vcli.evaluate.sets import EvalSet, read_set
from w2vcli.evaluate.tagged import TaggedSet
from w2vcli.files import StrPath
from w2vcli.model import AnalogyMethod, Model, require_model
from w2vcli.progress import Progress, silent


def evaluate(
    model: Model,
    path: StrPath,
    *,
    limit: int | None = None,
    method: AnalogyMethod = "add",
    encoding: str = "utf-8",
    columns: str | Sequence[str | int] | None = None,
    train: StrPath | None = None,
    subwords: bool = True,
) -> Result:
    """Score `model` on the set in a file or folder, as `w2v eval` does."""
    require_model(model)
    if method not in ("add", "mul") or (limit is not None and limit < 1):
        raise UsageError(f"method is add or mul and limit at least 1, not {method} and {limit}")
    items = read_set(path, encoding, columns)
    train_set = None if train is None else read_set(train, encoding, columns)
    check_training_set(train_set, [items])
    lexicon = Lexicon(model, limit, subwords=subwords)
    return score_set(items, [lexicon], method=method, train=train_set)[0]


def evaluate_next(
    model: Model,
    corpus: StrPath,
    *,
    field: str | None = None,
    plain: bool = False,
    encoding: str = "utf-8",
) -> Result:
    """Score `model`'s suggestions for the last item of each line, as `w2v eval --next` does."""
    from w2vcli.corpus.options import ReadOptions
    from w2vcli.evaluate.next_item import read_sessions

    require_model(model)
    options = ReadOptions(field=field, plain=plain, encoding=encoding)
    return read_sessions(corpus, [model], options).score([model])[0]


def check_training_set(train: EvalSet | None, sets: Sequence[EvalSet]) -> None:
    learns = isinstance(train, TaggedSet | LabelledSet) and type(train) in map(type, sets)
    if train is not None and not learns:
        raise UsageError("--train and a SET must both hold tagged tokens, or both labelled texts")


def score_set(
    items: EvalSet,
    lexicons: Sequence[Lexicon],
    *,
    method: AnalogyMethod = "add",
    train: EvalSet | None = None,
    progress: Progress = silent,
) -> list[Result]:
    """A result for each model. `method` is for analogies, and `train` for a set of its own kind."""
    if isinstance(items, AnalogySet):
        results = items.score(lexicons, method)
    elif isinstance(items, PairSet):
        results = items.score(lexicons)
    elif isinstance(items, LabelledSet):
        results = items.score(lexicons, train if isinstance(train, LabelledSet) else None, progress)
    else:
        from w2vcli.evaluate.entities import EntitySet

        train_set = train if isinstance(train, TaggedSet) else None
        results = EntitySet(items, train_set).score(lexicons, progress)
    for lexicon in lexicons:
        lexicon.model.check_file()
    if any(result.score is None for result in results):
        logging.getLogger(__name__).warning(
            f"{items.name}: no score: {results[0].covered} of {results[0].items} items are covered"
        )
    return results
