"""Going on from a trained model: its settings, its words and its rows."""

import logging
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from w2vcli import formats
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath
from w2vcli.model import Model, Weights
from w2vcli.options import flag
from w2vcli.settings import PREDICTION_METHODS, Settings, options_of, resolve
from w2vcli.vocab import Vocab

logger = logging.getLogger(__name__)

_SHAPE = ("model", "loss", "dim", "combine", "subwords", "minn", "maxn", "buckets", "lowercase")
"""What the trained rows depend on."""
_HABITS = ("preset", "window", "neg", "noise_power", "matrix")
"""Kept unless the user says otherwise."""
_LEAST_FULL_RATE_EPOCHS = 1.25
"""With less training than this comes to, new words do not find their places."""


def load_parent(path: StrPath) -> Model:
    model = formats.load(path)
    weights = model.weights
    if weights is None or len(weights.output) != len(model) or model.vocab.counts is None:
        raise W2VError(
            f"{path} holds only finished vectors; --init needs a full model, "
            "which `train -o model.w2v` writes"
        )
    if weights.objective.model not in PREDICTION_METHODS or model.plain_words < len(model):
        raise W2VError(f"{path}: --init takes skip-gram and CBOW models without --senses")
    return model


def inherit(parent: Model, given: dict[str, Any]) -> dict[str, Any]:
    """`given`, with what the model settles."""
    assert parent.weights
    stored = parent.settings | asdict(parent.weights.objective)
    stored["dim"] = parent.weights.input.shape[1]
    stored["lowercase"] = parent.pipeline.folds_case
    if ngrams := parent.weights.ngrams:
        scheme = asdict(ngrams.scheme)
        stored |= {"subwords": scheme.pop("kind"), **scheme}
    else:
        stored["subwords"] = "none"
    usable = {"lowercase", *options_of(stored)}
    inherited = {name: stored[name] for name in (*_SHAPE, *_HABITS) if name in usable & {*stored}}
    for name in _SHAPE:
        if name in given and given[name] != inherited.get(name, given[name]):
            raise UsageError(
                f"the --init model has {flag(name)} {inherited[name]}, not {given[name]}; "
                "leave the option out"
            )
    return inherited | given


def soften(parent: Model, settings: Settings, given: dict[str, Any], tokens: int) -> Settings:
    """`settings` with the default epochs and rate for adding `tokens` to what `parent` has read.

    At a new model's pace, a short text drags its words far from all those that it lacks.
    """
    assert parent.vocab.counts is not None
    total = tokens + int(parent.vocab.counts.sum())
    epochs = resolve({k: v for k, v in given.items() if k != "epochs"}, total).epochs
    share = max(tokens / total, _LEAST_FULL_RATE_EPOCHS / epochs)
    rate = settings.lr if "lr" in given else float(f"{settings.lr * share:.2g}")
    return replace(settings, epochs=settings.epochs if "epochs" in given else epochs, lr=rate)


def add_words(parent: Model, found: Vocab) -> Vocab:
    """The model's words in their rows, then the new ones. Counts are those from before."""
    assert parent.vocab.counts is not None
    new = [word for word in found.words if word not in parent.vocab.index]
    logger.info("%s new words join the model's %s", f"{len(new):,}", f"{len(parent):,}")
    return Vocab(parent.words + new, np.pad(parent.vocab.counts, (0, len(new))))


def copy_rows(parent: Model, weights: Weights) -> None:
    """The parent's words come first, as `add_words` leaves them."""
    assert parent.weights
    learnt = parent.weights.arrays()
    for name, array in weights.arrays().items():
        # Other counts make another Huffman tree, whose nodes are soon learnt from zero.
        if name != "output" or not weights.objective.has_tree:
            array[: len(learnt[name])] = learnt[name]
