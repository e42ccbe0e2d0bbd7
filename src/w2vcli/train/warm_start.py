"""Going on from a trained model: its settings, its words and its rows."""

import logging
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from w2vcli import formats
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import StrPath
from w2vcli.methods.network import row_uses
from w2vcli.model import Floats, Model, Weights
from w2vcli.options import Given, flag
from w2vcli.parallel import row_blocks
from w2vcli.settings import PREDICTION_METHODS, options_of, resolve
from w2vcli.vocab import Vocab

_log = logging.getLogger(__name__)

_FIXED: tuple[str, ...] = ("model", "loss", "dim", "combine", "lowercase")
_FIXED += ("subwords", "minn", "maxn", "buckets", "whole_words")
"""What the trained rows depend on."""
_KEPT_BY_DEFAULT = ("preset", "window", "neg", "noise_power", "matrix", "unordered")
"""Kept unless the user says otherwise."""
_USUAL_WEIGHT = 2.0
"""At 1, an update as long as the first corpus changes more neighbours than a new seed does."""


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


def inherit(parent: Model, given: Given) -> Given:
    """`given`, with what the model settles."""
    assert parent.weights
    stored = parent.settings | asdict(parent.weights.objective)
    stored["dim"] = parent.weights.input.shape[1]
    stored["lowercase"] = parent.pipeline.folds_case
    if ngrams := parent.weights.ngrams:
        scheme = asdict(ngrams.scheme)
        stored |= {"subwords": scheme.pop("kind"), **scheme}
        stored["whole_words"] = parent.weights.whole_words
    else:
        stored["subwords"] = "none"
    usable = {"lowercase", *options_of(stored)}
    inherited = {
        name: stored[name] for name in (*_FIXED, *_KEPT_BY_DEFAULT) if name in usable & {*stored}
    }
    for name in (*_FIXED, "window") if stored["model"] == "positional" else _FIXED:
        if name in given and given[name] != inherited.get(name, given[name]):
            raise UsageError(
                f"the --init model has {flag(name)} {inherited[name]}, not {given[name]}; "
                "leave the option out"
            )
    return {"init_weight": 0.0 if "lr" in given else _USUAL_WEIGHT} | inherited | given


def usual_epochs(parent: Model, given: Given, tokens: int) -> int:
    """Those for both texts together. A short text alone would get many, and be learnt by heart."""
    assert parent.vocab.counts is not None
    return resolve(given, tokens + int(parent.vocab.counts.sum())).epochs


def add_words(parent: Model, found: Vocab) -> Vocab:
    """The model's words in their rows, then the new ones. Counts are those from before."""
    assert parent.vocab.counts is not None
    new = [word for word in found.words if parent.vocab.row(word) is None]
    _log.info("%s new words join the model's %s", f"{len(new):,}", f"{len(parent):,}")
    return Vocab(parent.words + new, np.pad(parent.vocab.counts, (0, len(new))))


def copy_rows(parent: Model, weights: Weights) -> None:
    for _, old, new in _shared_rows(parent, weights):
        new[...] = old


def blend(parent: Model, weights: Weights, counts: NDArray[np.int64], weight: float) -> None:
    """Make each row the mean of its old and new values, weighted by its uses in the two texts.

    A low rate would not do: it still reorders the frequent words, and leaves new words unlearnt.
    """
    assert parent.weights and parent.vocab.counts is not None
    trained = parent.weights.input.any(axis=1)
    by_word = np.stack([weight * parent.vocab.counts * trained, counts[: len(parent)]])
    uses = {"input": by_word, "output": by_word}
    if ngrams := weights.ngrams:
        offsets, buckets = ngrams.scheme.hash_words(parent.words)
        uses["ngrams"] = np.stack(
            [row_uses(offsets, buckets, n, len(ngrams.rows)) for n in by_word]
        )
    for name, old, new in _shared_rows(parent, weights):
        in_all = np.broadcast_to(by_word.sum(axis=1, keepdims=True), (2, len(old)))
        before, now = uses.get(name, in_all)
        kept = (before / np.where(before, before + now, 1)).astype(np.float32)
        for block in row_blocks(*old.shape):
            new[block] += kept[block, None] * (old[block] - new[block])


def _shared_rows(parent: Model, weights: Weights) -> Iterator[tuple[str, Floats, Floats]]:
    """Each array of the parent, and the rows that go on from it. `add_words` puts them first."""
    assert parent.weights
    learnt = parent.weights.arrays()
    for name, array in weights.arrays().items():
        # Other counts make another Huffman tree, whose nodes are soon learnt from zero.
        if name != "output" or not weights.objective.has_tree:
            yield name, learnt[name], array[: len(learnt[name])]
