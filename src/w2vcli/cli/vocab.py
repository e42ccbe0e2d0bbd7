"""`w2v vocab`"""

from contextlib import ExitStack
from typing import Annotated, Any

import typer

from w2vcli.cli.console import as_utf8
from w2vcli.cli.declared import takes
from w2vcli.cli.options import Corpus, Json, Quiet, output_option
from w2vcli.cli.progress import reporting
from w2vcli.cli.table import Column, print_rows
from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import UsageError
from w2vcli.options import build
from w2vcli.settings import Settings
from w2vcli.text.settings import TextSettings

_CONTRAST = "Telling two words apart"


@takes(TextSettings, ReadOptions)
def command(
    corpus: Corpus,
    output: Annotated[str, output_option("Where the list goes.", "stdout", metavar="FILE")] = "-",
    min_count: Annotated[
        int, typer.Option(min=1, metavar="N", help="Leave out words seen fewer times.")
    ] = Settings.min_count,
    max_vocab: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Keep only the most frequent words.")
    ] = None,
    contrast: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="A B",
            help="Instead of counts, list the neighbours that favour one word over the other.",
            rich_help_panel=_CONTRAST,
        ),
    ] = None,
    window: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=1000,
            metavar="N",
            show_default="5",
            help="How far a neighbour may be.",
            rich_help_panel=_CONTRAST,
        ),
    ] = None,
    k: Annotated[
        int | None,
        typer.Option(
            "-k",
            min=1,
            metavar="N",
            show_default="10",
            help="Neighbours for each word.",
            rich_help_panel=_CONTRAST,
        ),
    ] = None,
    as_json: Json = False,
    quiet: Quiet = False,
    **given: Any,
) -> None:
    from w2vcli.corpus.tokenizing import scan_text
    from w2vcli.corpus.vocab_file import write_vocab
    from w2vcli.files import reserve_outputs

    if not contrast and (window or k):
        raise UsageError("--window and -k apply only to --contrast A B")
    if output != "-" and (contrast or as_json):
        raise UsageError("-o writes a vocabulary file; use > to save --contrast or --json")
    settings, reading = build(TextSettings, given), build(ReadOptions, given)
    if contrast:
        from w2vcli.corpus.contrast import contrast as compare

        contrast = as_utf8(contrast[0]), as_utf8(contrast[1])
        with reporting(quiet) as progress:
            with scan_text(corpus, settings, reading, progress) as (scan, _):
                text = scan.encode(scan.vocab(min_count, max_vocab))
            rows = compare(
                text, *contrast, reading, window=window or 5, k=k or 10, progress=progress
            )
        names = ["given_first", "given_second"] if as_json else [f"P(word|{w})" for w in contrast]
        numbers = [Column(name, ".3g") for name in (*names, "ratio")]
        print_rows([Column("word"), *numbers], rows, as_json=as_json)
        return
    with ExitStack() as stack:
        stack.enter_context(reserve_outputs([output], [*corpus, *settings.word_lists]))
        # The bar is gone before the first word is printed.
        with reporting(quiet) as progress:
            counting = scan_text(corpus, settings, reading, progress, keep_text=False)
            scan, _ = stack.enter_context(counting)
            batches = scan.ranked(min_count, max_vocab)
        if as_json:
            pairs = (pair for batch in batches for pair in batch.items())
            print_rows([Column("word"), Column("count")], pairs, as_json=True)
        else:
            write_vocab(batches, output, reading.threads)
