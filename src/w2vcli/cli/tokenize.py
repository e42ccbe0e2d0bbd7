"""`w2v tokenize`"""

from typing import Annotated, Any

import typer

from w2vcli.cli.declared import takes
from w2vcli.cli.options import Quiet, Texts, output_option
from w2vcli.cli.progress import reporting
from w2vcli.corpus.options import ReadOptions
from w2vcli.files import is_standard_stream
from w2vcli.options import build
from w2vcli.resources import parse_size
from w2vcli.text.settings import TextSettings


@takes(TextSettings, ReadOptions, shown={"tokenizer": "words"})
def command(
    text: Texts,
    output: Annotated[
        str,
        output_option("A folder for zstd shards, or one .txt file, perhaps compressed.", "stdout"),
    ] = "-",
    shard_size: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", show_default="256M", help="Text in each shard, before compression."
        ),
    ] = None,
    quiet: Quiet = False,
    **given: Any,
) -> None:
    from w2vcli.corpus.tokenizing import tokenize

    settings, options = build(TextSettings, given), build(ReadOptions, given)
    size = None if shard_size is None else parse_size(shard_size)
    with reporting(quiet, prints=is_standard_stream(output)) as progress:
        tokenize(text, output, settings, options, progress, size)
