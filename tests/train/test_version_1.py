"""Checkpoints that w2v 0.1 wrote, each stopped partway through its second epoch."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import w2vcli

KINDS = {
    "skipgram": {},
    "subwords": {"subwords": "char", "buckets": 40, "lowercase": True},
    "tree": {"model": "cbow", "loss": "hierarchical"},
    "softmax": {"loss": "softmax"},
    "glove": {"model": "glove", "window": 3},
}
OPTIONS = {"dim": 4, "epochs": 3, "threads": 1, "resume": True}
TEXT = "".join(
    " ".join(f"{'ab'[line % 2]}{(line * place + place**2) % 11}" for place in range(8)) + "\n"
    for line in range(9000)
)


@pytest.mark.parametrize("kind", KINDS)
def test_it_opens_and_goes_on_where_it_stopped(tmp_path, kind):
    (tmp_path / "c.txt").write_text(TEXT)
    stored = Path(__file__).parents[1] / f"data/version-1-{kind}-checkpoint.w2v"
    saved, before = shutil.copy(stored, tmp_path / "k.w2v"), w2vcli.load(stored)
    position = before.checkpoint["position"]
    assert position["epoch"] == 1 and position["chunks"] > 0

    options = OPTIONS | KINDS[kind] | {"checkpoint": saved, "threads": 8}
    model = w2vcli.train(tmp_path / "c.txt", **options)
    # Other chunks than the run's 64 would skip or repeat some of the epoch's text.
    assert kind == "glove" or w2vcli.load(saved).checkpoint["chunk_size"] == 9000 * 9 // 64
    assert [record["epoch"] for record in model.provenance.losses] == [1, 2, 3]
    assert model.provenance.losses[0] == position["records"][0]
    assert before.settings.items() <= model.settings.items()
    assert not np.array_equal(model.weights.input, before.weights.input)
    np.testing.assert_array_equal(w2vcli.load(saved).vectors, model.vectors)
