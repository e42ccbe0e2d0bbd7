"""From files of text to tokens, which are then written as a corpus or scanned as one."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.phrases import find_and_join
from w2vcli.corpus.records import read_records
from w2vcli.corpus.scan import Scan, scan_corpus
from w2vcli.corpus.shards import set_of, write_shards
from w2vcli.corpus.sources import Source, corpus_name, list_files
from w2vcli.corpus.text_plan import TextPlan, plan_text
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, is_stream, open_output, plain_suffix, reserve_outputs
from w2vcli.progress import Progress, silent
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.settings import TextSettings
from w2vcli.text.tokenizer import Tokenizer

_SHARD_BYTES = 1 << 28
_SMALLEST_SHARD = 1 << 10


class _TokenStream:
    """Carries out a plan on blocks of text, and then knows the whole pipeline."""

    def __init__(self, plan: TextPlan, options: ReadOptions, progress: Progress) -> None:
        self._plan, self._options, self._progress = plan, options, progress
        self._phrases: list[str] = []

    def __call__(self, blocks: Iterable[bytes]) -> Generator[bytes, None, None]:
        pieces = Tokenizer(self._plan.to_do, self._options.threads).tokenize_stream(blocks)
        if rule := self._plan.phrase_rule:
            self._phrases = yield from find_and_join(pieces, rule, self._options, self._progress)
        else:
            yield from pieces

    def pipeline(self) -> Pipeline:
        whole = self._plan.done.followed_by(self._plan.to_do)
        return whole.followed_by(Pipeline(phrases=tuple(self._phrases)))


@contextmanager
def scan_text(
    sources: Sequence[Source],
    settings: TextSettings,
    options: ReadOptions,
    progress: Progress = silent,
    share: tuple[int, int] = (0, 1),
    *,
    keep_text: bool = True,
    inherited: Pipeline | None = None,
) -> Iterator[tuple[Scan, Pipeline]]:
    """Tokenise and count a corpus. Also gives the pipeline that reads more text the same way.

    With `inherited`, the text is read as a model's corpus was, unless it is tokens already.
    """
    files = list_files(sources)
    if not files and not settings.tokenizer:  # Lists of words, from Python.
        settings = replace(settings, tokenizer="none")
    plan = plan_text(files, settings, options.lowercase, inherited=inherited)
    if plan.phrase_rule and share[1] > 1:
        raise UsageError(
            "each rank would find other phrases; run `w2v tokenize --phrases` first, "
            "and train on its shards"
        )
    stream = _TokenStream(plan, options, progress)
    # The scan itself splits at white space and folds case, many times faster.
    tokenize = None if plan.to_do.only_splits and not plan.phrase_rule else stream
    options = replace(_suited_to(files, options), lowercase=plan.to_do.lowercase)
    with scan_corpus(
        sources, options, progress, share, keep_text=keep_text, tokenize=tokenize
    ) as scan:
        yield scan, stream.pipeline()


def tokenize(
    sources: Sequence[StrPath],
    output: StrPath,
    settings: TextSettings,
    options: ReadOptions,
    progress: Progress = silent,
    shard_size: int | None = None,
) -> None:
    """Write to a folder of shards, to one text file or to `-`."""
    is_one_file = _is_one_file(output)
    if shard_size is not None and is_one_file:
        raise UsageError("--shard-size has no use with one output; name a folder with -o")
    if shard_size is not None and shard_size < _SMALLEST_SHARD:
        raise UsageError(f"--shard-size is {shard_size} bytes; give a unit, as in 256M")
    files = list_files(sources)
    inputs = [*sources, *files, *settings.word_lists]
    stream = _TokenStream(plan_text(files, settings, options.lowercase, "words"), options, progress)
    blocks = (
        records.text for records in read_records(sources, _suited_to(files, options), progress)
    )
    with closing(stream(blocks)) as tokens:
        pieces = _never_empty(tokens, corpus_name(sources))
        if not is_one_file:
            size = shard_size or _SHARD_BYTES
            write_shards(pieces, Path(output), size, inputs, stream.pipeline, options.threads)
            return
        with reserve_outputs([output], inputs), open_output(output, options.threads) as file:
            for piece in pieces:
                file.write(piece)


def _suited_to(files: Sequence[StrPath], options: ReadOptions) -> ReadOptions:
    """Shards are lines of UTF-8, whatever they look like and however `--validate` is read."""
    if files and all(map(set_of, files)):
        return replace(options, encoding="utf-8", field=None, plain=True)
    return options


def _is_one_file(output: StrPath) -> bool:
    path = Path(output)
    if is_stream(output):
        return True
    if path.is_dir() or os.fspath(output).endswith("/"):
        return False
    is_compressed = plain_suffix(path) != path.suffix.lower()
    if path.exists() and not (is_compressed or plain_suffix(path) == ".txt"):
        raise UsageError(f"{output} is a file; name a folder for shards, or a .txt file")
    return is_compressed or plain_suffix(path) == ".txt"


def _never_empty(pieces: Iterable[bytes], name: str) -> Iterator[bytes]:
    found = False
    for piece in pieces:
        found = True
        yield piece
    if not found:
        raise W2VError(f"{name}: the text is empty: it holds no words")
