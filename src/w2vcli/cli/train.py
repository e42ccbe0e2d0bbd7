"""`w2v train`"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli import console
from w2vcli.cli.declared import takes
from w2vcli.cli.options import Corpus, Quiet
from w2vcli.cli.progress import reporting
from w2vcli.errors import UsageError
from w2vcli.formats.names import Format
from w2vcli.settings import default_texts
from w2vcli.train.options import LONG_JOBS, TrainOptions

if TYPE_CHECKING:
    from w2vcli.train.trainer import Trainer

_IMPLIED_OUTPUT = "vectors.bin"


# fmt: off
@takes(TrainOptions, shown=default_texts())
def command(
    corpus: Corpus,
    output: Annotated[list[str] | None, typer.Option(
        "--output", "-o", metavar="FILE", show_default=_IMPLIED_OUTPUT,
        help="A .bin, .txt, .vec or .w2v (full model) file, maybe compressed. Repeatable.")] = None,
    format: Annotated[Format | None, typer.Option(
        show_default="by the suffix", help="The format to write.")] = None,
    quiet: Quiet = False,
    distributed: Annotated[bool, typer.Option(
        "--distributed", rich_help_panel=LONG_JOBS,
        help="Share the work among the ranks that mpiexec or srun started.")] = False,
    **given: Any,
) -> None:
    """Learn word vectors from a corpus."""
    # fmt: on
    from w2vcli.train.outputs import Outputs

    with _trainer_class(distributed) as make_trainer:
        paths = output or [_IMPLIED_OUTPUT]
        with reporting(quiet) as progress:
            trainer = make_trainer(corpus, given, progress)
            if not trainer.leads:
                trainer.train()
                return
            if not output and "force" not in given and Path(_IMPLIED_OUTPUT).exists():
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
