"""`w2vcli.train`. Nothing heavy is imported until it is called."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, BinaryIO

from w2vcli.errors import UsageError
from w2vcli.options import checked, keywords_of
from w2vcli.progress import Progress, silent

if TYPE_CHECKING:
    from w2vcli.files import StrPath
    from w2vcli.model import Model
    from w2vcli.train.options import TrainOptions


@keywords_of(lambda: TrainOptions)
def train(
    corpus: "StrPath | Iterable[StrPath] | Iterable[Sequence[str]]",
    *,
    progress: Progress = silent,
    **options: Any,
) -> "Model":
    """Learn vectors from a path, several paths, or sentences that are lists of words.

    The options are those of `w2v train`, with `_` for `-`.
    """
    import tempfile

    from w2vcli.train.job import run_job
    from w2vcli.train.options import TrainOptions
    from w2vcli.train.outputs import Outputs
    from w2vcli.train.team import Alone

    given = checked(options, TrainOptions)
    items: Any = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    if (first := next(items, None)) is None:
        raise UsageError("the corpus is empty; give paths, or sentences as lists of words")
    if isinstance(first, str | os.PathLike):
        return run_job([first, *items], given, Outputs(), Alone(), progress)[0]
    with tempfile.NamedTemporaryFile(prefix="sentences-", dir=given.get("tmp_dir")) as file:
        _write_sentences(chain([first], items), file.file)
        return run_job([file.name], given | {"encoding": "utf-8"}, Outputs(), Alone(), progress)[0]


def _write_sentences(sentences: Iterable[Iterable[str]], file: BinaryIO | Any) -> None:
    for number, sentence in enumerate(sentences, 1):
        try:
            line = " ".join(words := list(sentence))
        except TypeError as error:
            raise UsageError(f"sentence {number} is not a list of strings") from error
        if isinstance(sentence, str) or len(line.split()) > len(words):
            raise UsageError(
                f"sentence {number} is not a list of words without spaces; "
                "split it, and join a phrase with _"
            )
        file.write(f"{line}\n".encode(errors="surrogateescape"))
    file.flush()
