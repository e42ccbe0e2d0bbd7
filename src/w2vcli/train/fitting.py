"""A job's last steps: fitting the weights, and making a model of them."""

import hashlib
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name
from w2vcli.methods.learner import Learner
from w2vcli.methods.prediction import PredictionLearner
from w2vcli.methods.registry import Problem, method_of
from w2vcli.methods.whole_words import teach_ngrams
from w2vcli.model import Model, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.provenance import CorpusRecord, Parent, Provenance
from w2vcli.parallel import row_blocks
from w2vcli.progress import Progress
from w2vcli.settings import Settings
from w2vcli.train import warm_start
from w2vcli.train.checkpoint import Checkpoint, RunState
from w2vcli.train.epochs import Run
from w2vcli.train.hogwild import learn_all
from w2vcli.train.outputs import Failures
from w2vcli.train.plan import Plan, stored_settings
from w2vcli.train.reading import Text
from w2vcli.train.replicas import Replicas
from w2vcli.train.request import Request
from w2vcli.train.schedule import Position, Record, Schedule, Sharing
from w2vcli.train.team import CORPUS, Team
from w2vcli.vocab import Vocab

_log = logging.getLogger(__name__)

_STATE_VERSION = 2
_WATCHED_COLUMNS = 4
"""A row whose first numbers are still those that it started with was never trained."""


