"""Labelled texts: how well a linear classifier tells the labels from the texts' vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.logistic import fit_logistic
from w2vcli.evaluate.results import Outcomes, Result
from w2vcli.model.matrices import Mask
from w2vcli.progress import Progress, Status, silent

_FOLDS = 5
_MAX_LABELS = 1000


class Labelled(NamedTuple):
    text: str
    label: str


@dataclass(frozen=True)
class LabelledSet:
    kind = "labelled-texts"

    name: str
    examples: list[Labelled]
    sections: list[str]
    left_out: list[str]
    """The section of each line that could not be read."""

    def score(
        self,
        lexicons: Sequence[Lexicon],
        train: "LabelledSet | None" = None,
        progress: Progress = silent,
    ) -> list[Result]:
        """Without `train`, each fifth of the set is tested by a classifier from the other four."""
        tested = len(self.examples)
        texts, names = zip(*self.examples, *(train.examples if train else []), strict=True)
        classes, labels = np.unique(np.array(names, object), return_inverse=True)
        self._check_labels(len(classes), train)
        vectors = [lexicon.text_model.embed(texts, weighting="mean") for lexicon in lexicons]
        covered = np.array([rows.any(axis=1) for rows in vectors])
        usable = np.asarray(covered.all(axis=0))
        correct = np.zeros(covered.shape, bool)
        splits = list(_splits(texts, labels, tested)) if usable[:tested].any() else []
        for done, (learn, test) in enumerate(splits, 1):
            if not (learn := learn & usable).any():
                raise W2VError(
                    f"{self.name}: no text is left to learn from: "
                    "each has no known word, or is also a test text"
                )
            for model, rows in enumerate(vectors):
                predict = fit_logistic(rows[learn], labels[learn])
                correct[model, test] = predict(rows[test]) == labels[test]
            progress(Status("Classifying", done, len(splits), "classifiers"))
        outcomes = Outcomes.of_accuracy(covered[:, :tested], correct[:, :tested])
        scored = np.bincount(labels[:tested][usable[:tested]], minlength=1)
        baseline = {"commonest_label": float(scored.max() / max(scored.sum(), 1))}
        results = outcomes.summarise(self.name, self.kind, self.sections, self.left_out)
        return [replace(result, details=result.details | baseline) for result in results]

    def _check_labels(self, count: int, train: "LabelledSet | None") -> None:
        if not 2 <= count <= _MAX_LABELS:
            raise W2VError(
                f"{self.name}: a classifier takes 2 to {_MAX_LABELS:,} labels, and this set has "
                f"{count:,}; choose the columns with --columns TEXT,LABEL"
            )
        if train and not {e.label for e in train.examples} & {e.label for e in self.examples}:
            raise W2VError(f"{self.name} and {train.name} have no label in common")


def _splits(
    texts: Sequence[str], labels: NDArray[np.intp], tested: int
) -> Iterator[tuple[Mask, Mask]]:
    """Which texts to learn from, and which to test. No text is on both sides, even as a copy."""
    first: dict[str, int] = {}
    originals = np.array([first.setdefault(text, at) for at, text in enumerate(texts)])
    if tested < len(texts):
        yield originals >= tested, np.arange(len(texts)) < tested
        return
    # Dealt label by label, so that each fold has its share of every label.
    shuffled = np.random.default_rng(0).permutation(np.fromiter(first.values(), np.intp))
    folds = np.zeros(len(texts), np.intp)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(first)) % _FOLDS
    for fold in range(min(_FOLDS, len(first))):
        yield folds[originals] != fold, folds[originals] == fold
