"""From files of text to a file of vectors, a row for each record, in bounded memory."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from w2vcli import formats
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.records import Records, read_records
from w2vcli.corpus.sources import list_files
from w2vcli.corpus.text_plan import plan_text
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, is_standard_stream, is_stream, open_output, reserve_outputs
from w2vcli.formats.keyed import tsv_lines
from w2vcli.formats.spooled import spooled_matrix
from w2vcli.model import Floats, Model
from w2vcli.model.embedding import Embedder
from w2vcli.options import build, checked, flag, keywords_of
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, silent
from w2vcli.query.documents import embedded_by
from w2vcli.query.embed_options import UNUSED, EmbedOptions, Output
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.settings import TextSettings
from w2vcli.text.tokenizer import Tokenizer
from w2vcli.vocab import PackedWords, Vocab

# Their readers keep only the first row of a key, and cannot read an empty one.
_NEED_DISTINCT_KEYS = ("binary", "text", "glove")

_log = logging.getLogger(__name__)


class Embedded(NamedTuple):
    texts: int
    zeros: int
    """How many of the texts are empty or have no known word."""


class _Batch(NamedTuple):
    keys: list[str]
    vectors: Floats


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
    given = checked(options, EmbedOptions)
    for name in given.keys() & UNUSED:
        raise UsageError(f"{flag(name)} has no use in embedding")
    reading, settings = build(ReadOptions, given), build(TextSettings, given)
    wanted = build(Output, given)
    as_tsv = is_standard_stream(output) and wanted.format is None
    format = formats.format_for(output, wanted.format)
    if format == "fasttext":
        raise UsageError("the fasttext format holds only word models; write a .w2v file")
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
            _print_tsv(batches, reading.threads)
        else:
            folder = reading.tmp_dir or (None if is_stream(output) else Path(output).parent)
            with spooled_matrix(embedder.dim, folder) as matrix:
                keys = []
                for batch in batches:
                    keys.append(PackedWords.of(batch.keys))
                    matrix.append(batch.vectors)
                vocab = Vocab(PackedWords.join(keys))
                if format in _NEED_DISTINCT_KEYS and wanted.id_field is not None:
                    _require_distinct(vocab, format)
                provenance = embedded_by(model, whole, wanted.weighting, wanted.spelling)
                documents = Model(vocab, matrix.as_floats(), provenance=provenance)
                formats.save(documents, output, format, threads=reading.threads)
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

    def __iter__(self) -> Iterator[_Batch]:
        blocks = (part for block in self._records for part in self._split(block))
        carried = None
        for block, sums in map_in_order(self._add_up, blocks, self._threads):
            if carried is not None:
                sums[0] += carried
            # A very long line comes in several blocks.
            sums, carried = (sums, None) if block.text.endswith(b"\n") else (sums[:-1], sums[-1])
            vectors, (texts, zeros) = self._embedder.finish(sums), self.done
            numbers = range(texts + 1, texts + len(sums) + 1)
            zeros += len(sums) - int(vectors.any(axis=1).sum())
            self.done = Embedded(texts + len(sums), zeros)
            yield _Batch(list(map(str, numbers)) if block.ids is None else block.ids, vectors)
        if not self.done.texts:
            raise W2VError("there is no text to embed: the input has no records")

    def _add_up(self, block: Records) -> tuple[Records, Floats]:
        lines = block.text if block.text.endswith(b"\n") else block.text + b"\n"
        return block, self._embedder.sums(self._tokenizer.tokenize_lines(lines))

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
        pairs = (word.replace("_", " ") for word in model.words if word.strip("_").count("_") == 1)
        to_do = to_do.followed_by(Pipeline(phrases=tuple(pairs)))
    return to_do, plan.done.followed_by(to_do)


def _print_tsv(batches: Iterable[_Batch], threads: int) -> None:
    with open_output("-") as stdout:
        for text in map_in_order(lambda batch: tsv_lines(*batch), batches, threads):
            stdout.write(text)


def _require_distinct(keys: Vocab, format: str) -> None:
    advice = f"which the {format} format cannot hold; write a .w2v or .npy file"
    if (row := keys.row("")) is not None:
        raise W2VError(f"record {row + 1} has an empty key, {advice}")
    if (firsts := keys.first_rows()) is not None:
        row = int(np.setdiff1d(np.arange(len(keys)), firsts)[0])
        raise W2VError(f"record {row + 1} repeats the key {keys.word(row)!r}, {advice}")


def _report(done: Embedded, pipeline: Pipeline) -> None:
    line = f"{done.zeros:,} of {done.texts:,} texts are empty or have no known word, and got zeros"
    if pipeline.only_splits and 10 * done.zeros > done.texts:
        line += "; if these vectors were trained on morphemes, add --tokenizer"
    _log.info(line if done.zeros else f"embedded {done.texts:,} texts")
