"""The one model type that every trainer returns and every reader yields."""

from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from w2vcli.text.subwords import NgramTable
from w2vcli.vocab import Vocab

Floats: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Weights:
    """What training learnt. Rows may be padded, so the matrices need not be contiguous."""

    input: Floats
    """Each word's own row. With subwords, its input vector is the mean of this and its n-grams."""
    output: Floats
    """Context rows; under hierarchical softmax, the tree's inner nodes and one unused row."""
    ngrams: NgramTable | None = None
    extra: dict[str, NDArray[Any]] = field(default_factory=dict)
    """Arrays of one method alone, such as GloVe's biases."""


@dataclass(frozen=True, eq=False)
class Model:
    vocab: Vocab
    vectors: Floats
    """One row a word: what queries search and word-level files hold. May be a read-only map."""
    weights: Weights | None = None
    """Present in full models only."""
    settings: dict[str, Any] = field(default_factory=dict)
    """How the model was trained, as JSON values under the option names: `model`, `lowercase`..."""
