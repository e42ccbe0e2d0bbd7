"""`w2v plot`: draw neighbourhoods, senses, relation arrows and loss curves."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from w2vcli.cli import console
from w2vcli.cli.options import Quiet, output_option
from w2vcli.errors import UsageError
from w2vcli.files import check_one_stdin, input_name, reserve_outputs


def command(
    output: Annotated[str, output_option("A .png or .svg file, or -.")],
    vectors: Annotated[
        str | None,
        typer.Argument(metavar="VECTORS", help="A vector file in any format, or - for stdin."),
    ] = None,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD", help="Words or expressions, each among its neighbours."),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option("-k", min=0, metavar="K", show_default="10", help="Neighbours of each word."),
    ] = None,
    pairs: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw an arrow for each line of two words.")
    ] = None,
    senses: Annotated[
        bool, typer.Option("--senses", help="Split single vectors, as query --senses does.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Seek neighbours in the first N words.")
    ] = None,
    log: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Draw the loss in a train --log file. Repeatable."),
    ] = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="A heading.", show_default=False)] = "",
    font: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            metavar="FILE",
            show_default="one that covers the text",
            help="A font file.",
        ),
    ] = None,
    format: Annotated[
        Literal["png", "svg"] | None,
        typer.Option(show_default="by the suffix", help="The format to write."),
    ] = None,
    encoding: Annotated[str, typer.Option(help="The encoding of --pairs and --log.")] = "utf-8",
    quiet: Quiet = False,
) -> None:
    if log and (vectors or pairs):
        raise UsageError("--log draws a loss curve, and takes no VECTORS or --pairs")
    if not log and not (vectors and (words or pairs)):
        raise UsageError("name VECTORS and then words or --pairs FILE, or else --log FILE")
    if not words and (senses or limit or k is not None):
        raise UsageError("-k, --limit and --senses have no use without a WORD")
    inputs = [name for name in (vectors, pairs, *(log or [])) if name]
    check_one_stdin(inputs)
    if output == "-" and sys.stdout.isatty():
        raise UsageError("a terminal cannot show the picture; name a file with -o, or pipe it")

    from w2vcli.plot.canvas import Picture

    console.show_notes(quiet)
    picture = Picture(output, format, title, font)
    with reserve_outputs([output], [*inputs, font] if font else inputs):
        if vectors is None:
            from w2vcli.plot.loss import plot_losses, read_log

            plot_losses({input_name(name): read_log(name, encoding) for name in inputs}, picture)
            return

        from w2vcli.formats import load
        from w2vcli.plot.pairs import read_pairs
        from w2vcli.plot.scene import compose_scene
        from w2vcli.plot.words import plot_words

        arrows = read_pairs(pairs, encoding) if pairs else []
        k = 10 if k is None else k
        scene = compose_scene(load(vectors), words or [], arrows, k, split=senses, limit=limit)
        plot_words(scene, picture)
