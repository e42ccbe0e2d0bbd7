"""A job's first step: choosing the words, and encoding the text as their rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.scan import Scan
from w2vcli.corpus.tokenizing import scan_text
from w2vcli.corpus.vocab_file import read_vocab
from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.settings import TextSettings
from w2vcli.train import warm_start
from w2vcli.train.request import Request
from w2vcli.train.team import Team
from w2vcli.vocab import Vocab


class Text(NamedTuple):
    corpus: EncodedCorpus
    tokens: int
    """In the whole corpus, with those of words that get no vector."""
    pipeline: Pipeline
    held_out: EncodedCorpus | None


def read_text(request: Request, team: Team, progress: Progress) -> Text:
    job, reading = request.job, request.reading
    # Lower case would spoil the tags of a vocabulary that was made with --pos.
    as_listed = replace(reading, lowercase=reading.lowercase and not request.text.pos)
    listed = read_vocab(job.vocab, as_listed) if job.vocab else None
    share, inherited = (team.rank, team.size), request.parent.pipeline if request.parent else None
    scanning = scan_text(
        request.sources, request.text, reading, progress, share, inherited=inherited
    )
    with scanning as (scan, pipeline):
        corpus = team.encode(scan, listed or _choose_words(scan, request, team))
        tokens = sum(team.gather(scan.tokens))
    if request.parent and corpus.vocab.counts is not None:
        corpus.vocab.counts += corpus.counts
    if np.count_nonzero(corpus.counts) < 2:
        raise W2VError(
            "the corpus holds only one word of the vocabulary, so there is nothing to learn; "
            "lower --min-count, or give more text"
        )
    held_out = None
    if job.validate and team.rank == 0:
        alike = TextSettings(tokenizer="none" if request.text.tokenizer == "none" else None)
        with scan_text([job.validate], alike, reading, progress, inherited=pipeline) as (scan, _):
            held_out = scan.encode(corpus.vocab)
    return Text(corpus, tokens, pipeline, held_out)


def _choose_words(scan: Scan, request: Request, team: Team) -> Vocab:
    min_count, max_vocab = request.draft.min_count, request.draft.max_vocab
    if not request.parent:
        return team.vocab(scan, request, min_count, max_vocab)
    # Text in which no word reaches --min-count still trains the model's own words.
    top = team.vocab(scan, request, 1, 1).counts
    brings_words = top is not None and top[0] >= min_count
    found = team.vocab(scan, request, min_count, max_vocab) if brings_words else Vocab([])
    return warm_start.add_words(request.parent, found)
