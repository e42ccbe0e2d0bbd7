"""Many threads that take short turns, as they would on a core each."""

import json
import threading
import time
from functools import cache

import numpy as np
import pytest

import w2vcli

TOPICS, WORDS_A_TOPIC = 8, 6
METHODS = [
    {},
    {"neg": 15},
    {"model": "cbow", "combine": "sum", "lr": 0.02},
    {"model": "cbow", "loss": "softmax"},
    {"loss": "hierarchical"},
    {"model": "positional"},
]


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    """Gives the held-out loss and the longest vector. Lines have a topic each, and some noise."""
    folder, rng, shape = tmp_path_factory.mktemp("many"), np.random.default_rng(0), (100_000, 20)
    topics = rng.integers(TOPICS, size=(shape[0], 1))
    ids = topics * WORDS_A_TOPIC + rng.integers(WORDS_A_TOPIC, size=shape)
    ids = np.where(rng.random(shape) < 0.3, rng.integers(TOPICS * WORDS_A_TOPIC, size=shape), ids)
    np.savetxt(folder / "corpus", ids[5000:], "%d")
    np.savetxt(folder / "held-out", ids[:5000], "%d")

    @cache
    def fit(threads, **method):
        options = {"dim": 16, "epochs": 2, "window": 5, "sample": 0, "lr": 0.05, "matrix": "input"}
        files = {"validate": folder / "held-out", "log": folder / "log"}
        threading.setprofile(give_way if threads > 1 else None)
        try:
            model = w2vcli.train(folder / "corpus", threads=threads, **files, **options | method)
        finally:
            threading.setprofile(None)
        last = json.loads(files["log"].read_text().splitlines()[-1])
        return last["validation_loss"], np.linalg.norm(model.vectors, axis=1).max()

    return fit


def give_way(frame, event, function):
    """A thread pops its copies from a list for each chunk. Pausing there keeps all sets in use."""
    if event == "c_return" and function.__name__ == "pop":
        time.sleep(0.005)


def assert_alike(many, one, tolerance=0.012):
    assert many[0] == pytest.approx(one[0], rel=tolerance)
    assert many[1] < 1.25 * one[1]


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_sixty_four_threads_learn_what_one_does(fit, method):
    assert_alike(fit(64, **method), fit(1, **method))


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_so_do_threads_that_copy_more_rows_than_so_short_a_run_would(fit, method, monkeypatch):
    monkeypatch.setattr("w2vcli.methods.prediction.rows_worth_copying", lambda *_: 15)
    assert_alike(fit(32, **method), fit(1, **method), tolerance=0.03)