@dataclass
class Fitting:
    request: Request
    text: Text
    plan: Plan
    team: Team
    progress: Progress
    log: Callable[[Record], None]
    failures: Failures

    def model(self) -> Model:
        corpus, settings = self.text.corpus, self.plan.settings
        if settings.senses == 1:
            return self._fit(corpus, settings)
        from w2vcli.methods.senses import train_senses

        return train_senses(corpus, settings, self.request.reading, self._fit, self.progress)

    def _fit(self, corpus: EncodedCorpus, settings: Settings) -> Model:
        plan, checkpoint = self.plan, self._checkpoint
        threads = 1 if plan.replicas else plan.threads
        reading = self.request.reading
        problem = Problem(corpus, settings, reading, self.progress, threads, plan.chunk_size)
        learner = method_of(settings).start(problem)
        if isinstance(learner, Weights):
            return self._finish(corpus.vocab, learner, Position(), settings.matrix)
        weights = learner.weights
        if parent := self.request.parent:
            warm_start.copy_rows(parent, weights)
        first_values = weights.input[:, :_WATCHED_COLUMNS].copy()
        position = self._run_epochs(learner, corpus)
        del learner  # What it holds beside the weights makes room for the vectors.

        resumed, weight = self.request.resumed, self.request.job.init_weight
        was_finished = resumed and resumed.finished
        with checkpoint.holding_signals() if checkpoint else nullcontext():
            if parent and weight and not was_finished:
                warm_start.blend(parent, weights, corpus.counts, weight)
            self._forget_untrained(corpus, weights, first_values)
            if not was_finished:
                teach_ngrams(weights, corpus.vocab)
            model = self._finish(corpus.vocab, weights, position, settings.matrix)
            if checkpoint and self.team.rank == 0:
                checkpoint.save(model, position)
        return replace(model, weights=model.weights and replace(weights, squared_gradients=None))

    def _run_epochs(self, learner: Learner, corpus: EncodedCorpus) -> Position:
        settings, team, position = self.plan.settings, self.team, Position()
        checkpoint, resumed = self._checkpoint, self.request.resumed
        if checkpoint and resumed and team.rank == 0:
            position = checkpoint.restore(learner.weights, self._inputs(resumed.version))
        position = team.gather(position)[0]
        validate = None
        if self.text.held_out and isinstance(learner, PredictionLearner):
            validate = partial(self._validate, learner.frozen(self.text.held_out))
        with ExitStack() as stack:
            sharing = self._share(learner, corpus, stack)
            observers = self.progress, self.log, validate, checkpoint
            return Run(learner, sharing, settings.epochs, team, *observers, position).finish()

    def _share(self, learner: Learner, corpus: EncodedCorpus, stack: ExitStack) -> Sharing:
        plan = self.plan
        schedule = Schedule(learner.work, plan.settings.seed + self.team.rank, plan.settings.epochs)
        if plan.replicas or self.team.size > 1:
            # A merge's matrix products are tiny, and BLAS threads would spin on the workers' cores.
            stack.enter_context(threadpool_limits(1))
        if plan.replicas and isinstance(learner, PredictionLearner):
            pool = stack.enter_context(ThreadPoolExecutor(plan.threads))
            return Replicas(learner, corpus, schedule, plan.replicas, pool)
        return self.team.share(learner, schedule, plan.threads, plan.rounds)

    def _validate(self, frozen: Learner) -> float:
        """Every epoch draws the same examples, so that the losses compare."""
        position, tasks = Position(), Schedule(frozen.work, self.plan.settings.seed, 1).tasks(0)
        for done in learn_all(frozen, tasks, self.plan.threads):
            position.add(done)
        if position.mean_loss is None:
            raise W2VError("no line of the --validate text keeps two words of the vocabulary")
        return position.mean_loss

    def _forget_untrained(
        self, corpus: EncodedCorpus, weights: Weights, first_values: NDArray[Any]
    ) -> None:
        """A random row would pass for a learnt one."""
        untrained = (weights.input[:, :_WATCHED_COLUMNS] == first_values).all(axis=1)
        if parent := self.request.parent:
            untrained[: len(parent)] &= ~first_values[: len(parent)].any(axis=1)
        if not untrained.any():
            return
        weights.forget(untrained, vocab := corpus.vocab)
        if corpus is not self.text.corpus:  # The first pass of --senses has said it.
            return
        if count := np.count_nonzero(first_values[untrained].any(axis=1)):
            fate = "vectors from n-grams alone" if weights.ngrams else "zero vectors"
            _log.warning(
                f"{count:,} of {len(vocab):,} words are not in the corpus or have no neighbour "
                f"there, and get {fate}"
            )

    def _finish(self, vocab: Vocab, weights: Weights, position: Position, matrix: str) -> Model:
        return finish(
            vocab,
            weights,
            matrix,
            keep_weights=self.plan.keeps_weights,
            pipeline=self.text.pipeline,
            provenance=replace(self._provenance, losses=position.records),
        )

    @cached_property
    def _provenance(self) -> Provenance:
        request, parent = self.request, None
        if request.parent and request.job.init:
            parent = Parent.of(_name(request.job.init), request.parent.provenance)
        fingerprint = str(self.team.fingerprints(self.text.corpus, _STATE_VERSION)[CORPUS])
        corpus = CorpusRecord(list(map(_name, request.paths())), self.text.tokens, fingerprint)
        settings = stored_settings(self.plan.settings, request, self.plan.replicas)
        return Provenance(settings, corpus=corpus, parent=parent)

    @cached_property
    def _checkpoint(self) -> Checkpoint | None:
        request, job = self.request, self.request.job
        if not job.checkpoint:
            return None
        state = RunState(
            version=_STATE_VERSION,
            settings=self._provenance.settings,
            given=request.resumed.given if request.resumed else sorted(request.given),
            inputs=self._inputs(_STATE_VERSION),
            chunk_size=self.plan.chunk_size,
            replicas=self.plan.replicas,
            position=Position(),
        )
        # Input vectors take no extra memory, and let an unfinished run be queried.
        as_model = partial(self._finish, self.text.corpus.vocab, matrix="input")
        return Checkpoint(job.checkpoint, job.checkpoint_every, state, as_model, self.failures)

    def _inputs(self, version: int) -> dict[str, object]:
        corpus = self.text.corpus
        inputs = self.team.fingerprints(corpus, version)
        if self.request.parent:
            inputs["--init model"] = _digest(self.request.parent.vectors)
        if self.request.job.vocab:
            inputs["--vocab file"] = _digest(np.asarray(corpus.vocab.counts)[:, None])
        return inputs


def _name(path: StrPath) -> str:
    return Path(input_name(path)).absolute().name


def _digest(matrix: Any) -> str:
    digest = hashlib.sha256()
    for block in row_blocks(*matrix.shape):
        digest.update(matrix[block].tobytes())
    return digest.hexdigest()
