"""A training job from start to end: check, read, plan, fit and save."""

from collections.abc import Sequence
from contextlib import ExitStack

from w2vcli.corpus.sources import Source
from w2vcli.files import reserve_outputs
from w2vcli.model import Model
from w2vcli.options import Given
from w2vcli.progress import Progress, silent
from w2vcli.train.checkpoint import find_resumed
from w2vcli.train.fitting import Fitting
from w2vcli.train.loss_log import loss_log
from w2vcli.train.outputs import Failures, Outputs
from w2vcli.train.plan import make_plan, stored_settings
from w2vcli.train.reading import read_text
from w2vcli.train.request import check_late_inputs, make_request
from w2vcli.train.team import Team


def run_job(
    sources: Sequence[Source], options: Given, outputs: Outputs, team: Team, progress: Progress
) -> tuple[Model, Failures]:
    """The model, and the files that could not be written. No such failure ends the job early."""
    request, failures = team.accept(make_request(sources, options)), Failures()
    with ExitStack() as stack:
        resumed = log_path = None
        if team.rank == 0:
            check_late_inputs(request)
            outputs.check_settings(stored_settings(request.draft, request))
            files = [*outputs.files(), *request.outputs()]
            stack.enter_context(reserve_outputs(files, request.inputs()))
            outputs.check_unnamed(request.job.force)
            resumed, log_path = find_resumed(request.job, request.given), request.job.log
        else:
            outputs, progress = Outputs(), silent
        request = request.resuming(team.gather(resumed)[0])

        text = read_text(request, team, progress)
        keeps_weights = outputs.hold_weights() or bool(request.job.checkpoint)
        plan = make_plan(request, text.corpus, team, keeps_weights)
        outputs.check_settings(stored_settings(plan.settings, request))
        outputs.check_words(text.corpus.vocab)
        with loss_log(log_path, failures) as log:
            model = Fitting(request, text, plan, team, progress, log, failures).model()
        del text
        outputs.save(model, failures, request.reading)
    return model, failures
