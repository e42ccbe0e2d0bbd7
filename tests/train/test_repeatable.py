"""`--repeatable`: replicas in one process."""

import random
import signal
import time

import numpy as np
import pytest
from synthetic_korean import TOPICS, sentences

import w2vcli
from w2vcli.methods.prediction import PredictionLearner

OPTIONS = {"dim": 16, "epochs": 3, "threads": 4, "repeatable": True}
METHODS = [
    {},
    {"model": "cbow"},
    {"loss": "hierarchical"},
    {"subwords": "jamo", "buckets": 500},
    {"model": "cbow", "combine": "sum"},
    {"model": "positional", "subwords": "char", "buckets": 500},
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("repeatable") / "c.txt"
    path.write_text("\n".join(sentences(6000)))
    return path


def saved_bytes(model, folder):
    w2vcli.save(model, folder / "m.w2v")
    return (folder / "m.w2v").read_bytes()


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_timing_changes_no_byte_and_it_learns_as_one_thread_does(
    corpus, tmp_path, monkeypatch, method
):
    options = OPTIONS | method | {"validate": corpus}
    model = w2vcli.train(corpus, **options)
    alone = w2vcli.train(corpus, **options | {"threads": 1})
    assert model.settings["threads"] == 4
    losses = [m.provenance.losses[-1]["validation_loss"] for m in (model, alone)]
    assert losses[0] == pytest.approx(losses[1], rel=0.05)
    assert model.neighbours("학교", 1)[0].word in " ".join(TOPICS[0]).split()

    def late_step(*args, step=PredictionLearner.step):
        time.sleep(random.random() / 1000)
        return step(*args)

    monkeypatch.setattr(PredictionLearner, "step", late_step)
    assert saved_bytes(w2vcli.train(corpus, **options), tmp_path) == saved_bytes(model, tmp_path)


@pytest.mark.parametrize(
    "method", [{"model": "glove"}, {"loss": "softmax"}, {"model": "svd"}, {"senses": 2}], ids=str
)
def test_the_other_methods_repeat_too(corpus, tmp_path, method):
    options = {"dim": 8, "threads": 4, "repeatable": True} | method
    options |= {} if method.get("model") == "svd" else {"epochs": 2}
    assert len({saved_bytes(w2vcli.train(corpus, **options), tmp_path) for _ in range(2)}) == 1


@pytest.mark.parametrize("method", [{}, METHODS[5]], ids=str)
def test_it_resumes_to_the_same_bytes_on_fewer_threads(corpus, tmp_path, monkeypatch, method):
    def stop_midway(self, task, draw=PredictionLearner.draw):
        if task.start <= 0.5 < task.stop:
            signal.raise_signal(signal.SIGINT)
        return draw(self, task)

    options = OPTIONS | method
    resume = {"checkpoint": tmp_path / "k.w2v", "resume": True}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PredictionLearner, "draw", stop_midway)
        w2vcli.train(corpus, **options, **resume)
    assert w2vcli.load(tmp_path / "k.w2v").checkpoint["position"]["chunks"] > 0
    with pytest.raises(w2vcli.W2VError, match="--repeatable True, not False"):
        w2vcli.train(corpus, **options | resume | {"repeatable": False})
    resumed = w2vcli.train(corpus, **options | resume | {"threads": 2})
    assert saved_bytes(resumed, tmp_path) == saved_bytes(w2vcli.train(corpus, **options), tmp_path)


def test_copies_that_would_not_fit_are_refused_with_the_estimate(corpus, monkeypatch):
    options = OPTIONS | {"subwords": "char", "buckets": 1_000_000, "epochs": 1, "memory": "64M"}
    monkeypatch.setattr("w2vcli.resources.usable_memory", lambda: 200 << 20)
    with pytest.raises(w2vcli.W2VError, match=r"each of 4 threads, needs about 3\d\d\.\d MiB"):
        w2vcli.train(corpus, **options)
    assert np.isfinite(w2vcli.train(corpus, **options | {"repeatable": False}).vectors).all()
