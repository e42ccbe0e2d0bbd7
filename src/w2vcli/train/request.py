"""What a user asked for, checked as far as it can be before the corpus is read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.sentences import Sentences
from w2vcli.corpus.sources import Source, list_files
from w2vcli.errors import UsageError
from w2vcli.files import StrPath, check_one_stdin, is_stream
from w2vcli.methods.registry import method_of
from w2vcli.model import Model, Objective
from w2vcli.model.finishing import check_matrix
from w2vcli.options import Given, build, flag, given_for
from w2vcli.settings import Settings, resolve
from w2vcli.text.settings import TextSettings
from w2vcli.train import warm_start
from w2vcli.train.checkpoint import RunState
from w2vcli.train.options import Job


@dataclass(frozen=True)
class Request:
    sources: Sequence[Source]
    given: Given
    """The settings that the user gave, or that the `--init` model brings."""
    draft: Settings
    """With defaults for a corpus that is not yet known. The plan has the real ones."""
    job: Job
    reading: ReadOptions
    text: TextSettings
    parent: Model | None = None
    """What `--init` names."""
    resumed: RunState | None = None

    def paths(self) -> list[StrPath]:
        """Of the corpus."""
        return [source for source in self.sources if not isinstance(source, Sentences)]

    def inputs(self) -> list[StrPath]:
        others = [self.job.vocab, self.job.init, self.job.validate, self.draft.stop_words]
        return [*self.paths(), *filter(None, others), *self.text.word_lists]

    def outputs(self) -> list[StrPath]:
        return list(filter(None, [self.job.checkpoint, self.job.log]))

    def resuming(self, state: RunState | None) -> "Request":
        if state is None:
            return self
        return replace(self, resumed=state, draft=resolve(state.defaults() | self.given))


def make_request(sources: Sequence[Source], options: Given) -> Request:
    parent = warm_start.load_parent(options["init"]) if options.get("init") else None
    if parent:
        options = warm_start.inherit(parent, options)
    job = build(Job, options)
    given = given_for(Settings, options)
    reading, text = build(ReadOptions, options), build(TextSettings, options)
    request = Request(sources, given, resolve(given), job, reading, text, parent)
    _refuse_contradictions(request, options)
    return request


def check_late_inputs(request: Request) -> None:
    """These are read after the corpus, which is too late to find them missing."""
    for path in filter(None, [request.job.validate, request.draft.stop_words]):
        list_files([path])


def _refuse_contradictions(request: Request, options: Given) -> None:
    def refuse(names: Sequence[str], cause: str, remedy: str = "leave it out") -> None:
        for name in names:
            if options.get(name):
                raise UsageError(f"{flag(name)} has no use with {cause}; {remedy}")

    settings, job = request.draft, request.job
    check_matrix(Objective.of(settings.model, settings.loss), settings.matrix)
    refuse(method_of(settings).refuses, f"--model {settings.model}")
    if settings.senses > 1:
        refuse(["init", "validate", "checkpoint"], "--senses")
        if settings.subwords != "none":
            raise UsageError("--subwords has no use with --senses; give --subwords none")
    if job.init:
        refuse(["vocab"], "--init")
    elif "init_weight" in options:
        raise UsageError("--init-weight needs --init MODEL")
    if job.vocab:
        refuse(["min_count", "max_vocab"], "--vocab", "trim the file instead")
    check_one_stdin(request.inputs())
    if job.checkpoint and is_stream(job.checkpoint):
        raise UsageError("--checkpoint is written many times, so it must be a file")
    if not job.checkpoint and (job.resume or "checkpoint_every" in options):
        option = "--resume" if job.resume else "--checkpoint-every"
        raise UsageError(f"{option} needs --checkpoint FILE")
