"""`w2v tokenize`"""

from typing import Annotated

import typer

from w2vcli.cli import options as shared
from w2vcli.cli.progress import reporting
from w2vcli.resources import parse_size
from w2vcli.text.settings import PhraseScore, Tokenizer, TokenizeSettings

_PHRASES = "Phrases"


def command(
    text: Annotated[
        list[str],
        typer.Argument(metavar="TEXT", help="Files, folders or - for stdin; plain or compressed."),
    ],
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT",
            show_default="stdout",
            help="A folder for zstd shards, or one .txt file, perhaps compressed.",
        ),
    ] = "-",
    tokenizer: Annotated[
        Tokenizer,
        typer.Option(help="Words without punctuation, or Korean morphemes by MeCab or Kiwi."),
    ] = "words",
    pos: Annotated[
        bool, typer.Option("--pos", help="Tag each morpheme with its part of speech: 학교/NNG.")
    ] = False,
    field: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Read JSON Lines, and take the text from this field."),
    ] = None,
    shard_size: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE", show_default="256M", help="Text in each shard, before compression."
        ),
    ] = None,
    phrases: Annotated[
        bool,
        typer.Option(
            "--phrases", help="Join words that belong together: new_york.", rich_help_panel=_PHRASES
        ),
    ] = False,
    phrase_score: Annotated[
        PhraseScore | None,
        typer.Option(
            show_default="npmi",
            help="Normalised mutual information, or the score of Google's word2phrase.",
            rich_help_panel=_PHRASES,
        ),
    ] = None,
    phrase_threshold: Annotated[
        float | None,
        typer.Option(
            show_default="0.5 for npmi, 100 for word2phrase",
            help="Join pairs that score above this.",
            rich_help_panel=_PHRASES,
        ),
    ] = None,
    phrase_min_count: Annotated[
        int | None,
        typer.Option(
            min=1, show_default="5", help="Never join rarer pairs.", rich_help_panel=_PHRASES
        ),
    ] = None,
    encoding: shared.Encoding = "utf-8",
    lowercase: shared.Lowercase = False,
    skip_invalid: shared.SkipInvalid = False,
    memory: shared.Memory = None,
    tmp_dir: shared.TmpDir = None,
    threads: shared.Threads = None,
    quiet: shared.Quiet = False,
) -> None:
    """Turn raw text into a corpus: tokens parted by spaces, a line for a line."""
    from w2vcli.corpus.tokenizing import tokenize

    settings = TokenizeSettings(
        tokenizer=tokenizer,
        pos=pos,
        field=field,
        shard_size=None if shard_size is None else parse_size(shard_size),
        phrases=phrases,
        phrase_score=phrase_score,
        phrase_threshold=phrase_threshold,
        phrase_min_count=phrase_min_count,
    )
    options = shared.read_options(encoding, lowercase, skip_invalid, memory, tmp_dir, threads)
    with reporting(quiet) as progress:
        tokenize(text, output, settings, options, progress)
