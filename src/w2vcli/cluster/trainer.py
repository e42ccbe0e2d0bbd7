"""`train --distributed`: what a rank does differently from a lone process."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from w2vcli.cluster.replica import Replica
from w2vcli.cluster.rounds import ClusterRun, rounds_an_epoch
from w2vcli.cluster.words import merged_vocab
from w2vcli.cluster.world import World
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.scan import Scan
from w2vcli.corpus.sources import is_regular, list_files
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, input_name
from w2vcli.options import flag
from w2vcli.progress import Progress, silent
from w2vcli.resources import usable_cpus
from w2vcli.settings import Settings
from w2vcli.train.epochs import Run
from w2vcli.train.trainer import Trainer
from w2vcli.vocab import Vocab

_CHUNKS_A_THREAD = 16
"""In a round. Threads and ranks wait for the last chunk, so each must be a small part of it."""


class ClusterTrainer(Trainer):
    """Every rank ends with the whole model. Only rank 0 reports, validates and touches outputs."""

    def __init__(
        self, world: World, sources: Sequence[StrPath], options: dict[str, Any], progress: Progress
    ) -> None:
        self.world = world
        self.share, self.leads = (world.rank, world.size), world.leads
        super().__init__(sources, options, progress if world.leads else silent)
        self._refuse_other_methods()
        self._check_ranks_agree()
        self._share_the_machine(options)

    def _refuse_other_methods(self) -> None:
        for name in ("model", "loss", "senses"):
            value = getattr(self.settings, name)
            if value not in ("skipgram", "cbow", "negative", "hierarchical", 1):
                raise UsageError(
                    f"{flag(name)} {value} cannot be trained with --distributed, which covers "
                    "skip-gram and CBOW with negative or hierarchical loss; use one machine"
                )

    def _check_ranks_agree(self) -> None:
        """Shares are cut from one list of files, so another list would skip or repeat text."""
        job, reading = self.job, self.reading
        files = [*list_files(self.sources), *filter(None, [job.vocab, job.init])]
        for path in files:
            if not is_regular(path):
                raise UsageError(
                    f"{input_name(path)}: the ranks cannot share a pipe; save it to a file"
                )
        seen = {
            "files": [(Path(path).name, Path(path).stat().st_size) for path in files],
            "options": (self.settings, reading.encoding, reading.lowercase, bool(job.checkpoint)),
        }
        for name, value in seen.items():
            digests = self.world.gather(hashlib.sha256(ascii(value).encode()).digest())
            if odd := [rank for rank, digest in enumerate(digests) if digest != digests[0]]:
                raise W2VError(
                    f"ranks 0 and {odd[0]} have different {name}; "
                    "give every rank the same command and the whole corpus"
                )

    def _share_the_machine(self, options: dict[str, Any]) -> None:
        """The defaults suppose that a process has its CPUs and its machine's memory to itself."""
        host = self.world.host
        cpus = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
        here = [theirs for name, theirs in self.world.gather((host, cpus)) if name == host]
        if options.get("threads") is None:
            rivals = sum(bool(theirs & cpus) for theirs in here)
            self.reading = replace(self.reading, threads=max(usable_cpus() // rivals, 1))
        if self.reading.memory is None:
            self.reading = replace(self.reading, memory=self.reading.budget // len(here))

    def _frequent_words(self, scan: Scan, min_count: int, max_vocab: int | None) -> Vocab:
        if self.world.size == 1:
            return super()._frequent_words(scan, min_count, max_vocab)
        return merged_vocab(self.world, scan, self.reading, min_count, max_vocab)

    def _encode(self, scan: Scan, vocab: Vocab) -> EncodedCorpus:
        """This rank's text, with the counts of the whole corpus."""
        corpus = scan.encode(vocab)
        corpus.counts = self.world.sum(corpus.counts)
        if vocab.counts is None:
            corpus.vocab.counts = corpus.counts.copy()
        return corpus

    def _fingerprints(self, corpus: EncodedCorpus) -> dict[str, object]:
        """The counts stand for the text, since they do not depend on how it is shared out."""
        digest = hashlib.sha256(corpus.vocab.packed.text)
        digest.update(corpus.counts.data)
        return {"--distributed setting": True, "corpus or vocabulary": digest.hexdigest()}

    def _prediction_run(self, corpus: EncodedCorpus, settings: Settings) -> Run:
        world, threads = self.world, self.reading.threads
        rounds = rounds_an_epoch(world.size, int(corpus.counts.sum()), len(corpus.vocab))
        replica = Replica(world, corpus, settings, threads, rounds * threads * _CHUNKS_A_THREAD)
        return ClusterRun(
            replica, settings.epochs, settings.seed, threads, world=world, rounds=rounds
        )
