"""The `w2v` command: its subcommands, and the one place where errors become exit statuses."""

import atexit
import gc
import importlib
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, NoReturn

import typer

from w2vcli.cli import console
from w2vcli.errors import UsageError, W2VError

# Each names a module here that has a function `command`.
COMMANDS = ["tokenize", "vocab", "train", "query", "eval", "compare", "export", "plot", "explain"]


def main() -> None:
    # Imports make many objects and no garbage; collecting among them is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    console.prepare_streams()
    # After NumPy loads, idle BLAS threads would spin against our own for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    # Building a command's options takes milliseconds, so a named command is built alone.
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        module = importlib.import_module(f"w2vcli.cli.{name}")
        app.command(name)(_reporting_errors()(module.command))
    group = typer.main.get_command(app)
    _show_flags_bare(group)
    with _reporting_errors():  # Help and the version can fail to print, too.
        group(prog_name="w2v")


def _show_flags_bare(group: Any) -> None:
    """Typer's help would say `--force <bool>`, as if a flag took a value."""
    for command in (group, *group.commands.values()):
        for parameter in command.params:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"w2v {version('w2vcli')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Turn a corpus into word vectors, then query, score, convert and plot them."""


@contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        _exit(0)
    except W2VError as error:
        _exit(2 if isinstance(error, UsageError) else 1, str(error))
    except OSError as error:
        _exit(1, ": ".join(map(str, filter(None, [error.filename, error.strerror or error]))))
    except MemoryError:
        _exit(1, "out of memory; give the job more, or a smaller vocabulary or --dim")


def _exit(status: int, message: str = "") -> NoReturn:
    with suppress(OSError):
        sys.stdout.flush()
    console.discard(sys.stdout)
    if message:
        console.error(message)
    sys.exit(status)
