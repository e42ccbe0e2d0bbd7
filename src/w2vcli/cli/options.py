"""Options that several commands share."""

from typing import Annotated, Any

import typer

from w2vcli.text.pipeline import TokenizerName

Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only errors on stderr.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Vectors = Annotated[
    str, typer.Argument(metavar="VECTORS", help="A vector file in any format, or - for stdin.")
]
Texts = Annotated[
    list[str],
    typer.Argument(metavar="TEXT", help="Files, folders or - for stdin; plain or compressed."),
]
Corpus = Annotated[
    list[str],
    typer.Argument(
        metavar="CORPUS",
        help="Files, folders or - for stdin; plain or compressed; a sentence a line.",
    ),
]
Tokenizer = Annotated[
    TokenizerName | None,
    typer.Option(
        help="How the corpus was split, for vectors that do not store it.", show_default=False
    ),
]


def output_option(help: str, shown: str | bool = True, metavar: str = "OUT") -> Any:
    """`-o`. `shown` is the text that help gives for its default."""
    return typer.Option("--output", "-o", metavar=metavar, show_default=shown, help=help)
