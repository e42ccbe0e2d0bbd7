"""The options of a training job that do not shape its model, and all of `train`'s together."""

import math
from dataclasses import dataclass

from w2vcli.corpus.options import ReadOptions
from w2vcli.files import StrPath
from w2vcli.options import option
from w2vcli.progress import Progress, silent
from w2vcli.settings import WORDS, Settings
from w2vcli.text.settings import TextSettings

LONG_JOBS = "Long jobs"


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Job:
    vocab: StrPath | None = option(
        None, "Use these words, as `w2v vocab` prints them.", WORDS, metavar="FILE")
    init: StrPath | None = option(
        None, "Go on training this full model, adding new words.", LONG_JOBS, metavar="MODEL")
    init_weight: float = option(
        0.0, "What a word of the model's old text counts for, beside one of the new.", LONG_JOBS,
        shown="2, or 0 with --lr", range=(0, 1e6))
    checkpoint: StrPath | None = option(
        None, "Save the run here on a timer, on a signal to stop, and at the end.", LONG_JOBS,
        metavar="FILE")
    checkpoint_every: float = option(
        600, "The timer.", LONG_JOBS, metavar="SECONDS", range=(0, math.inf))
    resume: bool = option(False, "Go on from the checkpoint, if there is one yet.", LONG_JOBS)
    validate: StrPath | None = option(
        None, "Report the loss on this held-out text each epoch.", LONG_JOBS, metavar="CORPUS")
    log: StrPath | None = option(
        None, "Write each epoch's loss as JSON Lines.", LONG_JOBS, metavar="FILE")
    repeatable: bool = option(
        False, "Give the same bytes for the same seed and --threads. Needs more memory.")
    force: bool = option(False, "Replace vectors.bin, or what --checkpoint names.")
    # fmt: on


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TrainOptions(TextSettings, ReadOptions, Job, Settings):
    """Never made: its fields are the command's flags and the keywords of `w2vcli.train`."""

    progress: Progress = silent
