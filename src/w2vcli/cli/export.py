"""`w2v export`"""

from typing import Annotated

import typer

from w2vcli.cli import console
from w2vcli.cli.options import Quiet, Vectors, output_option
from w2vcli.formats.registry import Format
from w2vcli.settings import Matrix


def command(
    vectors: Vectors,
    output: Annotated[
        str, output_option("A .bin, .txt, .vec, .w2v, .npy or .tsv file, perhaps compressed; or -.")
    ],
    format: Annotated[
        Format | None, typer.Option(show_default="by the suffix", help="The format to write.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Keep the first N rows.")
    ] = None,
    words: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Keep these words, one a line, in this order."),
    ] = None,
    dim: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Keep the N principal dimensions.")
    ] = None,
    max_size: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="Quantise and prune a .w2v to fit, such as 10M."),
    ] = None,
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Scale each vector to length 1.")
    ] = False,
    matrix: Annotated[
        Matrix | None,
        typer.Option(show_default="as trained", help="Which vectors to take from a full model."),
    ] = None,
    classes: Annotated[
        int | None,
        typer.Option(min=1, metavar="K", help="Write each word's k-means class, not its vector."),
    ] = None,
    quiet: Quiet = False,
) -> None:
    from w2vcli.export import export

    console.show_notes(quiet)
    export(
        vectors,
        output,
        format=format,
        limit=limit,
        words=words,
        dim=dim,
        normalize=normalize,
        max_size=max_size,
        matrix=matrix,
        classes=classes,
    )
