"""What the training job needs of a method. Each method's module holds one, named `METHOD`."""

import importlib
from collections.abc import Callable
from typing import NamedTuple

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.methods.learner import Learner
from w2vcli.model import Weights
from w2vcli.progress import Progress, silent
from w2vcli.settings import PREDICTION_METHODS, Settings


class Problem(NamedTuple):
    corpus: EncodedCorpus
    settings: Settings
    reading: ReadOptions
    progress: Progress = silent
    threads: int = 1
    """How many will call the learner's `learn` at once."""
    chunk_size: int = 0


class Method(NamedTuple):
    start: Callable[[Problem], Learner | Weights]
    """A learner to take through epochs, or the weights if the method needs none."""
    memory: Callable[[int, Settings, int], int]
    """Bytes at its peak, given the words, the settings and the threads; `--memory` aside."""
    refuses: tuple[str, ...] = ()
    """The job's options that it has no use for."""
    chunk_size: Callable[[EncodedCorpus, Settings, int], int] | None = None
    """For a method whose chunks are runs of text: the ids in one, given the threads."""


def method_of(settings: Settings) -> Method:
    """A name in `settings.Method` is that of its module, which is imported only if it is chosen."""
    name = "prediction" if settings.model in PREDICTION_METHODS else settings.model
    method: Method = importlib.import_module(f"w2vcli.methods.{name}").METHOD
    return method
