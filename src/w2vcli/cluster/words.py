"""One exact vocabulary from the counts of all ranks. No rank ever holds all the words."""

import numpy as np

from w2vcli import budget
from w2vcli.cluster.world import World
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.scan import Scan
from w2vcli.corpus.spill import SpillStore
from w2vcli.corpus.tally import Counts, Tally
from w2vcli.errors import W2VError
from w2vcli.native.word_table import hash_buckets
from w2vcli.vocab import Vocab


def merged_vocab(
    world: World, scan: Scan, options: ReadOptions, min_count: int, max_vocab: int | None
) -> Vocab:
    """Each word goes by its hash to one rank, which adds up its counts and applies `min_count`."""
    with SpillStore(budget.for_scan(options.budget).tables, options.tmp_dir) as store:
        tally, batches = Tally(store, options.threads), scan.ranked()
        while True:
            batch = next(batches, None)
            if all(world.gather(batch is None)):
                break
            tally.add(Counts.join(world.comm.alltoall(_deal(batch or Counts.join([]), world.size))))
        own = Counts.join(list(tally.ranked(min_count, max_vocab)))
    tokens = sum(world.gather(scan.tokens))
    words = Counts.join(world.gather(own)).ranked()
    if not len(words.counts):
        raise W2VError(
            f"no word occurs {min_count:,} times in the corpus's {tokens:,} tokens; "
            "lower --min-count, or give more text"
        )
    return words.take(np.arange(len(words.counts))[:max_vocab]).as_vocab()


def _deal(words: Counts, ranks: int) -> list[Counts]:
    buckets = np.empty(len(words.counts), np.uint8)
    hash_buckets(*words.words, buckets)
    owners = buckets.astype(np.int32) % ranks
    return [words.take(np.flatnonzero(owners == rank)) for rank in range(ranks)]
