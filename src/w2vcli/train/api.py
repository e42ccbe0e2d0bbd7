"""`w2vcli.train`. Nothing heavy is imported until it is called."""

import os
import reprlib
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from w2vcli.errors import UsageError
from w2vcli.options import checked, keywords_of
from w2vcli.progress import Progress, silent

if TYPE_CHECKING:
    from w2vcli.files import StrPath
    from w2vcli.model import Model
    from w2vcli.train.options import TrainOptions


@keywords_of(lambda: TrainOptions)
def train(
    corpus: "StrPath | Iterable[StrPath] | Iterable[Sequence[str] | Sequence[int]]",
    *,
    progress: Progress = silent,
    **options: Any,
) -> "Model":
    """Learn vectors from a path, several paths, or sentences that are lists of words.

    The options are those of `w2v train`, with `_` for `-`.
    """
    from w2vcli.corpus.sentences import Sentences
    from w2vcli.train.job import run_job
    from w2vcli.train.options import TrainOptions
    from w2vcli.train.outputs import Outputs
    from w2vcli.train.team import Alone

    given = checked(options, TrainOptions)
    items: Any = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    if (first := next(items, None)) is None:
        raise UsageError("the corpus is empty; give paths, or sentences as lists of words")
    is_text = isinstance(first, str) and first is not corpus and " " in first
    if is_text and not os.path.lexists(first):
        raise UsageError(
            f"there is no file {reprlib.repr(first)}; strings are taken for paths, "
            "so give texts as [text.split() for text in texts]"
        )
    items = chain([first], items)
    sources = list(items) if isinstance(first, str | os.PathLike) else [Sentences(items)]
    model, _ = run_job(sources, given, Outputs(), Alone(), progress)  # Failures were logged.
    return model
