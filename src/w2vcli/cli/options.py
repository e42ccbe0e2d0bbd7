"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from w2vcli.corpus.options import ReadOptions
from w2vcli.resources import MAX_THREADS, parse_size, usable_cpus

_READING = "Reading the corpus"

Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors on stderr.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Vectors = Annotated[
    str, typer.Argument(metavar="VECTORS", help="A vector file in any format, or - for stdin.")
]
Corpus = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS",
        help="Files, folders or - for stdin; plain or compressed; a sentence a line.",
    ),
]
Encoding = Annotated[
    str, typer.Option(help="The text's encoding, such as cp949.", rich_help_panel=_READING)
]
Lowercase = Annotated[
    bool, typer.Option("--lowercase", help="Fold text to lower case.", rich_help_panel=_READING)
]
SkipInvalid = Annotated[
    bool,
    typer.Option(
        "--skip-invalid",
        help="Drop and count tokens with broken bytes, instead of stopping.",
        rich_help_panel=_READING,
    ),
]
Memory = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE",
        help="Memory for counts and encoded text, such as 2G; the rest goes to disk.",
        rich_help_panel=_READING,
    ),
]
TmpDir = Annotated[
    Path | None,
    typer.Option(
        exists=True,
        file_okay=False,
        writable=True,
        help="Where what exceeds --memory goes.",
        rich_help_panel=_READING,
    ),
]
Threads = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_THREADS, show_default="the usable CPUs", help="Worker threads."),
]


def read_options(
    encoding: str,
    lowercase: bool,
    skip_invalid: bool,
    memory: str | None,
    tmp_dir: Path | None,
    threads: int | None,
) -> ReadOptions:
    return ReadOptions(
        encoding=encoding,
        lowercase=lowercase,
        skip_invalid=skip_invalid,
        memory=None if memory is None else parse_size(memory),
        tmp_dir=tmp_dir,
        threads=threads or usable_cpus(),
    )
