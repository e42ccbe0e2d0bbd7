"""Searching embedded texts. Their file records what embedded them, and queries go the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec
import numpy as np
import xxhash

from w2vcli.errors import UsageError, W2VError
from w2vcli.model import Model, Neighbour, Weighting, require_model
from w2vcli.model.provenance import Provenance
from w2vcli.parallel import row_blocks
from w2vcli.text.pipeline import Pipeline
from w2vcli.vocab import Vocab


class _Recipe(msgspec.Struct, omit_defaults=True):
    """The settings of a file of embedded texts."""

    embedded_by: str
    """The model's fingerprint."""
    weighting: Weighting
    spelling: int = 0
    pipeline: Pipeline | None = None
    """Only if it was not the model's own."""


class Documents:
    """Embedded texts, with the model that embedded them."""

    def __init__(self, model: Model, vectors: Model) -> None:
        """`vectors` is a `.w2v` file that `embed` made with this same `model`."""
        require_model(model, vectors)
        try:
            recipe = msgspec.convert(vectors.settings, _Recipe)
        except msgspec.ValidationError as error:
            raise W2VError(
                "the file does not say which model embedded it; "
                "make it with `w2v embed`, and end its name in .w2v"
            ) from error
        if recipe.embedded_by != _fingerprint(model):
            raise W2VError(
                "another model embedded these texts, so the scores would mean nothing; "
                "query with that model, or embed them again with this one"
            )
        if vectors.dim != model.dim + recipe.spelling or vectors.projection.linear is not None:
            raise W2VError("these vectors were changed after `w2v embed` wrote them; embed again")
        self.vectors = vectors
        self.pipeline = recipe.pipeline or model.pipeline
        reader = replace(model, pipeline=recipe.pipeline) if recipe.pipeline else model
        self._embedder = reader.embedder(recipe.weighting, recipe.spelling)

    @classmethod
    def of(
        cls,
        model: Model,
        texts: Iterable[str | None],
        keys: Iterable[object] | None = None,
        *,
        weighting: Weighting = "sif",
        spelling: int = 0,
    ) -> "Documents":
        """Embed texts that are in memory. The keys are by default their numbers from 1."""
        require_model(model)
        rows = np.atleast_2d(model.embed(texts, weighting=weighting, spelling=spelling))
        names = list(map(str, range(1, len(rows) + 1) if keys is None else keys))
        if len(names) != len(rows):
            raise UsageError(f"there are {len(rows):,} texts and {len(names):,} keys")
        provenance = embedded_by(model, model.pipeline, weighting, spelling)
        return cls(model, Model(Vocab(names), rows, provenance=provenance))

    def search(self, text: str, k: int = 10, *, min_score: float | None = None) -> list[Neighbour]:
        """The keys of the `k` nearest texts, by cosine. A text with no known word finds none."""
        return self.search_batch([text], k, min_score=min_score)[0] or []

    def search_batch(
        self, texts: Sequence[str], k: int = 10, *, min_score: float | None = None
    ) -> list[list[Neighbour] | None]:
        """`search` of each text, in order, but None for one that has no known word."""
        if isinstance(texts, str):
            raise UsageError("search_batch takes a list of texts; for one, use search")
        queries = self._embedder.embed(texts)
        known = np.asarray(queries.any(axis=1))
        found = iter(self.vectors.neighbours_batch(queries[known], k, min_score=min_score))
        return [next(found) if is_known else None for is_known in known.tolist()]


def embedded_by(
    model: Model, pipeline: Pipeline, weighting: Weighting, spelling: int
) -> Provenance:
    other = None if pipeline == model.pipeline else pipeline
    return Provenance(msgspec.to_builtins(_Recipe(_fingerprint(model), weighting, spelling, other)))


def _fingerprint(model: Model) -> str:
    """Of all that a text's vector depends on. The vectors stand for the n-grams that made them."""
    text, offsets = model.vocab.packed
    digest = xxhash.xxh3_128(
        msgspec.json.encode([model.pipeline, model.has_subwords], order="sorted")
    )
    digest.update(text)
    for numbers in (offsets, model.vocab.counts):
        digest.update(b"" if numbers is None else np.ascontiguousarray(numbers, "<i8").data)
    for rows in row_blocks(*model.vectors.shape):
        digest.update(np.ascontiguousarray(model.vectors[rows], "<f4").data)
    return digest.hexdigest()
