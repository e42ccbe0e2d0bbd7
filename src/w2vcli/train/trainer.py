"""From files to a model: reading the corpus, choosing the method and finishing the vectors."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli import formats
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.scan import Scan, scan_corpus
from w2vcli.corpus.vocab_file import read_vocab
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath, check_outputs
from w2vcli.methods.prediction import PredictionLearner
from w2vcli.model import Model, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.provenance import Provenance
from w2vcli.options import build, flag, given_for
from w2vcli.parallel import row_blocks
from w2vcli.progress import Progress
from w2vcli.settings import Settings, resolve
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.scripts import is_alphabetic
from w2vcli.train import warm_start
from w2vcli.train.checkpoint import Checkpoint, check_resumable, chunks_of
from w2vcli.train.epochs import Run
from w2vcli.train.job import Job
from w2vcli.train.loss_log import loss_log
from w2vcli.train.outputs import Outputs
from w2vcli.vocab import Vocab

logger = logging.getLogger(__name__)

_LEAST_CHUNKS = 64
_CHUNKS_A_THREAD = 8
"""With fewer, chunks whose rates are far apart run at once, and the vectors end up noisier."""


class Trainer:
    share = (0, 1)
    """This process's rank among those that share the corpus, and their number."""
    leads = True
    """Whether this is the process that keeps the job's files."""

    def __init__(
        self, sources: Sequence[StrPath], options: dict[str, Any], progress: Progress
    ) -> None:
        """Checks the options, and reads no corpus yet. None means not given."""
        given = {name: value for name, value in options.items() if value is not None}
        self.sources, self.progress = sources, progress
        self.job = job = build(Job, given)
        self.start = warm_start.load_start(job.init) if job.init else None
        if self.start:
            given = warm_start.inherit(self.start, given)
        self.reading = build(ReadOptions, given)
        self.given = given = given_for(Settings, given)
        self.settings = resolve(given)
        job.check(self.settings, sources)
        for name in given.keys() & {"min_count", "max_vocab"} if job.vocab else ():
            raise UsageError(f"{flag(name)} has no use with --vocab; trim the file instead")
        self._chunks = max(_LEAST_CHUNKS, 2 * _CHUNKS_A_THREAD * self.reading.threads)
        if self.leads:
            job.check_files(self.settings, sources)
            if job.resume and job.checkpoint and Path(job.checkpoint).exists():
                saved = formats.load(job.checkpoint, limit=1)
                check_resumable(job.checkpoint, saved, given)
                self._chunks = chunks_of(saved)
        else:
            self.job = replace(job, validate=None, log=None, resume=False)
        self._outputs = Outputs()

    def prepare_for(self, outputs: Outputs) -> None:
        """Make sure, now and once the words are known, that the model can be saved there."""
        self._outputs = outputs
        outputs.check_settings(self._stored(self.settings))
        files = [*outputs.files(), *self.job.outputs()]
        check_outputs(files, self.job.inputs(self.sources, self.settings))

    def train(self) -> Model:
        corpus = self._read_corpus()
        if np.count_nonzero(corpus.counts) < 2:
            raise W2VError(
                "the corpus holds only one word of the vocabulary, so there is nothing to learn; "
                "lower --min-count, or give more text"
            )
        self._outputs.check_words(corpus.vocab)
        tokens = int(corpus.counts.sum())
        settings = resolve(self.given, tokens, alphabetic=is_alphabetic(corpus.vocab))
        if self.start:
            settings = warm_start.pace(self.start, settings, self.given, tokens)
        elif unseen := np.count_nonzero(corpus.counts == 0):
            fate = "zero vectors" if settings.subwords == "none" else "vectors from n-grams alone"
            logger.warning("%d words are not in the corpus, and get %s", unseen, fate)
        if settings.senses > 1:
            from w2vcli.methods.senses import train_senses

            model = train_senses(corpus, settings, self.reading, self._fit, self.progress)
        else:
            model = self._fit(corpus, settings, self.start)
        provenance = Provenance(self._stored(settings, model.weights))
        pipeline = Pipeline(lowercase=self.reading.lowercase)
        return replace(model, pipeline=pipeline, provenance=provenance)

    def _read_corpus(self) -> EncodedCorpus:
        listed = read_vocab(self.job.vocab, self.reading) if self.job.vocab else None
        with scan_corpus(self.sources, self.reading, self.progress, self.share) as scan:
            corpus = self._encode(scan, listed or self._choose_words(scan))
        if self.start and corpus.vocab.counts is not None:
            corpus.vocab.counts += corpus.counts
        return corpus

    def _choose_words(self, scan: Scan) -> Vocab:
        min_count, max_vocab = self.settings.min_count, self.settings.max_vocab
        if not self.start:
            return self._frequent_words(scan, min_count, max_vocab)
        # Text in which no word reaches --min-count still trains the model's own words.
        top = self._frequent_words(scan, 1, 1).counts
        brings_words = top is not None and top[0] >= min_count
        found = self._frequent_words(scan, min_count, max_vocab) if brings_words else Vocab([])
        return warm_start.add_words(self.start, found)

    def _frequent_words(self, scan: Scan, min_count: int, max_vocab: int | None) -> Vocab:
        return scan.vocab(min_count, max_vocab)

    def _encode(self, scan: Scan, vocab: Vocab) -> EncodedCorpus:
        return scan.encode(vocab)

    def _fit(self, corpus: EncodedCorpus, settings: Settings, start: Model | None = None) -> Model:
        if settings.model == "svd":
            from w2vcli.methods.svd import train_svd

            return train_svd(corpus, settings, self.reading, self.progress)
        weights = replace(self._learn(corpus, settings, start), squared_gradients=None)
        if not start and not corpus.counts.all():
            weights.forget(corpus.counts == 0, corpus.vocab)
        return finish(corpus.vocab, weights, settings.matrix)

    def _learn(self, corpus: EncodedCorpus, settings: Settings, start: Model | None) -> Weights:
        with ExitStack() as stack:
            if settings.model == "glove":
                from w2vcli.methods.glove import GloveLearner

                glove = GloveLearner(corpus, settings, self.reading, self.progress)
                stack.enter_context(closing(glove))
                run = Run(glove, settings.epochs, settings.seed, self.reading.threads)
            else:
                run = self._prediction_run(corpus, settings)
            learner = run.learner
            if self.job.validate and isinstance(learner, PredictionLearner):
                with scan_corpus([self.job.validate], self.reading, self.progress) as scan:
                    run.held_out = learner.frozen(scan.encode(corpus.vocab))
            if start:
                warm_start.copy_rows(start, corpus.vocab, learner.weights)
            run.progress, run.log = self.progress, stack.enter_context(loss_log(self.job.log))
            run.checkpoint = self._checkpoint(corpus, self._stored(settings, learner.weights))
            if run.checkpoint and self.job.resume:
                run.position = run.checkpoint.restore(learner.weights)
            run.finish()
            return learner.weights

    def _prediction_run(self, corpus: EncodedCorpus, settings: Settings) -> Run:
        learner = PredictionLearner(corpus, settings, self.reading.threads, self._chunks)
        threads = min(self.reading.threads, max(len(learner.work) // _CHUNKS_A_THREAD, 1))
        return Run(learner, settings.epochs, settings.seed, threads)

    def _fingerprints(self, corpus: EncodedCorpus) -> dict[str, object]:
        return {"corpus or vocabulary": corpus.fingerprint}

    def _checkpoint(self, corpus: EncodedCorpus, stored: dict[str, Any]) -> Checkpoint | None:
        path, seconds = self.job.checkpoint, self.job.checkpoint_every
        if not path:
            return None
        inputs = self._fingerprints(corpus)
        if self.start:
            inputs["--init model"] = _digest(self.start.vectors)
        if self.job.vocab:
            inputs["--vocab file"] = _digest(np.asarray(corpus.vocab.counts)[:, None])
        return Checkpoint(path, seconds, corpus.vocab, stored, inputs, self._chunks)

    def _stored(self, settings: Settings, weights: Weights | None = None) -> dict[str, Any]:
        if weights and weights.ngrams:
            settings = replace(settings, buckets=weights.ngrams.scheme.buckets)
        return settings.in_use() | {"lowercase": self.reading.lowercase}


def _digest(matrix: Any) -> str:
    digest = hashlib.sha256()
    for block in row_blocks(*matrix.shape):
        digest.update(matrix[block].tobytes())
    return digest.hexdigest()
