"""`w2vcli.train`. Nothing heavy is imported until it is called."""

import os
import reprlib
from collections.abc import Iterable, Sequence
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict, Unpack, get_args

from w2vcli.errors import UsageError
from w2vcli.progress import Progress, silent

if TYPE_CHECKING:
    from w2vcli import settings
    from w2vcli.files import StrPath
    from w2vcli.model import Model
    from w2vcli.settings import Matrix


class Options(TypedDict, total=False):
    """The options of `w2v train`, with `_` for `-`."""

    model: "settings.Method"
    loss: "settings.Loss"
    dim: int
    window: int
    epochs: int
    lr: float
    seed: int
    matrix: "Matrix"
    senses: int
    min_count: int
    max_vocab: int | None
    vocab: "StrPath | None"
    neg: int
    noise_power: float
    sample: float
    combine: "settings.Combine"
    subwords: "settings.Subwords"
    minn: int
    maxn: int
    buckets: int
    distance: "settings.Distance"
    x_max: float
    alpha: float
    weighting: "settings.Weighting"
    cap: float
    stop_words: "StrPath | None"
    singular_power: float
    smoothing: float
    shift: float
    init: "StrPath | None"
    validate: "StrPath | None"
    log: "StrPath | None"
    checkpoint: "StrPath | None"
    checkpoint_every: float
    resume: bool
    force: bool
    encoding: str
    lowercase: bool
    skip_invalid: bool
    memory: int | str
    tmp_dir: "StrPath | None"
    threads: int


def train(
    corpus: "StrPath | Iterable[StrPath] | Iterable[Sequence[str]]",
    *,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> "Model":
    """Learn vectors from a path, several paths, or sentences that are lists of words."""
    import tempfile

    from w2vcli.train.trainer import Trainer

    given = {name: _plain(name, value) for name, value in options.items() if value is not None}
    items: Any = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    if (first := next(items, None)) is None:
        raise UsageError("the corpus is empty; give paths, or sentences as lists of words")
    if isinstance(first, str | os.PathLike):
        return Trainer([first, *items], given, progress).train()
    with tempfile.NamedTemporaryFile(prefix="sentences-", dir=given.get("tmp_dir")) as file:
        trainer = Trainer([file.name], given | {"encoding": "utf-8"}, progress)
        _write_sentences(chain([first], items), file.file)
        return trainer.train()


def _plain(name: str, value: Any) -> Any:
    """The value as the command would pass it, if it is of the option's type."""
    if name not in Options.__annotations__:
        raise UsageError(f"there is no option {name!r}; they are named as in `w2v train --help`")
    hint = Options.__annotations__[name]
    kinds = get_args(hint) or (hint,)
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if hint is bool and value in (False, True):
        return bool(value)
    if is_number and (float in kinds or (int in kinds and value % 1 == 0)):
        return float(value) if float in kinds else int(value)
    takes_text = str in kinds or not {bool, int, float} & {*kinds}
    if takes_text and isinstance(value, str | os.PathLike):
        return os.fspath(value)
    wanted = "a string or a path" if takes_text else f"of type {kinds[0].__name__}"
    raise UsageError(f"{name} is {reprlib.repr(value)}; it must be {wanted}")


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
