"""Analogies: a is to b as c is to d, where the model must find d."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.results import Outcomes, Result
from w2vcli.model import AnalogyMethod
from w2vcli.model.matrices import Ints, Mask
from w2vcli.model.search.ranking import Combinations, rank

# Questions share few words, so a batch is large: each word meets the matrix once a batch.
_BATCH_QUESTIONS = 1 << 15


@dataclass(frozen=True)
class AnalogySet:
    kind = "analogies"

    name: str
    questions: list[list[str]]
    sections: list[str]
    """The section of each question."""

    left_out: list[str]
    """The section of each question that could not be read."""
    alternatives: dict[str, list[str]] = field(default_factory=dict)
    """For an answer such as `colour/color`, the words of which any is right."""

    def score(self, lexicons: Sequence[Lexicon], method: AnalogyMethod = "add") -> list[Result]:
        numbers: dict[str, int] = {}

        def number(words: Iterable[str]) -> list[int]:
            return [numbers.setdefault(word, len(numbers)) for word in words]

        questions = np.reshape(number(chain.from_iterable(self.questions)), (-1, 4))
        words = list(numbers)
        accepted = [
            (answer, word)
            for answer in set(questions[:, 3].tolist())
            for word in number(self.alternatives.get(words[answer], [words[answer]]))
        ]
        answers = [
            _answer(lexicon, list(numbers), questions, np.array(accepted), method)
            for lexicon in lexicons
        ]
        outcomes = Outcomes.of_accuracy(*map(np.array, zip(*answers, strict=True)))
        return outcomes.summarise(self.name, self.kind, self.sections, self.left_out)


def _answer(
    lexicon: Lexicon, words: list[str], questions: Ints, accepted: Ints, method: AnalogyMethod
) -> tuple[Mask, Mask]:
    """Which questions are covered, and which are answered rightly.

    `questions` holds places in `words`. `accepted` pairs an answer with each word that is right.
    """
    found = lexicon.read(words)
    # Subwords can supply a question's words, but its answer has to be among the candidates.
    answers, rows = accepted[:, 0], found.rows[accepted[:, 1]]
    right = (rows * len(words) + answers)[rows >= 0]
    answerable = np.zeros(len(words), bool)
    answerable[answers[rows >= 0]] = True
    covered = found.known[questions[:, :3]].all(axis=1) & answerable[questions[:, 3]]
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
        correct[batch] = allowed.any(axis=1) & np.isin(guess * len(words) + wanted, right)
    return covered, correct
