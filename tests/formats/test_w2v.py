"""The `.w2v` file."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from sample_models import WORDS, assert_same_vectors, full_model

from w2vcli.errors import W2VError
from w2vcli.formats import load, save

VERSION_1 = Path(__file__).parents[1] / "data" / "version-1.w2v"


@pytest.mark.parametrize("name", ["m.w2v", "m.w2v.zst"])
@pytest.mark.parametrize("subwords", ["none", "char", "jamo"])
@pytest.mark.parametrize("matrix", ["input", "centered"])
def test_all_of_a_model_comes_back(tmp_path, name, subwords, matrix):
    model = full_model(subwords, matrix, lowercase=True, lr=0.05)
    model.vocab.counts[0] = 5_000_000_000
    biases = np.arange(4 * len(model), dtype=np.float32).reshape(-1, 4)[:, :2]
    model = replace(model, weights=replace(model.weights, biases=biases))
    save(model, tmp_path / name)
    loaded = load(tmp_path / name)
    assert_same_vectors(loaded, model)
    assert loaded.settings == model.settings
    np.testing.assert_array_equal(loaded.vocab.counts, model.vocab.counts)
    np.testing.assert_array_equal(loaded.weights.input, model.weights.input)
    np.testing.assert_array_equal(loaded.weights.output, model.weights.output)
    np.testing.assert_equal(loaded.weights.arrays(), model.weights.arrays())
    np.testing.assert_array_equal(loaded.compose(["학교를"]), model.compose(["학교를"]))


def test_the_safetensors_library_reads_it(tmp_path):
    model, path = full_model("char"), tmp_path / "m.w2v"
    save(model, path)
    tensors = load_file(path)
    assert {*tensors} >= {"words", "word_offsets", "counts", "vectors", "input", "output", "ngrams"}
    np.testing.assert_array_equal(tensors["vectors"], model.vectors)
    np.testing.assert_array_equal(tensors["ngrams"], model.weights.ngrams.rows)
    words = np.split(tensors["words"], tensors["word_offsets"][1:-1])
    assert [word.tobytes().decode() for word in words] == WORDS
    metadata = safe_open(path, "numpy").metadata()
    assert (metadata["format"], metadata["version"]) == ("w2v", "2")
    assert json.loads(metadata["settings"]) == model.settings


def test_input_rows_that_are_the_vectors_are_stored_once(tmp_path):
    save(full_model(), tmp_path / "m.w2v")
    assert "input" not in load_file(tmp_path / "m.w2v")


def test_a_version_1_file_keeps_its_meaning():
    """Never write this file anew: it stands for the models that users have saved."""
    model = load(VERSION_1)
    assert model.words == WORDS
    assert model.vocab.counts.tolist() == [90, 80, 70, 60, 50, 40, 30, 20, 10]
    assert (model.settings["subwords"], model.settings["matrix"]) == ("jamo", "centered")
    expected = {
        "학교": [0.2695, 0.1584, 0.4846, -0.4376, -1.2446],
        "학교를": [-0.1016, 0.097, -0.3162, -0.2108, 0.1868],
        "schools": [-0.2913, -0.2357, 0.3283, -0.102, -0.4244],
    }
    for word, vector in expected.items():
        np.testing.assert_allclose(model[word], vector, atol=1e-4)


def test_a_limit_keeps_the_first_rows_and_the_subwords():
    whole, first = load(VERSION_1), load(VERSION_1, limit=2)
    assert first.words == WORDS[:2]
    np.testing.assert_array_equal(first.weights.output, whole.weights.output[:2])
    np.testing.assert_array_equal(first["학교를"], whole["학교를"])


def test_a_file_cut_anywhere_is_refused(tmp_path):
    content = VERSION_1.read_bytes()
    for size in range(10, len(content), 37):
        (tmp_path / "cut.w2v").write_bytes(content[:size])
        with pytest.raises(W2VError, match=rf"cut.w2v: expected .* bytes, found {size:,}"):
            load(tmp_path / "cut.w2v")


@pytest.mark.parametrize(
    ("tensors", "metadata", "message"),
    [
        ({}, {"version": "3"}, "version 3.*upgrade"),
        ({}, {"format": "pt"}, "not a w2v model"),
        ({}, {"settings": "[1]"}, "bad or missing entry"),
        ({}, {"ngrams": '{"kind":"bpe","minn":1,"maxn":4,"buckets":101}'}, "ngrams.kind"),
        ({"word_offsets": np.arange(10)[::-1].copy()}, {}, "out of order"),
        ({"word_offsets": np.arange(10) * 1000}, {}, "expected words"),
        ({"ngrams": np.zeros((100, 5), np.float32)}, {}, "expected ngrams"),
        ({"vectors": np.zeros((9, 5))}, {}, "expected vectors as float32"),
        ({"extra.center": np.zeros(4, np.float32)}, {}, "expected projection.offset"),
    ],
)
def test_parts_that_do_not_fit_are_refused(tmp_path, tensors, metadata, message):
    metadata = safe_open(VERSION_1, "numpy").metadata() | metadata
    save_file(load_file(VERSION_1) | tensors, tmp_path / "m.w2v", metadata)
    with pytest.raises(W2VError, match=message):
        load(tmp_path / "m.w2v")
