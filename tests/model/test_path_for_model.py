"""A path where Python wants a model."""

import pytest
from sample_models import plain_model

import w2vcli
from w2vcli.evaluate.scoring import evaluate, evaluate_next
from w2vcli.export import reduce_dim, shrink
from w2vcli.query.directions import Splitter
from w2vcli.query.predict import Predictor
from w2vcli.query.senses import SenseChooser
from w2vcli.query.suggestions import Suggester


def test_the_error_says_to_load_it(tmp_path):
    model, path = plain_model(["a", "b"]), tmp_path / "model.w2v"
    calls = [
        (w2vcli.compare, model, path),
        (w2vcli.embed, path, path, path),
        (w2vcli.save, path, model),
        (w2vcli.Documents, model, path),
        (w2vcli.Documents.of, path, ["a"]),
        (evaluate, path, path),
        (evaluate_next, path, path),
        (shrink, path, "1M"),
        (reduce_dim, path, 1),
        *[(kind, str(path)) for kind in (Predictor, Suggester, Splitter, SenseChooser)],
    ]
    for call, *arguments in calls:
        with pytest.raises(w2vcli.UsageError, match=r"takes a Model.*w2vcli\.load"):
            call(*arguments)
