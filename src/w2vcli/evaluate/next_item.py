"""Sessions: whether a line's last item is among those suggested for the item before it."""

import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.records import read_records
from w2vcli.corpus.sources import list_files
from w2vcli.corpus.text_plan import plan_text
from w2vcli.errors import UsageError, W2VError
from w2vcli.evaluate.results import Outcomes, Result
from w2vcli.files import StrPath, input_name
from w2vcli.model import Model
from w2vcli.model.matrices import Mask
from w2vcli.progress import Progress, silent
from w2vcli.query.suggestions import Suggester
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.settings import TextSettings
from w2vcli.text.tokenizer import Tokenizer

SUGGESTIONS = 10
_BATCH_ITEMS = 1 << 13

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SessionSet:
    name: str
    items: list[str]
    endings: NDArray[np.int32]
    """A row for each line: its last two items, by their places in `items`."""
    lone: int
    """How many more lines hold one item only."""

    def score(self, models: Sequence[Model]) -> list[Result]:
        """An unknown item is a miss, or else a smaller vocabulary would score higher."""
        corpora = (model.provenance.corpus for model in models if model.provenance)
        if any(corpus and self.name in corpus.names for corpus in corpora):
            _log.warning(
                f"a model was trained on a file named {self.name}; if it is this one, the score is "
                "too high: train without each line's last item"
            )
        known, hits = map(np.array, zip(*map(self._hits, models), strict=True))
        lines = len(self.endings)
        outcomes = Outcomes.of_accuracy(np.ones_like(known), hits)
        results = outcomes.summarise(self.name, "next-item", [""] * lines, [""] * self.lone)
        for at, covered in enumerate(known.sum(axis=1).tolist()):
            details = results[at].details
            own = {"own_coverage": covered / results[at].items} if details else {}
            results[at] = replace(results[at], covered=covered, details=details | own)
        return results

    def _hits(self, model: Model) -> tuple[Mask, Mask]:
        """Which lines end in two known items, and which in a suggested one."""
        found = map(model.find, self.items)
        rows = np.array([-1 if r is None or not model.is_trained(r) else r for r in found])
        before, last = rows[self.endings].T
        known = (before >= 0) & (last >= 0)
        asked, suggester = np.unique(before[known]).tolist(), Suggester(model)
        suggested = array("q")
        for first in range(0, len(asked), _BATCH_ITEMS):
            batch = asked[first : first + _BATCH_ITEMS]
            answers = suggester.suggest_batch(map(model.vocab.word, batch), SUGGESTIONS)
            for row, words in zip(batch, answers, strict=True):
                suggested.extend(row * len(model) + model.vocab.rows([word for word, _ in words]))
        return known, known & np.isin(before * len(model) + last, suggested)


def read_sessions(
    path: StrPath, models: Sequence[Model], options: ReadOptions, progress: Progress = silent
) -> SessionSet:
    """The lines are split as the models' own corpus was."""
    pipelines = {Pipeline() if m.pipeline.only_splits else m.pipeline for m in models}
    if len(pipelines) > 1:
        raise UsageError("these models split text differently; score each with --next on its own")
    plan = plan_text(list_files([path]), TextSettings(), False, inherited=pipelines.pop())
    blocks = (records.text for records in read_records([path], options, progress))
    places: dict[bytes, int] = {}
    endings, lone = array("i"), 0
    for ending in _line_endings(Tokenizer(plan.to_do, options.threads).tokenize_stream(blocks)):
        lone += len(ending) == 1
        if len(ending) == 2:
            endings.extend([places.setdefault(item, len(places)) for item in ending])
    if not endings:
        raise W2VError(f"{input_name(path)}: no line holds two items; part them with spaces")
    items = [item.decode() for item in places]
    return SessionSet(Path(input_name(path)).name, items, np.reshape(endings, (-1, 2)), lone)


def _line_endings(pieces: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The last two tokens of each line, of text that is cut only between tokens."""
    rest = b""
    for piece in pieces:
        *lines, unfinished = (rest + piece).split(b"\n")
        yield from (line.rsplit(None, 2)[-2:] for line in lines)
        rest = b"".join(token + b" " for token in unfinished.rsplit(None, 2)[-2:])
    yield rest.split()
