"""`w2vcli.train`. Nothing heavy is imported until it is called."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict, Unpack

from w2vcli.errors import UsageError
from w2vcli.progress import Progress, silent

if TYPE_CHECKING:
    from w2vcli.files import StrPath
    from w2vcli.formats.names import Matrix
    from w2vcli.model import Model
    from w2vcli.train import settings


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
    stop_words: str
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
    memory: int
    tmp_dir: Path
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

    items: Any = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    if (first := next(items, None)) is None:
        raise UsageError("the corpus is empty; give paths, or sentences as lists of words")
    if isinstance(first, str | os.PathLike):
        return Trainer([first, *items], dict(options), progress).train()
    with tempfile.NamedTemporaryFile(prefix="sentences-", dir=options.get("tmp_dir")) as file:
        trainer = Trainer([file.name], {**options, "encoding": "utf-8"}, progress)
        _write_sentences(chain([first], items), file.file)
        return trainer.train()


def _write_sentences(sentences: Iterable[Sequence[str]], file: BinaryIO | Any) -> None:
    for number, words in enumerate(sentences, 1):
        line = " ".join(words)
        if isinstance(words, str) or len(line.split()) > len(words):
            raise UsageError(
                f"sentence {number} is not a list of words without spaces; "
                "split it, and join a phrase with _"
            )
        file.write(f"{line}\n".encode(errors="surrogateescape"))
    file.flush()
