"""The one pass over a corpus, and the vocabulary and encoded text that come of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import TypeAlias

import numpy as np

from w2vcli import budget
from w2vcli.corpus.blocks import BLOCK_BYTES, SCAN_BLOCK_BYTES, Block, whole_tokens
from w2vcli.corpus.counter import Counter, Numbering, Passage
from w2vcli.corpus.encoded import LINE_END, EncodedCorpus, Piece
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.records import Streams, open_streams, read_records
from w2vcli.corpus.skipping import SkippedTokens
from w2vcli.corpus.sources import Source, corpus_name
from w2vcli.corpus.spill import SpillStore
from w2vcli.corpus.tally import Counts, Tally, read_buckets
from w2vcli.errors import W2VError
from w2vcli.files.lines import as_stream, cut_lines
from w2vcli.native.word_table import WordTable, add_counts, renumber, return_freed_memory
from w2vcli.parallel import map_in_order, map_streams
from w2vcli.progress import Progress, Status, silent
from w2vcli.resources import usable_cpus
from w2vcli.vocab import Vocab

Tokenize: TypeAlias = Callable[[Iterator[bytes]], Iterable[bytes]]
"""From the text of `read_records` to tokens that white space parts. Both may be cut anywhere."""

_LEAST_BYTES_A_THREAD = 1 << 23


@contextmanager
def scan_corpus(
    sources: Iterable[Source],
    options: ReadOptions,
    progress: Progress = silent,
    share: tuple[int, int] = (0, 1),
    *,
    keep_text: bool = True,
    tokenize: Tokenize | None = None,
) -> Iterator["Scan"]:
    """Read and count the corpus, or the share of it that is `(rank, ranks)`.

    Without `keep_text`, it cannot be encoded. Only a whole corpus is refused for being empty.
    """
    sources = list(sources)
    with closing(Scan(corpus_name(sources), options, progress, is_whole=share[1] == 1)) as scan:
        if tokenize is None:
            streams = open_streams(
                sources, options, share, parts=options.threads, block_bytes=SCAN_BLOCK_BYTES
            )
            scan.read(streams, options, progress, keep_text)
        else:
            texts = (
                records.text for records in read_records(sources, options, progress, share=share)
            )
            tokens = cut_lines(as_stream(tokenize(texts)), BLOCK_BYTES, ending=b"\n")
            streams = Streams([(Block(text, scan.name) for text in tokens)], None)
            # The tokeniser has folded the case of words, and keeps that of their tags.
            scan.read(streams, replace(options, lowercase=False), silent, keep_text)
        yield scan


class Scan:
    def __init__(self, name: str, options: ReadOptions, progress: Progress, is_whole: bool) -> None:
        self.name = name
        self._options = options
        self._progress = progress
        self._is_whole = is_whole
        self._budget = budget.for_scan(options.budget)
        affordable = max(self._budget.tables // _LEAST_BYTES_A_THREAD, 1)
        self._threads = min(options.threads, usable_cpus(), affordable)
        self._store = SpillStore(self._budget.stored, options.tmp_dir)
        self._tally = Tally(self._store, self._threads)
        self._numberings: list[Numbering] = []
        self._passages: list[Passage] = []
        self.tokens = 0

    def read(
        self, corpus: Streams, options: ReadOptions, progress: Progress, keep_text: bool
    ) -> None:
        table_bytes = self._budget.tables // self._threads
        text_store = self._store if keep_text else None
        counters = [
            Counter(self._tally, text_store, options, table_bytes) for _ in range(self._threads)
        ]
        streams = [whole_tokens(stream) for stream in corpus.streams]
        skipped, done, total = SkippedTokens(options.encoding), 0, corpus.text_bytes
        with closing(map_streams([counter.scan for counter in counters], streams)) as results:
            for scanned in results:
                self._passages += [scanned.passage] if scanned.passage else []
                skipped.add(scanned.path, scanned.kept, scanned.skipped)
                done += scanned.text_bytes
                progress(Status("Reading", min(done, total or done), total, "bytes"))
        skipped.report()
        for numberings in map_in_order(Counter.finish, counters, self._threads):
            self._numberings += numberings
        self.tokens = self._tally.total
        if self._is_whole and not self.tokens:
            raise W2VError(f"{self.name}: the corpus is empty: it holds no words")

    def ranked(self, min_count: int = 1, max_vocab: int | None = None) -> Iterator[Counts]:
        """The vocabulary in batches, which need not all fit in memory."""
        batches = self._tally.ranked(min_count, max_vocab, self._progress)
        first = list(islice(batches, 1))
        if not first and self._is_whole:
            raise W2VError(
                f"{self.name}: no word occurs {min_count:,} times in its {self.tokens:,} tokens; "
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
        store = SpillStore(self._budget.tables, self._options.tmp_dir)

        counts = np.zeros(len(vocab), np.int64)

        def translate(numbering: Numbering) -> None:
            words = read_buckets([numbering.words])
            rows, by_id = np.empty((2, len(words.counts)), np.int32)
            table.find(*words.words, rows)
            add_counts(counts, rows, words.counts)
            by_id[numbering.ids[:]] = rows
            for passage in numbering.passages:
                ids = passage.ids[:]
                passage.ids = store.keep(ids[: renumber(ids, by_id)])

        numberings, self._numberings = self._numberings, []
        for done, _ in enumerate(map_in_order(translate, numberings, self._threads), 1):
            self._progress(Status("Encoding", done, len(numberings), "parts"))
        if self._is_whole and not counts.any():
            raise W2VError(
                f"{self.name}: none of its words is in the vocabulary; "
                "check that both are in one language, case and tokenisation"
            )
        if vocab.counts is None:
            vocab = Vocab(vocab.packed, counts.copy())
        return EncodedCorpus(vocab, counts, _without_empty_lines(self._passages))

    def close(self) -> None:
        self._store.close()
        del self._tally, self._numberings, self._passages
        return_freed_memory()


def _without_empty_lines(passages: list[Passage]) -> Iterator[Piece]:
    """`renumber` drops those inside a passage; this drops those where two meet."""
    in_line = False
    for passage in passages:
        ids = passage.ids
        if len(ids):
            yield Piece(ids, first=int(not in_line and ids[:1][0] == LINE_END))
            in_line = ids[-1:][0] != LINE_END
