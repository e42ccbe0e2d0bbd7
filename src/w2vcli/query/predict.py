"""The words that a full model expects around a word, by the probabilities that it was fitted to."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from w2vcli.errors import W2VError
from w2vcli.model import Floats, Model, Neighbour, huffman, require_model
from w2vcli.model.search.spelling import UntrainedWordError
from w2vcli.parallel import row_blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SCORES_AT_ONCE = 1 << 22


class Predictor:
    def __init__(self, model: Model) -> None:
        require_model(model)
        if model.weights is None or model.vocab.counts is None:
            raise W2VError(
                "--predict needs a full model, and this file holds only finished vectors; "
                "train with -o model.w2v"
            )
        if model.weights.objective.model == "svd":
            raise W2VError("--predict needs a model that predicts contexts, which SVD does not")
        if len(model.weights.output) != len(model):
            raise W2VError(
                "--predict needs the whole model: this one was trimmed and lost its tree"
            )
        if model.weights.objective.loss == "negative" and model.weights.noise is None:
            raise W2VError(
                "--predict needs the noise that training drew, and this file does not tell it; "
                "give a .w2v model, or one that fastText trained on many lines"
            )
        self._model, self._weights, self._counts = model, model.weights, model.vocab.counts

    def predict(self, words: str | Sequence[str], k: int = 10) -> list[Neighbour]:
        """The `k` likeliest words around a word, or amid several, with their probabilities."""
        return self.likeliest(self.hidden([words] if isinstance(words, str) else words)[None], k)[0]

    def hidden(self, words: Sequence[str]) -> Floats:
        """The input vectors of `words`, combined as training combines a bag of words."""
        tokens = [token for word in words for token in self._model.read(word).tokens]
        vectors = np.array(list(map(self._input_vector, tokens)))
        if self._weights.positions is not None:  # The words' places are not known.
            vectors *= self._weights.positions.mean(axis=0)
        summed = self._weights.objective.combine == "sum"
        return np.asarray(vectors.sum(axis=0) if summed else vectors.mean(axis=0))

    def likeliest(self, hidden: Floats, k: int, limit: int | None = None) -> list[list[Neighbour]]:
        """For each row of `hidden`, the `k` likeliest of the first `limit` words."""
        answers = []
        for block in row_blocks(len(hidden), len(self._model), _SCORES_AT_ONCE):
            for chances in self.probabilities(hidden[block])[:, :limit]:
                rows = np.argpartition(-chances, min(k, len(chances)) - 1)[:k]
                rows = rows[chances[rows] > 0]
                rows = rows[np.lexsort((rows, -chances[rows]))].tolist()
                answers.append(
                    [Neighbour(self._model.vocab.word(r), float(chances[r])) for r in rows]
                )
        return answers

    def probabilities(self, hidden: Floats) -> Floats:
        """A distribution over the vocabulary for each row of `hidden`."""
        scores, noise = hidden @ self._weights.output.T, self._weights.noise
        if self._weights.objective.has_tree:
            # A turn's log probability is -softplus(score) for 0, and that plus the score for 1.
            zero = -np.logaddexp(0, scores)
            scores = np.hstack([zero, zero + scores]) @ self._turns.T
        else:
            scores += self._log_prior
            if (neg := self._weights.objective.redrawn_negatives) and noise is not None:
                # Never drawing the target as noise raises a likely word's score. With noise Q and
                # r = neg * exp(score), its probability is proportional to r / (1 + r / (1 - Q)).
                scores -= np.logaddexp(0, scores + np.log(neg / np.maximum(1 - noise, 1e-9)))
        scores[:, self._untrained] = -np.inf
        scores = scores[:, : self._model.plain_words]
        scores -= scores.max(axis=1, keepdims=True)
        chances: Floats = np.exp(scores, out=scores)
        chances /= chances.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        self._model.check_file()
        return chances

    def _input_vector(self, word: str) -> Floats:
        row, ngrams = self._model.find(word), self._weights.ngrams
        if row is not None and not self._model.is_trained(row):
            raise UntrainedWordError(word)
        if row is not None:
            return self._weights.input_vector(self._model.vocab, row)
        if ngrams and (vector := ngrams.compose([self._model.as_trained(word)])[0]).any():
            return np.array(vector)
        raise self._model.unknown(word)

    @cached_property
    def _untrained(self) -> NDArray[np.intp]:
        return np.flatnonzero(~self._weights.input.any(axis=1))

    @cached_property
    def _log_prior(self) -> NDArray[np.floating] | float:
        """What each context word adds to its dot product, to make a log probability of it."""
        if self._weights.biases is not None:
            return self._weights.biases[:, 1]
        if self._weights.noise is None:
            return 0.0
        # Negative sampling fits the log of a word's probability over its probability as noise.
        with np.errstate(divide="ignore"):
            return np.log(self._weights.noise)

    @cached_property
    def _turns(self) -> "csr_array":
        """A row a word, which marks the turns on its path: all the nodes' 0s, then their 1s."""
        from scipy.sparse import csr_array

        offsets, nodes, turns, _ = huffman.paths(self._counts)
        size = len(self._counts)
        columns = nodes + size * turns.astype(np.int64)
        return csr_array((np.ones(len(nodes), np.float32), columns, offsets), (size, 2 * size))
