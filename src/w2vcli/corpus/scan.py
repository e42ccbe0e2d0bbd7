"""The one pass over a corpus, and the vocabulary and encoded text that come of it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.blocks import MAX_TOKEN_BYTES, Block, read_blocks
from w2vcli.corpus.counter import Counter, Numbering, Passage
from w2vcli.corpus.encoded import LINE_END, EncodedCorpus, Piece
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.sources import Shard, list_files, plain_size, take_share
from w2vcli.corpus.spill import SpillStore
from w2vcli.corpus.tally import Counts, Tally
from w2vcli.corpus.workers import map_streams
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, input_name
from w2vcli.native.word_table import WordTable, renumber, return_freed_memory
from w2vcli.parallel import map_in_order
from w2vcli.progress import Progress, Status, silent
from w2vcli.resources import usable_cpus
from w2vcli.vocab import Vocab

_LEAST_BYTES_A_THREAD = 1 << 23
_THREADS_A_SHARD = 8  # One reader keeps no more busy, and each has a table to fill.

log = logging.getLogger(__name__)


@contextmanager
def scan_corpus(
    sources: Iterable[StrPath],
    options: ReadOptions,
    progress: Progress = silent,
    share: tuple[int, int] = (0, 1),
    *,
    keep_text: bool = True,
) -> Iterator["Scan"]:
    """Read and count the corpus, or the share of it that is `(rank, ranks)`.

    Without `keep_text`, it cannot be encoded. Only a whole corpus is refused for being empty.
    """
    files = list_files(sources)
    name = input_name(files[0]) + (f" and {len(files) - 1:,} more" if files[1:] else "")
    with closing(Scan(name, options, progress, is_whole=share[1] == 1)) as scan:
        scan.read(take_share(files, *share), keep_text)
        yield scan


class Scan:
    """Of the memory budget, half is for tables, and the rest for the counts and ids they leave."""

    def __init__(self, name: str, options: ReadOptions, progress: Progress, is_whole: bool) -> None:
        self._name = name
        self._options = options
        self._progress = progress
        self._is_whole = is_whole
        self._budget = options.budget
        affordable = max(self._budget // 2 // _LEAST_BYTES_A_THREAD, 1)
        self._threads = min(options.threads, usable_cpus(), affordable)
        self._shelf = SpillStore(self._budget // 2, options.tmp_dir)
        self._tally = Tally(self._shelf, self._threads)
        self._numberings: list[Numbering] = []
        self._passages: list[Passage] = []
        self.tokens = 0
        self.skipped = 0

    def read(self, shards: list[Shard], keep_text: bool) -> None:
        threads = min(self._threads, _THREADS_A_SHARD * len(shards) or 1)
        budget = self._budget // 2 // threads
        text_shelf = self._shelf if keep_text else None
        counters = [Counter(self._tally, text_shelf, self._options, budget) for _ in range(threads)]
        streams = [_named_blocks(shard, self._options) for shard in shards]
        done, total = 0, _text_bytes(shards) if self._options.is_utf8 else None
        with closing(map_streams([counter.scan for counter in counters], streams)) as results:
            for passage, text_bytes, skipped in results:
                self._passages += [passage] if passage else []
                self.skipped += skipped
                done += text_bytes
                self._progress(Status("Reading", min(done, total or done), total, "bytes"))
        for numberings in map_in_order(Counter.finish, counters, self._threads):
            self._numberings += numberings
        self.tokens = self._tally.total
        self._report()

    def ranked(self, min_count: int = 1, max_vocab: int | None = None) -> Iterator[Counts]:
        """The vocabulary in batches, which need not all fit in memory."""
        _check_limits(min_count, max_vocab)
        batches = self._tally.ranked(min_count, max_vocab, self._progress)
        first = list(islice(batches, 1))
        if not first and self._is_whole:
            raise W2VError(
                f"{self._name}: no word occurs {min_count:,} times in its {self.tokens:,} tokens; "
                "lower --min-count, or give more text"
            )
        return chain(first, batches)

    def vocab(self, min_count: int = 1, max_vocab: int | None = None) -> Vocab:
        """Most frequent first, ties in byte order."""
        return Counts.join(list(self.ranked(min_count, max_vocab))).as_vocab()

    def encode(self, vocab: Vocab) -> EncodedCorpus:
        """The text as rows of `vocab`, which takes the text's counts if it has none.

        This uses the scan's ids up. The result outlives the scan.
        """
        if not self._numberings:
            raise RuntimeError("a scan encodes once, and only if it kept the text")
        table = WordTable()
        table.add(*vocab.packed, np.zeros(len(vocab), np.int64))
        if len(table) < len(vocab):
            raise ValueError("the vocabulary holds a word twice")
        shelf = SpillStore(self._budget // 2, self._options.tmp_dir)

        def translate(numbering: Numbering) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
            words = numbering.words.read()
            rows, by_id = np.empty((2, len(words.counts)), np.int32)
            table.find(*words.words, rows)
            by_id[numbering.ids[:]] = rows
            for passage in numbering.passages:
                ids = passage.ids[:]
                passage.ids = shelf.keep(ids[: renumber(ids, by_id)])
            return rows[rows >= 0], words.counts[rows >= 0]

        counts = np.zeros(len(vocab), np.int64)
        numberings, self._numberings = self._numberings, []
        for done, found in enumerate(map_in_order(translate, numberings, self._threads), 1):
            np.add.at(counts, *found)
            self._progress(Status("Encoding", done, len(numberings), "parts"))
        if self._is_whole and not counts.any():
            raise W2VError(
                f"{self._name}: none of its words is in the vocabulary; "
                "check that both are in one language, case and tokenisation"
            )
        if vocab.counts is None:
            vocab = Vocab(vocab.packed, counts.copy())
        return EncodedCorpus(vocab, counts, _without_empty_lines(self._passages))

    def close(self) -> None:
        self._shelf.close()
        del self._tally, self._numberings, self._passages
        return_freed_memory()

    def _report(self) -> None:
        tokens = (
            f"{self.skipped:,} of {self.skipped + self.tokens:,} tokens that are not valid "
            f"{self._options.encoding} or are over {MAX_TOKEN_BYTES:,} bytes"
        )
        if self.skipped > self.tokens:
            raise W2VError(
                f"{self._name}: found {tokens}, too many to skip; "
                "name the text's encoding with --encoding, such as cp949 or utf-16"
            )
        if self.skipped:
            log.warning("dropped %s", tokens)
        if self._is_whole and not self.tokens:
            raise W2VError(f"{self._name}: the corpus is empty: it holds no words")


def _check_limits(min_count: int, max_vocab: int | None) -> None:
    for option, value in (("--min-count", min_count), ("--max-vocab", max_vocab)):
        if value is not None and value < 1:
            raise UsageError(f"{option} must be at least 1, not {value}")


def _named_blocks(shard: Shard, options: ReadOptions) -> Iterator[tuple[StrPath, Block]]:
    return ((shard.path, block) for block in read_blocks(shard, options))


def _text_bytes(shards: list[Shard]) -> int | None:
    total = 0
    for path, start, stop in shards:
        if (size := plain_size(path)) is None:
            return None
        total += int(size * (stop - start))
    return total


def _without_empty_lines(passages: list[Passage]) -> Iterator[Piece]:
    """`renumber` drops those inside a passage; this drops those where two meet."""
    in_line = False
    for passage in passages:
        ids = passage.ids
        if len(ids):
            yield Piece(ids, first=int(not in_line and ids[:1][0] == LINE_END))
            in_line = ids[-1:][0] != LINE_END
