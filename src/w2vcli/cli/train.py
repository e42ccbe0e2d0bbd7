"""`w2v train`"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from w2vcli.cli import console
from w2vcli.cli.declared import takes
from w2vcli.cli.options import Corpus, Quiet, output_option
from w2vcli.cli.progress import reporting
from w2vcli.errors import W2VError
from w2vcli.formats.registry import Format
from w2vcli.settings import default_texts
from w2vcli.train.options import LONG_JOBS, TrainOptions

if TYPE_CHECKING:
    from w2vcli.train.team import Team

_IMPLIED_OUTPUT = "vectors.bin"


# fmt: off
@takes(TrainOptions, shown=default_texts())
def command(
    corpus: Corpus,
    output: Annotated[list[str] | None, output_option(
        "A .bin, .txt, .vec or .w2v (full model) file, maybe compressed. Repeatable.",
        _IMPLIED_OUTPUT, metavar="FILE")] = None,
    format: Annotated[Format | None, typer.Option(
        show_default="by the suffix", help="The format to write.")] = None,
    quiet: Quiet = False,
    distributed: Annotated[bool, typer.Option(
        "--distributed", rich_help_panel=LONG_JOBS,
        help="Share the work among the ranks that mpiexec or srun started.")] = False,
    **given: Any,
) -> None:
    # fmt: on
    from w2vcli.train.job import run_job
    from w2vcli.train.outputs import Outputs

    with _team(distributed, "threads" in given) as team:
        outputs = Outputs(output or [_IMPLIED_OUTPUT], format, implied=not output)
        with reporting(quiet) as progress:
            model, failures = run_job(corpus, given, outputs, team, progress)
        if outputs.written and not quiet:
            names = ", ".join(map(str, outputs.written))
            console.note(f"wrote {len(model):,} x {model.dim} vectors to {names}")
        if failures.messages:
            raise W2VError("; ".join(failures.messages))


@contextmanager
def _team(distributed: bool, has_threads_option: bool) -> Iterator["Team"]:
    if not distributed:
        from w2vcli.train.team import Alone

        yield Alone()
        return
    from w2vcli.cluster.team import Ranks
    from w2vcli.cluster.world import join_ranks

    with join_ranks() as world:
        if not world.leads:  # Its notes on training would repeat rank 0's.
            logging.getLogger("w2vcli.train").setLevel(logging.ERROR)
        yield Ranks(world, has_threads_option)
