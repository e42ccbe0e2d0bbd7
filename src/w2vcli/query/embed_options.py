"""The options of `w2v embed`, which are also the keywords of `w2vcli.embed`."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from w2vcli.corpus.options import ReadOptions
from w2vcli.files import StrPath
from w2vcli.formats.registry import Format
from w2vcli.options import option
from w2vcli.progress import Progress, silent
from w2vcli.text.settings import TextSettings

UNUSED = ("memory", "phrase_score", "phrase_threshold", "phrase_min_count")
"""Nothing is counted: a text's vector must not depend on the others."""


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Output:
    id_field: str | None = option(
        None, "The column or field that holds each record's key.", metavar="NAME",
        shown="record numbers from 1")
    weighting: Literal["sif", "mean"] = option(
        "sif", "Weight words by rarity and whiten them, or take their plain mean.")
    spelling: int = option(
        0, "Add N columns for spelling, which improve search; 400 is plenty.", shown="none")
    format: Format | None = option(None, "The format of OUT.", shown="by the suffix")
    # fmt: on


@dataclass(frozen=True, repr=False, eq=False)
class EmbedOptions(ReadOptions, TextSettings, Output):
    """Never made: its fields are the command's flags and the arguments of `w2vcli.embed`."""

    texts: StrPath | Iterable[StrPath]
    output: StrPath
    _: KW_ONLY
    progress: Progress = silent
