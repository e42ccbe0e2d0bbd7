"""The window classifier: joined vectors and discrete features, one hidden layer, a softmax.

scikit-learn's networks cannot pass a gradient back to the vectors, and update every weight of a
sparse input at every step, so this one is written out.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from w2vcli.model import Floats

_BATCH = 256
_EPOCHS = 8
_STEP_RANGE = (400, 3000)
_RATE = 0.02
_DROPOUT = 0.4
_FEATURE_DROPOUT = 0.3
_PREDICTION_BATCH = 4096


class Examples(NamedTuple):
    slots: NDArray[np.int32]
    """For each example, the rows of the table that are joined."""
    features: NDArray[np.int32]
    """For each example, the discrete features that it has."""

    def take(self, chosen: Any) -> "Examples":
        return Examples(self.slots[chosen], self.features[chosen])


class Gradient(NamedTuple):
    weights: Floats
    rows: Any
    """The rows of `weights` that `values` are for."""
    values: Floats


class WindowNetwork:
    def __init__(
        self,
        table: Floats,
        examples: Examples,
        classes: int,
        hidden: int,
        tune_table: bool = False,
    ) -> None:
        """`examples` are all that will be seen. Without `hidden` units it is linear."""
        self._random = np.random.default_rng(0)
        self._linear = not hidden
        self._tune_table = tune_table
        width = hidden or classes
        joined = examples.slots.shape[1] * table.shape[1]
        self.table = table.copy() if tune_table else table
        self.from_slots = self._initial(joined, width)
        self.from_features = self._initial(examples.features.max(initial=0) + 2, width)
        self.hidden_bias = np.zeros((1, width), table.dtype)
        self.to_classes = self._initial(width, classes)
        if self._linear:
            self.to_classes = np.eye(classes, dtype=table.dtype)

    def fit(
        self, examples: Examples, labels: NDArray[Any], class_weights: Floats
    ) -> Iterator[None]:
        """AdaGrad with one accumulator a row. Yields after each step, so that a caller can stop."""
        steps = int(np.clip(_EPOCHS * len(labels) // _BATCH, *_STEP_RANGE))
        squares: dict[int, Floats] = {}
        for step, batch in enumerate(self._batches(len(labels), steps)):
            rate = _RATE * min(1, 2 * (1 - step / steps))
            shown = self._hide_features(examples.take(batch))
            gradients = self.gradients(shown, labels[batch], class_weights, _DROPOUT)
            for weights, rows, values in gradients:
                if id(weights) not in squares:
                    squares[id(weights)] = np.full(len(weights), 1e-8, np.float32)
                seen = squares[id(weights)]
                seen[rows] += np.einsum("ij,ij->i", values, values) / values.shape[1]
                weights[rows] -= values * (rate / np.sqrt(seen[rows]))[:, None]
            yield

    def predict(self, examples: Examples) -> Floats:
        starts = range(0, len(examples.slots), _PREDICTION_BATCH)
        batches = (examples.take(slice(start, start + _PREDICTION_BATCH)) for start in starts)
        return np.concatenate([self.probabilities(batch) for batch in batches])

    def probabilities(self, examples: Examples) -> Floats:
        return self._forward(examples, dropout=0)[-1]

    def gradients(
        self, examples: Examples, labels: NDArray[Any], class_weights: Floats, dropout: float = 0
    ) -> list[Gradient]:
        """Of the weighted cross-entropy, summed over the examples."""
        joined, gate, hidden, error = self._forward(examples, dropout)
        error[np.arange(len(labels)), labels] -= 1
        error *= class_weights[labels, None]
        hidden_error = error @ self.to_classes.T * gate
        everything = slice(None)
        found = [
            Gradient(self.from_slots, everything, joined.T @ hidden_error),
            Gradient(self.hidden_bias, everything, hidden_error.sum(axis=0, keepdims=True)),
            Gradient(self.from_features, *_sum_by_row(examples.features, hidden_error)),
        ]
        if not self._linear:
            found.append(Gradient(self.to_classes, everything, hidden.T @ error))
        if self._tune_table:
            slot_error = (hidden_error @ self.from_slots.T).reshape(examples.slots.size, -1)
            found.append(
                Gradient(self.table, *_sum_by_row(examples.slots.reshape(-1, 1), slot_error))
            )
        return found

    def _forward(self, examples: Examples, dropout: float) -> tuple[Floats, Any, Floats, Floats]:
        """The joined vectors, the hidden layer's slope and output, and the probabilities."""
        joined = self.table.take(examples.slots, axis=0).reshape(len(examples.slots), -1)
        hidden = joined @ self.from_slots + self.hidden_bias
        hidden += _indicators(examples.features, len(self.from_features)) @ self.from_features
        gate: Any = 1
        if not self._linear:
            kept = self._random.random(hidden.shape, np.float32) >= dropout
            gate = ((hidden > 0) & kept) * np.float32(1 / (1 - dropout))
            hidden *= gate
        scores = hidden @ self.to_classes
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return joined, gate, hidden, odds / odds.sum(axis=1, keepdims=True)

    def _hide_features(self, examples: Examples) -> Examples:
        """Swap some for a spare one. A word's identity would else explain every training label."""
        hidden = self._random.random(examples.features.shape, np.float32) < _FEATURE_DROPOUT
        spare = len(self.from_features) - 1
        return examples._replace(features=np.where(hidden, spare, examples.features))

    def _initial(self, inputs: int, outputs: int) -> Floats:
        weights = self._random.random((inputs, outputs), self.table.dtype)
        weights -= 0.5
        weights *= 2 * (6 / (inputs + outputs)) ** 0.5
        return weights

    def _batches(self, examples: int, steps: int) -> NDArray[np.intp]:
        size = min(_BATCH, examples)
        epochs = -(-steps * size // examples)
        order = np.concatenate([self._random.permutation(examples) for _ in range(epochs)])
        return order[: steps * size].reshape(steps, size)


def _indicators(ids: NDArray[Any], columns: int) -> Any:
    """A sparse matrix with a one at each of a row's `ids`."""
    starts = np.arange(len(ids) + 1) * ids.shape[1]
    return csr_array((np.ones(ids.size, np.float32), ids.ravel(), starts), (len(ids), columns))


def _sum_by_row(ids: NDArray[Any], values: Floats) -> tuple[NDArray[Any], Floats]:
    """The distinct `ids`, and for each the sum of the `values` of the examples that hold it."""
    rows, places = np.unique(ids, return_inverse=True)
    return rows, _indicators(places.reshape(ids.shape), len(rows)).T @ values
