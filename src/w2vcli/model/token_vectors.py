"""What each token adds to the vector of a text. All that is fitted comes from the model alone."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2vcli.model.matrices import Floats, Ints, unit
from w2vcli.model.projection import multiply_rows
from w2vcli.model.senses import sif_weights
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.parallel import row_blocks

if TYPE_CHECKING:
    import regex

    from w2vcli.model.model import Model, Weighting

# Later words are too rare to change the whitening.
_WHITENING_WORDS = 30_000
# With few words a dimension, the main directions are topics, and whitening must spare them.
_WORDS_A_DIMENSION = 2
_LEAST_SHRINKAGE = 0.03
_SPELLING = NgramScheme("char", 2, 3, 8192)
# The length of a spelling vector: in place of a word's own, mixed into it, and beside it.
_UNKNOWN_WORD_LENGTH, _MIXED_LENGTH, _SPELLING_LENGTH = 1.3, 0.8, 1.7
# In fewer dimensions, unrelated spellings are too often alike.
_LEAST_DIM_TO_MIX = 64
_END_OF_ALPHABETS = "\N{HANGUL CHOSEONG KIYEOK}"
_LETTER = re.compile(r"\w")


class TokenVectors:
    """Under `sif`, vectors are whitened and weighted by rarity. Under `mean`, neither."""

    def __init__(self, model: "Model", weighting: "Weighting", spelling: int) -> None:
        self._model, self._spelling = model, spelling
        self._weighted = weighting == "sif"
        self._tagged = any(stage.pos for stage in model.pipeline.stages)

    def of(self, tokens: list[str]) -> tuple[Floats, Floats]:
        """A row for each token, and how many words with a vector it stands for."""
        rows = self._rows(tokens)
        vectors, known = self._of_words(tokens, rows)
        unseen = [] if self._tagged else np.flatnonzero(rows < 0).tolist()
        punctuated = (at for at in unseen if not tokens[at].isalnum())
        # `dancing.` and `well-fed` stand for their words, but `K-9` may be best left whole.
        if parts := {at: words for at in punctuated if (words := _find_words(tokens[at]))}:
            words = [word for words in parts.values() for word in words]
            sizes = np.array(list(map(len, parts.values())))
            starts, word_rows = sizes.cumsum() - sizes, self._rows(words)
            split = (sizes == 1) | np.logical_or.reduceat(word_rows >= 0, starts)
            places, of_parts = np.array(list(parts))[split], self._of_words(words, word_rows)
            for whole, apart in zip((vectors, known), of_parts, strict=True):
                whole[places] = np.add.reduceat(apart, starts)[split]
        self._model.check_file()
        return vectors, known

    def _rows(self, words: list[str]) -> Ints:
        """As written, or else in lower case, or else decomposed; -1 if there is none."""
        rows = self._model.vocab.rows(words)
        for respell in (str.lower, partial(unicodedata.normalize, "NFD")):
            missing = np.flatnonzero(rows < 0).tolist()
            # All at once, for speed. No token holds a space.
            spelled = " ".join([words[at] for at in missing])
            if (respelled := respell(spelled)) != spelled:
                rows[missing] = self._model.vocab.rows(respelled.split(" "))
        return rows

    def _of_words(self, words: Sequence[str], rows: Ints) -> tuple[Floats, Floats]:
        model, has_row = self._model, rows >= 0
        vectors = np.zeros((len(rows), model.dim), np.float32)
        vectors[has_row] = model.vectors[rows[has_row]]
        unseen = np.flatnonzero(~has_row)
        if model.has_subwords:
            vectors[unseen] = model.compose([words[at] for at in unseen.tolist()])
        known = np.asarray(vectors.any(axis=1))
        if not self._weighted:
            return vectors, known.astype(np.float32)
        vectors[known] = multiply_rows(vectors[known], self._whitening)
        if not (self._spelling or model.has_subwords) and model.dim >= _LEAST_DIM_TO_MIX:
            self._mix_in_spelling(words, vectors)
        # Two texts that share a name or a number are alike, even if the model lacks it.
        if unknown := [at for at in unseen[~known[unseen]].tolist() if _LETTER.search(words[at])]:
            spelled = self._spelled([words[at] for at in unknown], model.dim)
            vectors[unknown] = _UNKNOWN_WORD_LENGTH * spelled
        vectors *= sif_weights(self._frequencies(rows)).astype(np.float32)[:, None]
        if self._spelling:
            lengths = _SPELLING_LENGTH * np.linalg.norm(vectors, axis=1, keepdims=True)
            vectors = np.hstack([vectors, lengths * self._spelled(words, self._spelling)])
        return vectors, known.astype(np.float32)

    def _mix_in_spelling(self, words: Sequence[str], vectors: Floats) -> None:
        """Bring `slices` near `slicing`, and `nine` away from `seven`, which has its contexts.

        Korean gains less in search than it loses in classification, so only alphabets get this.
        """
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        rows = [at for at in np.flatnonzero(lengths).tolist() if words[at] < _END_OF_ALPHABETS]
        spelled = self._spelled([words[at] for at in rows], self._model.dim)
        mixed = vectors[rows] + _MIXED_LENGTH * lengths[rows] * spelled
        vectors[rows] = mixed / math.hypot(1, _MIXED_LENGTH)

    def _spelled(self, words: Sequence[str], dim: int) -> Floats:
        """Unit vectors that are as alike as the words' pairs and triples of letters."""
        forms = [(word.rpartition("/")[0] if self._tagged else word).lower() for word in words]
        return unit(_random_ngrams(dim).compose(forms))

    def _frequencies(self, rows: Ints) -> NDArray[np.float64]:
        """Row -1, an unseen word, is as rare as the last. With no counts, Zipf's law stands in."""
        words, counts = self._model.plain_words, self._model.vocab.counts
        rows = np.where(rows < 0, words - 1, rows)
        if counts is None or not self._tokens:
            return 1 / ((rows + 1) * (math.log(words) + np.euler_gamma))
        return np.asarray(counts[rows] / self._tokens)

    @cached_property
    def _tokens(self) -> int:
        counts = self._model.vocab.counts
        return 0 if counts is None else int(counts[: self._model.plain_words].sum())

    @cached_property
    def _whitening(self) -> Floats:
        """Evens out the directions, so that those common to all texts do not swamp the rest.

        Words count as they do in a text (Yokoi et al., 2024), and come out at about length 1.
        The matrix is symmetric, and so the same whichever eigenvectors a machine finds.
        """
        vectors = self._model.candidates(_WHITENING_WORDS)
        words, dim = vectors.shape
        frequencies = self._frequencies(np.arange(words))
        shares = frequencies * sif_weights(frequencies)
        roots, moments = np.sqrt(shares / (shares.sum() or 1))[:, None], np.zeros((dim, dim))
        for rows in row_blocks(words, dim, 1 << 17):
            weighted = np.asarray(vectors[rows]) * roots[rows]
            moments += weighted.T @ weighted
        variances, directions = np.linalg.eigh(moments)
        if not variances.sum() > 0:
            return np.eye(dim, dtype=np.float32)
        shrinkage = _LEAST_SHRINKAGE + _WORDS_A_DIMENSION * dim / words
        scales = (variances + shrinkage * variances.mean()) ** -0.5
        scales /= math.sqrt(variances @ scales**2)
        return np.asarray(directions * scales @ directions.T, np.float32)


@lru_cache(maxsize=2)
def _random_ngrams(dim: int) -> NgramTable:
    """Rows of random signs. A hash gives the same ones for ever, as a generator need not."""
    noise = hashlib.shake_128(b"w2v").digest(_SPELLING.buckets * dim // 8)
    bits = np.unpackbits(np.frombuffer(noise, np.uint8)).reshape(-1, dim)
    return NgramTable(_SPELLING, bits - np.float32(0.5))


def _find_words(token: str) -> list[str]:
    return list(_word_pattern().findall(token))


@cache
def _word_pattern() -> "regex.Pattern[str]":
    import regex  # Unlike `re`, it keeps a letter's marks in its word.

    return regex.compile(r"\w+")
