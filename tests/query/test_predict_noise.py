"""`--predict` undoes the noise that training drew, which the stored counts need not tell."""

import numpy as np
import pytest

import w2vcli
from w2vcli.query.predict import Predictor

CHANCES = {"a": 0.5, "b": 0.25, "c": 0.15, "d": 0.1}
OPTIONS = {"dim": 8, "sample": 0, "epochs": 3, "lr": 0.01, "threads": 1}


def text(chances):
    """Words are drawn independently, so each one's probability in any context is its own."""
    return np.random.default_rng(0).choice(list(CHANCES), (1500, 12), p=chances).tolist()


@pytest.mark.parametrize("counts_from", ["vocab", "init"])
def test_counts_from_elsewhere_do_not_skew_the_probabilities(tmp_path, counts_from):
    other = tmp_path / "other.w2v"
    if counts_from == "vocab":
        (other := tmp_path / "vocab.txt").write_text("d 9000\nc 500\nb 50\na 5\n")
    else:
        w2vcli.save(w2vcli.train(text([0.02, 0.03, 0.05, 0.9]), **OPTIONS), other)
    model = w2vcli.train(text(list(CHANCES.values())), **{counts_from: other}, **OPTIONS)
    w2vcli.save(model, tmp_path / "m.w2v")
    found = Predictor(w2vcli.load(tmp_path / "m.w2v")).predict("b")
    assert dict(found) == pytest.approx(CHANCES, abs=0.04)
