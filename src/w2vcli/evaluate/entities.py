"""The entity probe: how well a window classifier finds named entities from the vectors."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.evaluate.entity_inputs import EDGE, SPACE, describe
from w2vcli.evaluate.lexicon import Lexicon, fold
from w2vcli.evaluate.results import Outcomes, Result, Section, resample_counts
from w2vcli.evaluate.tagged import Sentence, TaggedSet, find_entities
from w2vcli.evaluate.window_network import Examples, WindowNetwork
from w2vcli.model import Floats
from w2vcli.model.matrices import Doubles, Mask, unit
from w2vcli.progress import Progress, Status, silent
from w2vcli.resources import usable_cpus

_HIDDEN = 128
_PARTS = 5
# Neighbouring sentences share names, so they are held out together.
_BLOCK_SENTENCES = 25
# Most tokens are no entity, and a classifier that is only accurate finds too few.
_OUTSIDE_WEIGHT = 0.4
_VECTOR_LENGTH = 3.0
_UNKNOWN = "unknown word"


class _Variant(NamedTuple):
    name: str
    vectors: bool = True
    features: bool = False
    hidden: int = _HIDDEN
    tuned: bool = False
    random: bool = False


_VARIANTS = (
    _Variant("vectors"),
    _Variant("features", vectors=False, features=True),
    _Variant("vectors and features", features=True),
    _Variant("tuned vectors", tuned=True),
    _Variant("vectors, linear classifier", hidden=0),
    _Variant("random vectors", random=True),
)


@dataclass(frozen=True)
class EntitySet:
    tagged: TaggedSet
    train: TaggedSet | None = None
    """Where the classifier learns. Without it, four fifths of `tagged` serve."""

    def score(self, lexicons: Sequence[Lexicon], progress: Progress = silent) -> list[Result]:
        """A word that one of the models lacks is hidden from all of them."""
        from threadpoolctl import threadpool_limits

        task = _Task(*self._split(), self.tagged.by_character, lexicons)
        jobs = [(variant, lexicon) for lexicon in lexicons for variant in _VARIANTS]
        tallies = []
        # The products are too small for BLAS to share out, so each thread takes a classifier.
        with threadpool_limits(1), ThreadPoolExecutor(usable_cpus()) as pool:
            try:
                for tally in pool.map(lambda job: task.run(*job), jobs):
                    tallies.append(tally)
                    progress(Status("Tagging", len(tallies), len(jobs), "classifiers"))
            finally:
                task.abandoned = True
        by_model = np.reshape(tallies, (len(lexicons), len(_VARIANTS), len(task.test), 2))
        return self._results(task, by_model)

    def _split(self) -> tuple[list[Sentence], list[Sentence]]:
        name, sentences, by_character = self.tagged
        if self.train is None:
            block = int(np.clip(len(sentences) // (4 * _PARTS), 1, _BLOCK_SENTENCES))
            test = [s for at, s in enumerate(sentences) if at // block % _PARTS == _PARTS - 1]
        elif self.train.by_character == by_character:
            test, sentences = sentences, self.train.sentences
        else:
            raise W2VError(f"of {name} and {self.train.name}, one tags words and one characters")
        held_out = {sentence.units for sentence in test}
        train = [sentence for sentence in sentences if sentence.units not in held_out]
        if not all(any(sentence.entities for sentence in part) for part in (train, test)):
            raise W2VError(
                f"{name}: too few distinct sentences with entities to train on some ({len(train)}) "
                f"and test on others ({len(test)}); a blank line must end each sentence"
            )
        return train, test

    def _results(self, task: "_Task", tallies: NDArray[np.int64]) -> list[Result]:
        """`tallies` holds a `_tally` for each model, variant and sentence."""
        sentences = len(task.test)
        outcomes = Outcomes(
            np.ones((len(tallies), sentences), bool),
            lambda _: _f1(tallies[:, 0].sum(axis=1)),
            lambda _: np.hstack([_f1(n @ tallies[:, 0]) for n in resample_counts(sentences)]),
        )
        known = task.known[task.test_centres]
        results = []
        for result, lexicon, scores in zip(
            outcomes.summarise(self.tagged.name, self.tagged.kind, [""] * sentences),
            task.lexicons,
            _f1(tallies.sum(axis=2)).tolist(),
            strict=True,
        ):
            sections = [
                Section(variant.name, score, float(known.mean()) if variant.vectors else 1.0)
                for variant, score in zip(_VARIANTS, scores, strict=True)
            ]
            details: dict[str, Any] = {
                "train_sentences": len(task.train),
                "test_sentences": sentences,
            }
            if len(task.lexicons) > 1:
                own = lexicon.look_up(task.inputs.strings).known[task.test_centres]
                details |= result.details | {"own_coverage": float(own.mean())}
            covered = replace(result, covered=int(known.sum()), items=len(known))
            results.append(replace(covered, sections=sections, details=details))
        return results


class _Task:
    """The sentences as numbers, which every variant and model shares."""

    def __init__(
        self,
        train: list[Sentence],
        test: list[Sentence],
        by_character: bool,
        lexicons: Sequence[Lexicon],
    ) -> None:
        self.train, self.test, self.lexicons = train, test, lexicons
        self.abandoned = False
        self.inputs = describe(train + test, by_character, self._all_know)
        self.known = self._all_know(self.inputs.strings)
        tags = [tag for sentence in train for tag in _tags(sentence)]
        self._tags, self._labels = np.unique(tags, return_inverse=True)
        self._opening = np.array([-np.inf if tag[0] == "I" else 0 for tag in self._tags])
        types = np.array([tag[2:] for tag in self._tags])
        self._following = np.where(types[:, None] == types, 0, self._opening[:, None])
        self.test_centres = self.inputs.centres[len(tags) :]

    def run(self, variant: _Variant, lexicon: Lexicon) -> list[tuple[int, int]]:
        """Train one classifier, and tally each test sentence."""
        slots, features = self.inputs.examples
        table, rows = self._table(lexicon, variant.random)
        examples = Examples(
            rows[slots if variant.vectors else slots[:, :0]],
            features if variant.features else features[:, :0],
        )
        network = WindowNetwork(table, examples, len(self._tags), variant.hidden, variant.tuned)
        class_weights = np.where(self._tags == "O", _OUTSIDE_WEIGHT, 1).astype(np.float32)
        split = len(self._labels)
        for _ in network.fit(examples.take(slice(split)), self._labels, class_weights):
            if self.abandoned:
                return []
        scores = np.log(network.predict(examples.take(slice(split, None))) + 1e-30)
        spans = pairwise(accumulate((len(sentence.units) for sentence in self.test), initial=0))
        return [
            _tally(s, self._decode(scores[start:stop]))
            for s, (start, stop) in zip(self.test, spans, strict=True)
        ]

    def _decode(self, scores: Floats) -> list[str]:
        """The likeliest tags in which each `I-` continues an entity of its type (Viterbi)."""
        best = scores[0] + self._opening
        origins = []
        for row in scores[1:]:
            paths = best + self._following
            origins.append(paths.argmax(axis=1))
            best = paths.max(axis=1) + row
        path = accumulate(reversed(origins), lambda tag, origin: origin[tag], initial=best.argmax())
        return list(self._tags[list(path)[::-1]].tolist())

    def _all_know(self, words: Sequence[str]) -> Mask:
        return np.asarray(np.all([lexicon.look_up(words).known for lexicon in self.lexicons], 0))

    def _table(self, lexicon: Lexicon, random: bool) -> tuple[Floats, NDArray[np.int32]]:
        """A vector for each known word, for unknown words and for each mark; each string's row."""
        keys = [
            fold(string) if known or string in (EDGE, SPACE) else _UNKNOWN
            for string, known in zip(self.inputs.strings, self.known, strict=True)
        ]
        _, first, rows = np.unique(np.array(keys, object), return_index=True, return_inverse=True)
        shape = len(first), lexicon.model.dim
        table = np.random.default_rng(0).standard_normal(shape, np.float32)
        if not random and (real := self.known[first]).any():
            vectors = unit(lexicon.look_up([self.inputs.strings[at] for at in first[real]]).vectors)
            table[real] = vectors - vectors.mean(axis=0)
        return unit(table) * np.float32(_VECTOR_LENGTH), rows.astype(np.int32)


def _tags(sentence: Sentence) -> list[str]:
    tags = ["O"] * len(sentence.units)
    for start, stop, entity_type in sentence.entities:
        tags[start:stop] = [f"B-{entity_type}"] + [f"I-{entity_type}"] * (stop - start - 1)
    return tags


def _tally(sentence: Sentence, tags: Sequence[str]) -> tuple[int, int]:
    """The entities whose span and type are right, and the true and the predicted ones together."""
    found = find_entities(tags)
    return len(set(found) & set(sentence.entities)), len(found) + len(sentence.entities)


def _f1(tallies: NDArray[np.int64]) -> Doubles:
    with np.errstate(invalid="ignore"):
        return 2 * tallies[..., 0] / tallies[..., 1]
