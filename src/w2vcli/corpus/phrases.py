"""Joining neighbours that occur together far more often than chance would have them.

Each pair is spelled as one token, so that the corpus's own exact counter counts it like a word.
"""

import logging
import math
from collections.abc import Generator, Iterable
from dataclasses import replace
from queue import SimpleQueue

import numpy as np

from w2vcli.budget import for_phrases
from w2vcli.corpus.blocks import Block
from w2vcli.corpus.counter import Counter
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.spill import Kept, SpillStore
from w2vcli.corpus.tally import Tally
from w2vcli.parallel import map_in_order, run_all
from w2vcli.progress import Progress, Status
from w2vcli.text.phrases import GLUE, PhraseJoiner, pack_pairs, with_token_before
from w2vcli.text.settings import PhraseRule

_log = logging.getLogger(__name__)


def find_and_join(
    pieces: Iterable[bytes], rule: PhraseRule, options: ReadOptions, progress: Progress
) -> Generator[bytes, None, list[str]]:
    """Yields the joined text once all of it is counted, and returns the phrases."""
    with SpillStore(for_phrases(options.budget).text, options.tmp_dir) as store:
        kept: list[Kept] = []

        def keep(piece: bytes) -> bytes:
            kept.append(store.keep(np.frombuffer(piece, np.uint8)))
            return piece

        phrases = _find_phrases(map(keep, pieces), rule, options, progress)
        _log.info(f"found {len(phrases):,} phrases")

        again = (piece[:].tobytes() for piece in kept)
        for done, piece in enumerate(PhraseJoiner(phrases).join_stream(again, options.threads), 1):
            progress(Status("Joining phrases", done, len(kept), "parts"))
            yield piece
    return phrases


def _find_phrases(
    pieces: Iterable[bytes], rule: PhraseRule, options: ReadOptions, progress: Progress
) -> list[str]:
    phrases: list[str] = []
    with SpillStore(for_phrases(options.budget).counts, options.tmp_dir) as store:
        tally = Tally(store, options.threads)
        tokens = _count(pieces, tally, options)
        counts: dict[str, int] = {}
        # No word is rarer than its pairs, so these can be judged as they come.
        for batch in tally.ranked(rule.min_count, None, progress):
            entries = list(zip(batch.as_vocab().words, batch.counts.tolist(), strict=True))
            counts.update(entry for entry in entries if GLUE not in entry[0])
            phrases += _choose(
                [entry for entry in entries if GLUE in entry[0]], counts, tokens, rule
            )
    return phrases


def _count(pieces: Iterable[bytes], tally: Tally, options: ReadOptions) -> int:
    """Count words and pairs into `tally`. Returns how many tokens the text has."""
    # The text is lower case already if that was asked for, but for its tags.
    as_it_is = replace(options, lowercase=False)
    budget = for_phrases(options.budget).tables // options.threads
    counters = [Counter(tally, None, as_it_is, budget) for _ in range(options.threads)]
    idle: SimpleQueue[Counter] = SimpleQueue()
    for counter in counters:
        idle.put(counter)

    def count(item: tuple[bytes, bytes]) -> int:
        pairs = pack_pairs(b"".join(item))
        counter = idle.get()
        try:
            counter.scan(Block(bytearray(pairs.text + item[1] + b"\n")))
        finally:
            idle.put(counter)
        return len(pairs.offsets) - 1

    pairs = sum(map_in_order(count, with_token_before(pieces), options.threads))
    run_all(Counter.finish, counters, options.threads)
    return tally.total - pairs


def _choose(
    pairs: list[tuple[str, int]], counts: dict[str, int], tokens: int, rule: PhraseRule
) -> list[str]:
    chosen = []
    for pair, together in pairs:
        first, _, second = pair.partition(GLUE)
        if not (first[:1].isalnum() and second[:1].isalnum()):  # Punctuation joins nothing.
            continue
        # A word that is still to come ranks after this pair, so it has just the pair's count.
        by_chance = counts.get(first, together) * counts.get(second, together) / tokens
        if rule.score == "npmi":
            score = math.log(together / by_chance) / math.log(tokens / together)
        else:
            score = (together - rule.min_count) / by_chance
        if score > rule.threshold:
            chosen.append(f"{first} {second}")
    return chosen
