"""`w2v train`"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli import console
from w2vcli.cli.options import (
    Corpus,
    Encoding,
    Lowercase,
    Memory,
    Quiet,
    SkipInvalid,
    Threads,
    TmpDir,
)
from w2vcli.cli.progress import reporting
from w2vcli.errors import UsageError
from w2vcli.formats.names import Format
from w2vcli.settings import (
    Combine,
    Distance,
    Loss,
    Matrix,
    Method,
    Subwords,
    Weighting,
    default_text,
)

if TYPE_CHECKING:
    from w2vcli.train.trainer import Trainer

_IMPLIED_OUTPUT = "vectors.bin"
_MODEL, _WORDS, _PREDICTION = "Model", "Vocabulary", "Skip-gram and CBOW"
_COUNTING, _JOB = "GloVe and SVD", "Long jobs"


def _setting(name: str, panel: str, help: str, metavar: str | None = None) -> Any:
    default = default_text(name) or False
    return typer.Option(help=help, metavar=metavar, show_default=default, rich_help_panel=panel)


def _file(panel: str, help: str, metavar: str = "FILE") -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=panel)


def _switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help, rich_help_panel=_JOB)


# fmt: off
def command(
    corpus: Corpus,
    output: Annotated[list[str] | None, typer.Option(
        "--output", "-o", metavar="FILE", show_default=_IMPLIED_OUTPUT,
        help="A .bin, .txt, .vec or .w2v (full model) file, maybe compressed. Repeatable.")] = None,
    format: Annotated[Format | None, typer.Option(
        show_default="by the suffix", help="The format to write.")] = None,
    force: Annotated[bool, typer.Option(
        "--force", help=f"Replace {_IMPLIED_OUTPUT}, or an unfinished checkpoint.")] = False,
    threads: Threads = None,
    quiet: Quiet = False,

    model: Annotated[Method | None, _setting("model", _MODEL, "The method.")] = None,
    dim: Annotated[int | None, _setting("dim", _MODEL, "Numbers in a vector.")] = None,
    window: Annotated[int | None, _setting(
        "window", _MODEL, "The most context words on each side.")] = None,
    epochs: Annotated[int | None, _setting(
        "epochs", _MODEL, "Passes over the corpus. A small one gets more by default.")] = None,
    lr: Annotated[float | None, _setting("lr", _MODEL, "The first learning rate.")] = None,
    matrix: Annotated[Matrix | None, _setting(
        "matrix", _MODEL, "Which vectors to give; centered is the sum, less its mean; "
        "trimmed is the input, less its mean and main directions.")] = None,
    senses: Annotated[int | None, _setting(
        "senses", _MODEL, "Split frequent words into up to K senses.", "K")] = None,
    seed: Annotated[int | None, _setting(
        "seed", _MODEL, "With --threads 1, the same seed gives the same bytes.")] = None,

    min_count: Annotated[int | None, _setting("min_count", _WORDS, "Drop rarer words.")] = None,
    max_vocab: Annotated[int | None, _setting(
        "max_vocab", _WORDS, "Keep the N most frequent words.", "N")] = None,
    vocab: Annotated[str | None, _file(
        _WORDS, "Use these words, as `w2v vocab` prints them.")] = None,

    loss: Annotated[Loss | None, _setting(
        "loss", _PREDICTION, "Negative sampling, or hierarchical or full softmax.")] = None,
    neg: Annotated[int | None, _setting("neg", _PREDICTION, "Noise words a prediction.")] = None,
    noise_power: Annotated[float | None, _setting(
        "noise_power", _PREDICTION, "Noise words are drawn by count to this power.")] = None,
    sample: Annotated[float | None, _setting(
        "sample", _PREDICTION,
        "Thin out words above this frequency; 0 keeps all. Higher on a small corpus.")] = None,
    combine: Annotated[Combine | None, _setting(
        "combine", _PREDICTION, "How CBOW joins the context words.")] = None,
    subwords: Annotated[Subwords | None, _setting(
        "subwords", _PREDICTION, "Build words from n-grams; jamo suits Korean.")] = None,
    minn: Annotated[int | None, _setting(
        "minn", _PREDICTION, "The fewest characters in an n-gram; for letters, 3.")] = None,
    maxn: Annotated[int | None, _setting(
        "maxn", _PREDICTION, "The most characters in an n-gram; for letters, 6.")] = None,
    buckets: Annotated[int | None, _setting(
        "buckets", _PREDICTION, "Rows that n-grams share; by default, three a word.")] = None,

    distance: Annotated[Distance | None, _setting(
        "distance", _COUNTING, "How a pair's weight falls with its distance.")] = None,
    x_max: Annotated[float | None, _setting(
        "x_max", _COUNTING, "GloVe: counts from here up have full weight.")] = None,
    alpha: Annotated[float | None, _setting(
        "alpha", _COUNTING, "GloVe: the power that weights lower counts.")] = None,
    weighting: Annotated[Weighting | None, _setting(
        "weighting", _COUNTING, "SVD: what the matrix holds.")] = None,
    cap: Annotated[float | None, _setting("cap", _COUNTING, "SVD: the highest count.")] = None,
    stop_words: Annotated[str | None, _file(
        _COUNTING, "SVD: words to leave out as contexts, one a line.")] = None,
    singular_power: Annotated[float | None, _setting(
        "singular_power", _COUNTING, "SVD: the power of the singular values.")] = None,
    smoothing: Annotated[float | None, _setting(
        "smoothing", _COUNTING, "PPMI: the power of the context counts.")] = None,
    shift: Annotated[float | None, _setting(
        "shift", _COUNTING, "PPMI: subtract the logarithm of this.")] = None,

    init: Annotated[str | None, _file(
        _JOB, "Go on training this .w2v model, adding new words.", "MODEL")] = None,
    checkpoint: Annotated[str | None, _file(
        _JOB, "Save the run here on a timer, on SIGINT and SIGTERM, and at the end.")] = None,
    checkpoint_every: Annotated[float | None, _file(
        _JOB, "The timer; ten minutes by default.", "SECONDS")] = None,
    resume: Annotated[bool, _switch(
        "--resume", "Go on from the checkpoint, if there is one yet.")] = False,
    validate: Annotated[str | None, _file(
        _JOB, "Report the loss on this held-out text each epoch.", "CORPUS")] = None,
    log: Annotated[str | None, _file(_JOB, "Write each epoch's loss as JSON Lines.")] = None,
    distributed: Annotated[bool, _switch(
        "--distributed", "Share the work among the ranks that mpiexec or srun started.")] = False,

    encoding: Encoding = "utf-8",
    lowercase: Lowercase = False,
    skip_invalid: SkipInvalid = False,
    memory: Memory = None,
    tmp_dir: TmpDir = None,
) -> None:
    """Learn word vectors from a corpus."""
    options = dict(locals())
    # fmt: on
    from w2vcli.train.outputs import Outputs

    for name in ("corpus", "output", "format", "quiet", "distributed"):
        del options[name]
    with _trainer_class(distributed) as make_trainer:
        options["lowercase"] = lowercase or None
        paths = output or [_IMPLIED_OUTPUT]
        with reporting(quiet) as progress:
            trainer = make_trainer(corpus, options, progress)
            if not trainer.leads:
                trainer.train()
                return
            if not output and not force and Path(_IMPLIED_OUTPUT).exists():
                raise UsageError(
                    f"{_IMPLIED_OUTPUT} exists; add --force to replace it, or name another -o"
                )
            outputs = Outputs(paths, format)
            trainer.prepare_for(outputs)
            trained = trainer.train()
        outputs.save(trained)
    if not quiet:
        console.note(f"wrote {len(trained):,} x {trained.dim} vectors to {', '.join(paths)}")


@contextmanager
def _trainer_class(distributed: bool) -> Iterator[Callable[..., "Trainer"]]:
    if not distributed:
        from w2vcli.train.trainer import Trainer

        yield Trainer
        return
    from w2vcli.cluster.trainer import ClusterTrainer
    from w2vcli.cluster.world import join_ranks

    with join_ranks() as world:
        if not world.leads:  # Its notes on training would repeat rank 0's.
            logging.getLogger("w2vcli.train").setLevel(logging.ERROR)
        yield partial(ClusterTrainer, world)
