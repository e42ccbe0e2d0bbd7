"""`w2v embed`"""

from typing import Annotated, Any

import typer

from w2vcli.cli.declared import takes
from w2vcli.cli.options import Quiet, Texts, output_option
from w2vcli.cli.progress import reporting
from w2vcli.files import check_one_stdin, check_outputs, is_standard_stream
from w2vcli.formats.registry import output_files
from w2vcli.query.embed_options import UNUSED, EmbedOptions


@takes(EmbedOptions, without=UNUSED, shown={"tokenizer": "the model's"})
def command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Word vectors in any format.")],
    texts: Texts,
    output: Annotated[
        str,
        output_option(
            "A .w2v file for query --among, an .npy matrix, or another vector format.",
            "TSV on stdout",
        ),
    ] = "-",
    quiet: Quiet = False,
    **given: Any,
) -> None:
    check_one_stdin([model, *texts])
    check_outputs(output_files(output, given.get("format")), [model])

    from w2vcli.formats import load
    from w2vcli.query.embed_files import embed

    with reporting(quiet, prints=is_standard_stream(output)) as progress:
        embed(load(model), texts, output, progress=progress, **given)
