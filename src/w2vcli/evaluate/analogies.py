"""Analogies: a is to b as c is to d, where the model must find d."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.results import RESAMPLES, Doubles, Mask, Outcomes, Result
from w2vcli.model import Method
from w2vcli.model.search.ranking import Combinations, rank

# Questions share few words, so a batch is large: each word meets the matrix once a batch.
_BATCH_QUESTIONS = 1 << 15


@dataclass(frozen=True)
class AnalogySet:
    name: str
    questions: list[list[str]]
    sections: list[str]
    """The section of each question."""

    def score(self, lexicons: Sequence[Lexicon], method: Method = "add") -> list[Result]:
        numbers: dict[str, int] = {}
        flat = [numbers.setdefault(w, len(numbers)) for w in chain.from_iterable(self.questions)]
        questions = np.array(flat).reshape(-1, 4)
        answers = [_answer(lexicon, list(numbers), questions, method) for lexicon in lexicons]
        covered, correct = map(np.array, zip(*answers, strict=True))
        outcomes = Outcomes(
            covered,
            lambda chosen: correct[:, chosen].mean(axis=1),
            lambda chosen: _resample_accuracy(correct[:, chosen]),
        )
        return outcomes.summarise(self.name, "analogies", self.sections)


def _answer(
    lexicon: Lexicon, words: list[str], questions: NDArray[np.int64], method: Method
) -> tuple[Mask, Mask]:
    """Which questions are covered, and which are answered rightly."""
    found = lexicon.look_up(words)
    # Subwords can supply a question's words, but its answer has to be among the candidates.
    covered = found.known[questions].all(axis=1) & (found.rows[questions[:, 3]] >= 0)
    correct = np.zeros(len(questions), bool)
    variants = np.where(
        found.rows >= 0, np.bincount(lexicon.earliest).take(found.rows, mode="clip"), 0
    )
    asked = np.flatnonzero(covered)
    for first in range(0, len(asked), _BATCH_QUESTIONS):
        batch = asked[first : first + _BATCH_QUESTIONS]
        given, wanted = questions[batch, :3], questions[batch, 3]
        used, terms = np.unique(given.ravel(), return_inverse=True)
        signs = np.tile(np.array([-1, 1, 1], np.float32), len(batch))
        combinations = Combinations(3 * np.arange(len(batch) + 1), terms, signs, method == "mul")
        excluded = int(variants[given].sum(axis=1).max())
        best = rank(lexicon.matrix, found.vectors[used], excluded + 1, combinations)
        guesses = lexicon.earliest[best.rows]
        allowed = (guesses[:, :, None] != found.rows[given][:, None, :]).all(axis=2)
        guess = guesses[np.arange(len(batch)), allowed.argmax(axis=1)]
        correct[batch] = allowed.any(axis=1) & (guess == found.rows[wanted])
    return covered, correct


def _resample_accuracy(correct: Mask) -> Doubles:
    """Questions on which the models fare alike are interchangeable, so only kinds are drawn."""
    models, questions = correct.shape
    keys = np.ascontiguousarray(correct.T).view(f"S{models}").ravel()
    _, examples, counts = np.unique(keys, return_index=True, return_counts=True)
    draws = np.random.default_rng(0).multinomial(questions, counts / questions, RESAMPLES)
    accuracies: Doubles = correct[:, examples] @ draws.T / questions
    return accuracies
