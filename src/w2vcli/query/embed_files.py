"""From files of text to a file of vectors, a row for each record, in bounded memory."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from w2vcli import formats
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.records import Records, read_records
from w2vcli.corpus.sources import list_files
from w2vcli.corpus.text_plan import plan_text
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, is_standard_stream, reserve_outputs
from w2vcli.formats.batches import Batch, print_batches, save_batches
from w2vcli.model import Floats, Model, require_model
from w2vcli.model.embedding import Embedder
from w2vcli.options import build, checked, flag, keywords_of
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, silent
from w2vcli.query.documents import embedded_by
from w2vcli.query.embed_options import UNUSED, EmbedOptions, Output
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.settings import TextSettings
from w2vcli.text.tokenizer import Tokenizer

_PHRASE = re.compile(r"[^_\s]+_[^_\s]+")

_log = logging.getLogger(__name__)


class Embedded(NamedTuple):
    texts: int
    zeros: int
    """How many of the texts are empty or have no known word."""


@keywords_of(lambda: EmbedOptions)
def embed(
    model: Model,
    texts: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Embedded:
    """Write a vector for each record of these files. The options are those of `w2v embed`."""
    require_model(model)
    given = checked(options, EmbedOptions)
    for name in given.keys() & UNUSED:
        raise UsageError(f"{flag(name)} has no use in embedding")
    reading, settings = build(ReadOptions, given), build(TextSettings, given)
    wanted = build(Output, given)
    as_tsv = is_standard_stream(output) and wanted.format is None
    format = formats.format_for(output, wanted.format)
    if format == "fasttext":
        raise UsageError("the fasttext format holds only word models; write a .w2v file")
    if "embedded_by" in model.settings:
        raise UsageError("these vectors are of texts; embed with the model that made them")
    sources = [texts] if isinstance(texts, str | os.PathLike) else list(texts)
    files = list_files(sources)
    to_do, whole = _pipelines(model, files, settings, reading.lowercase)

    embedder = replace(model, pipeline=whole).embedder(wanted.weighting, wanted.spelling)
    unfolded = replace(reading, lowercase=False)
    records = read_records(files, unfolded, progress, id_field=wanted.id_field, one_line=True)
    batches = _Batches(embedder, Tokenizer(to_do, reading.threads), records, reading.threads)
    inputs = [*sources, *files, *settings.word_lists]
    with reserve_outputs(formats.output_files(output, format), inputs):
        if as_tsv:
            print_batches(batches, reading.threads)
        else:
            made = embedded_by(model, whole, wanted.weighting, wanted.spelling)
            save_batches(
                batches, embedder.dim, output, format, made, reading.tmp_dir, reading.threads
            )
    _report(batches.done, whole)
    return batches.done


class _Batches:
    """The keys and vectors of the records, in order, and a count of them."""

    def __init__(
        self, embedder: Embedder, tokenizer: Tokenizer, records: Iterable[Records], threads: int
    ) -> None:
        self.done = Embedded(0, 0)
        self._embedder, self._tokenizer = embedder, tokenizer
        self._records, self._threads = records, threads

    def __iter__(self) -> Iterator[Batch]:
        blocks = (part for block in self._records for part in self._split(block))
        carried = None
        for block, sums, vectors in map_in_order(self._embed, blocks, self._threads):
            # A very long line comes in several blocks.
            if carried is not None:
                sums[0] += carried
                vectors[:1] = self._embedder.finish(sums[:1])
            ended = len(sums) - (not block.text.endswith(b"\n"))
            carried = sums[ended] if ended < len(sums) else None
            texts, zeros = self.done
            self.done = Embedded(texts + ended, zeros + self._embedder.count_zeros(sums[:ended]))
            numbers = map(str, range(texts + 1, texts + ended + 1))
            yield Batch(list(numbers) if block.ids is None else block.ids, vectors[:ended])
        if not self.done.texts:
            raise W2VError("there is no text to embed: the input has no records")

    def _embed(self, block: Records) -> tuple[Records, Floats, Floats]:
        lines = block.text if block.text.endswith(b"\n") else block.text + b"\n"
        sums = self._embedder.sums(self._tokenizer.spaced_lines(lines))
        return block, sums, self._embedder.finish(sums)

    def _split(self, block: Records) -> Iterator[Records]:
        """Short texts have vectors that are far larger than themselves."""
        text, ids = block
        step = self._embedder.batch_texts
        line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
        cuts = [0, *(line_ends[step - 1 :: step] + 1).tolist(), len(text)]
        for part, (start, stop) in enumerate(pairwise(cuts)):
            if start < stop:
                yield Records(text[start:stop], ids and ids[part * step : (part + 1) * step])


def _pipelines(
    model: Model, files: Sequence[StrPath], settings: TextSettings, lowercase: bool
) -> tuple[Pipeline, Pipeline]:
    """What is still to be done to these files, and all that makes tokens of a raw text."""
    plan = plan_text(files, replace(settings, phrases=False), lowercase, inherited=model.pipeline)
    to_do = plan.to_do
    if settings.phrases and not any(stage.phrases for stage in model.pipeline.stages):
        # Phrases found in these texts would make one text's vector depend on the others.
        pairs = (word.replace("_", " ") for word in filter(_PHRASE.fullmatch, model.words))
        to_do = to_do.followed_by(Pipeline(phrases=tuple(pairs)))
    return to_do, plan.done.followed_by(to_do)


def _report(done: Embedded, pipeline: Pipeline) -> None:
    line = f"{done.zeros:,} of {done.texts:,} texts are empty or have no known word, and got zeros"
    if pipeline.only_splits and 10 * done.zeros > done.texts:
        line += "; if these vectors were trained on morphemes, add --tokenizer"
    _log.info(line if done.zeros else f"texts embedded: {done.texts:,}")
