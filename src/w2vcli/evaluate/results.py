"""What scoring a set gives, and what every kind of set can do."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.model.matrices import Doubles, Mask

RESAMPLES = 1000
_DRAWS_AT_ONCE = 1 << 14

Interval: TypeAlias = tuple[float, float]


class Section(NamedTuple):
    name: str
    score: float | None
    coverage: float


@dataclass(frozen=True)
class Result:
    name: str
    kind: str
    score: float | None
    """Accuracy, Spearman's correlation, F1 or hit rate. None when too few items are covered."""
    covered: int
    items: int
    interval: Interval | None = None
    """Holds 95% of the scores on bootstrap resamples of the items."""
    sections: list[Section] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """Further JSON values, which one kind of set or a comparison adds."""

    @property
    def coverage(self) -> float:
        return self.covered / self.items


def interval_of(samples: Doubles) -> Interval | None:
    """The middle 95%. NaN marks a resample on which the score is not defined."""
    defined = samples[~np.isnan(samples)]
    if not defined.size:
        return None
    # As np.quantile's nearest rank would, without the modules that it takes 20 ms to import.
    ordered = np.sort(defined)
    tail = round(0.025 * (len(ordered) - 1))
    return float(ordered[tail]), float(ordered[-1 - tail])


def resample_counts(items: int) -> Iterator[NDArray[np.int64]]:
    """How often each resample draws each item: a row a resample, a bounded number at a time."""
    random = np.random.default_rng(0)
    step = max(1, _DRAWS_AT_ONCE // items)
    for first in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - first)
        draws = random.integers(items, size=(rows, items)) + items * np.arange(rows)[:, None]
        yield np.bincount(draws.ravel(), minlength=rows * items).reshape(rows, items)


def _resample_accuracy(correct: Mask) -> Doubles:
    """Items on which the models fare alike are interchangeable, so only kinds are drawn."""
    models, items = correct.shape
    keys = np.ascontiguousarray(correct.T).view(f"S{models}").ravel()
    _, examples, counts = np.unique(keys, return_index=True, return_counts=True)
    draws = np.random.default_rng(0).multinomial(items, counts / items, RESAMPLES)
    accuracies: Doubles = correct[:, examples] @ draws.T / items
    return accuracies


@dataclass(frozen=True)
class Outcomes:
    """How some models did on each item of a set. Scores rest on the items that all cover."""

    covered: Mask
    """A row a model, a column an item."""
    score: Callable[[Mask], Doubles]
    """Each model's score on the chosen items, or NaN."""
    resample: Callable[[Mask], Doubles]
    """Each model's scores on the same bootstrap resamples of the chosen items."""

    @classmethod
    def of_accuracy(cls, covered: Mask, correct: Mask) -> Self:
        return cls(
            covered,
            lambda chosen: correct[:, chosen].mean(axis=1),
            lambda chosen: _resample_accuracy(correct[:, chosen]),
        )

    def summarise(
        self, name: str, kind: str, sections: Sequence[str], left_out: Sequence[str] = ()
    ) -> list[Result]:
        """A result a model.

        `sections` names the section of each item, and `left_out` that of each line that could not
        be read, which counts as an item that is not covered.
        """
        models, items = len(self.covered), len(sections) + len(left_out)
        shared = np.asarray(self.covered.all(axis=0))
        sizes = Counter(chain(sections, left_out))
        numbers = {section: number for number, section in enumerate(sizes)}
        labels = np.fromiter(map(numbers.__getitem__, sections), np.intp)
        chosen = (shared & (labels == n) for n in numbers.values() if len(numbers) > 1)
        parts = [
            (section, self._scores(mask), int(mask.sum()) / size)
            for (section, size), mask in zip(sizes.items(), chosen, strict=False)
        ]
        samples = self.resample(shared) if shared.any() else np.empty((models, 0))
        return [
            Result(
                name,
                kind,
                score,
                int(shared.sum()),
                items,
                interval_of(samples[model]),
                [Section(section, scores[model], share) for section, scores, share in parts],
                self._comparison(model, samples, items) if models > 1 else {},
            )
            for model, score in enumerate(self._scores(shared))
        ]

    def _scores(self, chosen: Mask) -> list[float | None]:
        scores = self.score(chosen) if chosen.any() else np.full(len(self.covered), np.nan)
        return [None if np.isnan(score) else float(score) for score in scores]

    def _comparison(self, model: int, samples: Doubles, items: int) -> dict[str, Any]:
        return {
            "own_coverage": int(self.covered[model].sum()) / items,
            "difference_interval": interval_of(samples[model] - samples[0]) if model else None,
        }
