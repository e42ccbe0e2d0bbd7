"""Files that w2v 0.1 wrote, and the answers that it gave. Never write them anew."""

import json
from pathlib import Path

import numpy as np
import pytest

from w2vcli.errors import W2VError
from w2vcli.formats import load, save
from w2vcli.query.predict import Predictor

RELEASED = Path(__file__).parents[1] / "data" / "released"
ANSWERS = json.loads((RELEASED / "answers.json").read_text())


@pytest.mark.parametrize("kind", ANSWERS)
def test_a_version_1_model_answers_as_it_did_and_so_does_its_version_2(kind, tmp_path):
    old = load(RELEASED / f"{kind}.w2v")
    save(old, tmp_path / "new.w2v")
    for model in (old, load(tmp_path / "new.w2v")):
        shares = [sense.share for sense in model.senses_of(model.find("bank"))]
        found = {"bank": model["bank"], "senses": shares}
        if model.has_subwords:
            found["moneys"] = model["moneys"]
        if "predict" in ANSWERS[kind]:
            found["predict"] = [chance for _, chance in Predictor(model).predict("강1", 2)]
        assert found.keys() == ANSWERS[kind].keys()
        for name, expected in ANSWERS[kind].items():
            np.testing.assert_allclose(found[name], expected, atol=2e-5)
        assert ("BANK" in model) == (kind == "skipgram")  # It alone had --lowercase.
        assert model.settings == old.settings


def test_the_adjusted_rows_of_its_fasttext_files_are_not_taken_for_trained_ones():
    model = load(RELEASED / "adjusted.bin")
    assert model["moneys"].any()
    with pytest.raises(W2VError, match="full model"):
        Predictor(model)
