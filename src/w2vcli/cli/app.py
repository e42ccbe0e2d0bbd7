"""The `w2v` command: its subcommands, and the one place where errors become exit statuses."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any, NoReturn

import typer
import typer.core

from w2vcli.cli import console
from w2vcli.cli.signals import stopping_on_signals
from w2vcli.errors import UsageError, W2VError
from w2vcli.resources import address_space_limit

# Each is the function `command` of the module with its name.
COMMANDS = {
    "tokenize": "Turn raw text into a corpus: tokens parted by spaces, a line for a line.",
    "vocab": "Count the words of a corpus, most frequent first.",
    "train": "Learn word vectors from a corpus.",
    "query": "Find the neighbours of words and expressions, and answer other questions.",
    "embed": "Make a vector for each line or record of raw text, in order.",
    "eval": "Score vectors on analogies, rated pairs, labelled texts, entities and next items.",
    "compare": "Align two models, and list the words that changed most.",
    "info": "Show what a vector file holds and how it was made, and check it for damage.",
    "export": "Convert a vector file, trim it, or shrink it to a size.",
    "plot": "Draw neighbourhoods, senses, relation arrows or loss curves.",
    "explain": "Show one training update, number by number. The file is not changed.",
}


def main() -> None:
    # Imports make many objects and no garbage; collecting among them is a fifth of a short run.
    gc.set_threshold(100_000)
    console.prepare_streams()
    # After NumPy loads, idle BLAS threads would spin against our own for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    if address_space_limit():  # Each thread of BLAS would take 40 MB of it, for each CPU.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with stopping_on_signals(), _reporting_errors():  # Help and the version can fail to print, too.
        atexit.register(gc.freeze)
        _build_app()(prog_name="w2v")


def _build_app() -> Any:
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    # Loading a command takes milliseconds, so a named one is loaded alone, and a list needs none.
    only_lists = sys.argv[1:] in (["-h"], ["--help"], ["--version"])
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        command = (
            _never_run if only_lists else importlib.import_module(f"w2vcli.cli.{name}").command
        )
        app.command(name, help=COMMANDS[name])(_running()(command))
    for kind in (typer.core.TyperArgument, typer.core.TyperOption):
        kind.display_type_rich = _value_in_help  # type: ignore[method-assign,assignment]
    return typer.main.get_command(app)


def _never_run() -> None:
    """Stands for a command in the list of them."""


def _value_in_help(parameter: Any, ctx: Any) -> str | None:
    """Typer has no setting for this, and would show Python's types: `<bool>`, `<list[str]>`."""
    if parameter.param_type_name == "argument" or parameter.is_flag:
        return None
    kind = parameter.display_type(ctx).strip("<>")
    if "|" in kind and not parameter.metavar:
        return str(kind.replace("|", ", "))  # A narrow column would break the names in two.
    return str(parameter.metavar or {"int": "N", "float": "X"}.get(kind.split()[0], "TEXT"))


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
def _running() -> Iterator[None]:
    with _reporting_errors():  # Before Typer sees them: it takes a closed pipe for a failure.
        from w2vcli.files.redirects import note_redirects

        note_redirects()
        yield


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
    except (ImportError, RuntimeError, SystemError) as error:
        # Under `ulimit -v`, that is how libraries fail to load and threads to start.
        if isinstance(error, typer.Exit | typer.Abort | ModuleNotFoundError):
            raise
        if address_space_limit() is None and "can't start new thread" not in str(error):
            raise
        cause = str(error).strip().rpartition("\n")[2]
        _exit(1, f"out of memory or threads ({cause}); raise the ulimit, or lower --threads")


def _exit(status: int, message: str = "") -> NoReturn:
    with suppress(OSError):
        sys.stdout.flush()
    console.discard(sys.stdout)
    if message:
        console.error(message)
    sys.exit(status)
