import json

import numpy as np
import pytest

from w2vcli import Model, native
from w2vcli.methods.examples import Chunk, Noise
from w2vcli.methods.network import new_network
from w2vcli.query.explain import explain
from w2vcli.settings import resolve
from w2vcli.vocab import Vocab


@pytest.fixture
def by_hand(w2v, tmp_path):
    def run(*args, teacher="0.5 0.3", status=0):
        (tmp_path / "v.txt").write_text(f"3 2\n학교 0.2 -0.1\n선생님 {teacher}\n자동차 0.4 -0.6\n")
        done = w2v(
            "explain", "v.txt", "학교", "--lr", 0.1, "--score", "linear", *args, status=status
        )
        rows = [line.split("\t") for line in done.out.splitlines()]
        return {(row[0], row[1]): " ".join(row[2:]) for row in rows if row[1:]}, done

    return run


def test_a_context_word_and_then_a_negative(by_hand):
    shown, _ = by_hand("--negative", "자동차", "--context", "선생님")
    assert shown["선생님", "score"] == "0.07"
    assert shown["선생님", "error"] == "0.93"
    assert shown["선생님", "centre_after"] == "0.2465 -0.0721"
    assert shown["선생님", "other_after"] == "0.5186 0.2907"
    assert shown["선생님", "score_centre_moved"] == "0.10162"
    assert shown["선생님", "score_both_moved"] == "0.10687543"
    assert shown["자동차", "score"] == "0.14186"
    assert shown["자동차", "centre_after"] == "0.2408256 -0.0635884"


def test_a_negative_alone(by_hand):
    shown, _ = by_hand("--negative", "자동차")
    assert shown["자동차", "centre_after"] == "0.1944 -0.0916"
    assert shown["자동차", "score_centre_moved"] == "0.13272"


def test_json_and_another_context_vector(by_hand):
    step = json.loads(by_hand("--context", "선생님", "--json", teacher="0.5 -0.4")[1].out)
    assert step["centre_after"] == pytest.approx([0.243, -0.1344])
    assert step["score_centre_moved"] == pytest.approx(0.17526)


def test_bad_words(by_hand):
    assert "--context" in by_hand(status=2)[1].err
    assert "선생님" in by_hand("--context", "선생님들", status=1)[1].err


@pytest.mark.parametrize("subwords", ["none", "char"])
def test_the_default_is_the_trainers_update(isa, subwords):
    vocab, settings = (
        Vocab(list("abcde"), np.arange(5, 0, -1)),
        resolve({"dim": 7, "neg": 1, "window": 1, "subwords": subwords}),
    )
    network, weights = new_network(vocab, settings)
    weights.input[:], weights.output[:] = np.random.default_rng(0).normal(size=(2, 5, 7))
    model = Model(vocab, weights.input, weights)
    steps = list(explain(model, "b", ["a", "c"], ["d", "e"], 0.1))

    widths = np.array([[0, 0], [1, 1], [0, 0]], np.uint16)
    noise = Noise(np.array([3, 4], np.int32), shared=2)
    chunk = Chunk(np.arange(3, dtype=np.int32), widths, (0.1, 0.1), noise)
    native.sgd.Worker(network, 2, {}).learn(chunk)
    error = 5e-3 if isa == "avx512bf16" else 1e-4

    after = list(explain(model, "b", ["a", "c"], ["d", "e"], 0.1))
    np.testing.assert_allclose(after[0].centre, steps[-1].centre_after, atol=error)
    for trained, step in zip(after, steps, strict=True):
        np.testing.assert_allclose(trained.other, step.other_after, atol=error)
