"""Which words a picture shows, and where they lie in the plane."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from w2vcli.errors import UsageError, W2VError
from w2vcli.model import Floats, Model, Neighbour
from w2vcli.model.matrices import Doubles, unit
from w2vcli.model.search.expressions import Term
from w2vcli.parallel import row_blocks
from w2vcli.query.directions import Splitter
from w2vcli.query.notes import log_notes, notes_on
from w2vcli.query.senses import Meaning, neighbours_of, trained_senses

MAX_LABELS = 2000

_log = logging.getLogger(__name__)


class Mark(NamedTuple):
    text: str
    vector: Floats
    group: int
    """Marks of one group share a colour."""
    named: bool
    """Asked for by the user, rather than found as a neighbour."""
    composed: bool = False
    """Made from subwords or several tokens, since the model has no row for it."""


@dataclass
class Scene:
    marks: list[Mark] = field(default_factory=list)
    arrows: list[tuple[int, int]] = field(default_factory=list)
    links: list[tuple[int, int]] = field(default_factory=list)
    """From a word to each of its senses."""
    _places: dict[str, int] = field(default_factory=dict)

    def add(
        self, text: str, vector: Floats, group: int, *, named: bool = True, composed: bool = False
    ) -> int:
        """The place of `text` among the marks, where it stands only once."""
        if text not in self._places:
            if len(self.marks) == MAX_LABELS:
                raise UsageError(f"a plot holds {MAX_LABELS:,} words; name fewer, or lower -k")
            self._places[text] = len(self.marks)
            self.marks.append(Mark(text, unit(vector), group, named, composed))
        return self._places[text]

    def project(self) -> Doubles:
        """Arrows need a linear map to stay parallel. Without them, distances are kept better."""
        vectors = np.array([mark.vector for mark in self.marks], np.float64)
        left, lengths, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
        points = np.zeros((len(vectors), 2))
        points[:, : len(lengths)] = (left * lengths)[:, :2]
        if self.arrows or np.count_nonzero(lengths > 1e-6) <= 2:
            return points
        return _fit_distances(points, np.maximum(1 - vectors @ vectors.T, 0, dtype=np.float32))

    def agreement(self) -> float:
        """The mean cosine between two arrows, before the projection flatters them."""
        vectors = np.array([mark.vector for mark in self.marks])
        tails, heads = np.transpose(self.arrows)
        offsets = unit(vectors[heads] - vectors[tails])
        return float((offsets @ offsets.T)[np.triu_indices(len(offsets), 1)].mean())


def _fit_distances(points: Doubles, wanted: Floats) -> Doubles:
    """Multidimensional scaling by SMACOF: no step takes the distances further from `wanted`."""
    x, y = points.T.astype(np.float32)
    steps = np.empty((2, len(x)), np.float32)
    for _ in range(100):
        for rows in row_blocks(len(x), len(x), 1 << 15):
            across, up = x[rows, None] - x, y[rows, None] - y
            ratios = wanted[rows] / np.sqrt(across * across + up * up + 1e-18)
            steps[:, rows] = np.vecdot(ratios, across), np.vecdot(ratios, up)
        x, y = steps / len(x)
    return np.column_stack([x, y]).astype(np.float64)


def compose_scene(
    model: Model,
    queries: Sequence[str] = (),
    pairs: Sequence[tuple[str, str]] = (),
    k: int = 10,
    *,
    split: bool = False,
    limit: int | None = None,
) -> Scene:
    """Each query among its `k` neighbours, sense by sense if it has any, and an arrow a pair.

    With `split`, a word that has no trained senses is split into directions.
    """
    scene, splitter = Scene(), Splitter(model)
    _add_arrows(scene, model, pairs)
    group = 2 if pairs else 0
    # Plain queries are searched together, in one pass over the matrix.
    plain: dict[int, list[Term]] = {}
    neighbourhoods: dict[int, list[Neighbour]] = {}
    for query in dict.fromkeys(queries):
        terms = model.parse(query)
        vector = sum(sign * unit(model[word]) for word, sign in terms)
        if not np.any(vector):
            raise W2VError(f"the vector of '{query}' is all zeros, so it has no place in a plot")
        composed = any(_is_composed(model, word) for word, _ in terms)
        log_notes(notes_on(model, (word for word, _ in terms)))
        senses: list[Meaning] = []
        if len(terms) == 1:
            query = _spelling(model, terms[0].word) if terms[0].sign > 0 else query
            senses = splitter.split(query) if split else trained_senses(model, query)
        if len(senses) < 2:
            scene.add(query, np.asarray(vector), group, composed=composed)
            plain[group] = terms
        else:
            whole = scene.add(query, np.asarray(vector), -1, composed=composed)
            for number, (name, direction, share) in enumerate(senses):
                sense = scene.add(f"{name} {share:.0%}", direction, group + number)
                scene.links.append((whole, sense))
            neighbourhoods.update(
                enumerate(neighbours_of(model, query, senses, k, limit=limit), group)
            )
        group += max(len(senses), 1)
    if k:
        answers = model.neighbours_batch(list(plain.values()), k, limit=limit, strict=True)
        neighbourhoods.update(zip(plain, answers, strict=True))
    found = [(score, word, at) for at, words in neighbourhoods.items() for word, score in words]
    # A word near to several queries takes the colour of the nearest.
    for _, word, group in sorted(found, reverse=True):
        scene.add(word, model[word], group, named=False)
    return scene


def _add_arrows(scene: Scene, model: Model, pairs: Sequence[tuple[str, str]]) -> None:
    unknown = []
    for pair in dict.fromkeys(pairs):
        vectors, known = model.reader.vectors(pair)
        missing = [word for word, has_vector in zip(pair, known, strict=True) if not has_vector]
        unknown += missing
        if not missing:
            tail, head = (
                scene.add(
                    _spelling(model, word), vectors[end], end, composed=_is_composed(model, word)
                )
                for end, word in enumerate(pair)
            )
            scene.arrows.append((tail, head))
    if unknown and not scene.arrows:
        raise W2VError(f"no pair has both of its words in the vectors: {model.unknown(unknown[0])}")
    if unknown:
        words = list(dict.fromkeys(unknown))
        # As an error, since the picture alone would pass for the whole list.
        _log.error(f"left out the pairs with {len(words):,} unknown words: {', '.join(words[:10])}")


def _spelling(model: Model, word: str) -> str:
    row = model.read(word).row
    return word if row is None else model.vocab.word(row)


def _is_composed(model: Model, word: str) -> bool:
    return None in model.read(word).rows
