"""Going on from a trained model: its settings, its words and its rows."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from w2vcli import formats
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath
from w2vcli.model import Model, Weights
from w2vcli.options import flag
from w2vcli.parallel import row_blocks
from w2vcli.settings import Settings, options_of, resolve
from w2vcli.vocab import Vocab

logger = logging.getLogger(__name__)

_SHAPE = ("model", "loss", "dim", "combine", "subwords", "minn", "maxn", "buckets", "lowercase")
"""What the trained rows depend on."""
_HABITS = ("window", "neg", "noise_power", "matrix")
"""Kept unless the user says otherwise."""
_LEAST_FULL_RATE_EPOCHS = 1.25
"""With less training than this comes to, new words do not find their places."""


def load_start(path: StrPath) -> Model:
    model = formats.load(path)
    weights = model.weights
    if weights is None or len(weights.output) != len(model) or model.vocab.counts is None:
        raise W2VError(
            f"{path} holds only finished vectors; --init needs a full model, "
            "which `train -o model.w2v` writes"
        )
    if (
        model.settings.get("model") not in ("skipgram", "cbow")
        or model.settings.get("senses", 1) > 1
    ):
        raise W2VError(f"{path}: --init takes skip-gram and CBOW models without --senses")
    return model


def inherit(start: Model, given: dict[str, Any]) -> dict[str, Any]:
    """`given`, with what the model settles."""
    stored = start.settings | {"dim": start.dim}
    usable = {"lowercase", *options_of(stored)}
    inherited = {name: stored[name] for name in (*_SHAPE, *_HABITS) if name in usable & {*stored}}
    for name in _SHAPE:
        if name in given and given[name] != inherited.get(name, given[name]):
            raise UsageError(
                f"the --init model has {flag(name)} {inherited[name]}, not {given[name]}; "
                "leave the option out"
            )
    return inherited | given


def pace(start: Model, settings: Settings, given: dict[str, Any], tokens: int) -> Settings:
    """`settings` with the default epochs and rate for adding `tokens` to what `start` has read.

    At a new model's pace, a short text drags its words far from all those that it lacks.
    """
    assert start.vocab.counts is not None
    total = tokens + int(start.vocab.counts.sum())
    epochs = resolve({k: v for k, v in given.items() if k != "epochs"}, total).epochs
    share = max(tokens / total, _LEAST_FULL_RATE_EPOCHS / epochs)
    rate = settings.lr if "lr" in given else float(f"{settings.lr * share:.2g}")
    return replace(settings, epochs=settings.epochs if "epochs" in given else epochs, lr=rate)


def add_words(start: Model, found: Vocab) -> Vocab:
    """The model's words in their rows, then the new ones. Counts are those from before."""
    assert start.vocab.counts is not None
    new = [word for word in found.words if word not in start.vocab.index]
    logger.info("%s new words join the model's %s", f"{len(new):,}", f"{len(start):,}")
    return Vocab(start.words + new, np.pad(start.vocab.counts, (0, len(new))))


def copy_rows(start: Model, vocab: Vocab, weights: Weights) -> None:
    """Give each word that `start` knows its trained rows."""
    assert start.weights
    old = np.array([start.vocab.index.get(word, -1) for word in vocab.words])
    (new,) = (old >= 0).nonzero()
    for block in row_blocks(len(new), start.dim):
        weights.input[new[block]] = start.weights.input[old[new[block]]]
        # Other counts make another Huffman tree, whose nodes are soon learnt from zero.
        if not weights.objective.has_tree:
            weights.output[new[block]] = start.weights.output[old[new[block]]]
    if weights.ngrams and start.weights.ngrams:
        weights.ngrams.rows[:] = start.weights.ngrams.rows
