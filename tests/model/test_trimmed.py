"""`--matrix trimmed`, on a model large enough to lose a direction."""

import numpy as np
import pytest

from w2vcli import formats
from w2vcli.model import Objective, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.selection import select_rows
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.vocab import Vocab


@pytest.fixture(scope="module")
def model():
    rng, size = np.random.default_rng(0), 20_000
    rows = rng.normal(1, 1, (500, 32)).astype(np.float32)
    rows[:, 5] *= 10
    vocab = Vocab([f"말{n}" for n in range(size)], np.ones(size, np.int64))
    own, output = np.zeros((2, size, 32), np.float32)
    ngrams = NgramTable(NgramScheme("char", 1, 3, 500), rows)
    weights = Weights(own + 0.01, output + 7, ngrams, objective=Objective.of("skipgram"))
    return finish(vocab, weights, "trimmed")


def test_the_mean_and_the_widest_direction_go(model):
    spread = model.vectors.std(axis=0)
    assert np.abs(model.vectors.mean(axis=0)).max() < 1e-3
    assert spread[5] < np.median(spread) / 2
    assert abs(model["새말"] @ np.linalg.svd(model.vectors, full_matrices=False).Vh[-1]) < 1e-4


@pytest.mark.parametrize("format", ["w2v", "fasttext"])
def test_files_keep_seen_and_unseen_vectors(model, tmp_path, format):
    formats.save(select_rows(model, slice(100)), tmp_path / "model", format)
    words = ["말7", "새말"]
    assert np.allclose(formats.load(tmp_path / "model")[words], model[words], atol=1e-4)
