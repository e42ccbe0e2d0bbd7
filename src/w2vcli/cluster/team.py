"""`train --distributed`: the ranks as a `w2vcli.train.team.Team`. Each ends with the model."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from w2vcli.cluster.rounds import Rounds
from w2vcli.cluster.words import merged_vocab
from w2vcli.cluster.world import World
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.scan import Scan
from w2vcli.corpus.sources import is_regular, list_files
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import input_name
from w2vcli.methods.learner import Learner
from w2vcli.methods.merge_rule import can_merge, rounds_an_epoch
from w2vcli.methods.prediction import PredictionLearner
from w2vcli.resources import usable_cpus
from w2vcli.train.request import Request
from w2vcli.train.schedule import Schedule, Sharing
from w2vcli.train.team import CORPUS, Value
from w2vcli.vocab import Vocab

_TOKENS_A_WORD = 500
"""The most in one rank's round. A merge costs by the vocabulary, and is then a small part."""


class Ranks:
    def __init__(self, world: World, has_threads_option: bool) -> None:
        self._world, self._has_threads_option = world, has_threads_option
        self.rank, self.size = world.rank, world.size

    def gather(self, value: Value) -> list[Value]:
        return self._world.gather(value)

    def accept(self, request: Request) -> Request:
        _refuse_other_methods(request)
        self._check_ranks_agree(request)
        request = self._share_the_machine(request)
        if request.job.repeatable and request.reading.threads > 1:
            raise UsageError("ranks repeat only on one thread each; add --threads 1")
        return request

    def vocab(self, scan: Scan, request: Request, min_count: int, most: int | None) -> Vocab:
        if self.size == 1:
            return scan.vocab(min_count, most)
        return merged_vocab(self._world, scan, request.reading, min_count, most)

    def encode(self, scan: Scan, vocab: Vocab) -> EncodedCorpus:
        corpus = scan.encode(vocab)
        corpus.counts = self._world.sum(corpus.counts)
        if vocab.counts is None:
            corpus.vocab.counts = corpus.counts.copy()
        return corpus

    def fingerprints(self, corpus: EncodedCorpus, version: int) -> dict[str, object]:
        """The counts stand for the text, since they do not depend on how it is shared out."""
        digest = hashlib.sha256(corpus.vocab.packed.text)
        digest.update(corpus.counts.data)
        return {"--distributed setting": True, CORPUS: digest.hexdigest()}

    def rounds(self, corpus: EncodedCorpus) -> int:
        longest = _TOKENS_A_WORD * len(corpus.vocab)
        return rounds_an_epoch(self.size, int(corpus.counts.sum()), longest)

    def share(self, learner: Learner, schedule: Schedule, threads: int, rounds: int) -> Sharing:
        assert isinstance(learner, PredictionLearner)
        return Rounds(self._world, learner, schedule, threads, rounds)

    def _check_ranks_agree(self, request: Request) -> None:
        """Shares are cut from one list of files, so another list would skip or repeat text."""
        job = request.job
        files = [*list_files(request.sources), *filter(None, [job.vocab, job.init])]
        for path in files:
            if not is_regular(path):
                raise UsageError(
                    f"{input_name(path)}: the ranks cannot share a pipe; save it to a file"
                )
        reading = replace(request.reading, threads=1, memory=None, tmp_dir=None)
        seen = {
            "files": [(Path(path).name, Path(path).stat().st_size) for path in files],
            "options": (request.draft, reading, bool(job.checkpoint)),
        }
        for name, value in seen.items():
            digests = self.gather(hashlib.sha256(ascii(value).encode()).digest())
            if odd := [rank for rank, digest in enumerate(digests) if digest != digests[0]]:
                raise W2VError(
                    f"ranks 0 and {odd[0]} have different {name}; "
                    "give every rank the same command and the whole corpus"
                )

    def _share_the_machine(self, request: Request) -> Request:
        """The defaults suppose that a process has its CPUs and its machine's memory to itself."""
        host, reading = self._world.host, request.reading
        cpus = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
        here = [theirs for name, theirs in self.gather((host, cpus)) if name == host]
        if not self._has_threads_option:
            rivals = sum(bool(theirs & cpus) for theirs in here)
            reading = replace(reading, threads=max(usable_cpus() // rivals, 1))
        if reading.memory is None:
            reading = replace(reading, memory=reading.budget // len(here))
        return replace(request, reading=reading)


def _refuse_other_methods(request: Request) -> None:
    settings = request.draft
    if settings.senses > 1:
        choice = f"--senses {settings.senses}"
    elif not can_merge(settings):
        choice = "--loss softmax" if settings.loss == "softmax" else f"--model {settings.model}"
    else:
        return
    raise UsageError(
        f"{choice} cannot be trained with --distributed, which covers "
        "skip-gram and CBOW with negative or hierarchical loss; use one machine"
    )
