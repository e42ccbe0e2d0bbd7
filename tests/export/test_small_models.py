import logging
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

import w2vcli
from w2vcli.export import export, shrink
from w2vcli.export.quantizing import quantize
from w2vcli.formats import load, save
from w2vcli.model import Model, Objective, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.matrices import unit
from w2vcli.model.quantized import QuantizedMatrix
from w2vcli.model.search.ranking import rank
from w2vcli.model.senses import SenseTable
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.vocab import Vocab


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def cosines(first, second):
    return np.vecdot(unit(first), unit(second))


def decoded(codes, scales, levels, bits):
    """As the manual describes it."""
    planes = [codes >> shift & 2**bits - 1 for shift in range(0, 8, bits)]
    return scales[:, None] * (levels[0] + levels[1] * np.hstack(planes)[:, : levels.shape[1]])


@pytest.fixture(scope="module")
def model():
    words = [f"{number:x}말" for number in range(1000, 1600)]
    ngrams = NgramTable(NgramScheme("char", 2, 3, 2000), normal(2000, 32))
    own, output = normal(2, 600, 32, seed=1) / 10
    weights = Weights(own, output, ngrams, objective=Objective("skipgram", "negative"))
    return finish(Vocab(words, np.arange(600, 0, -1)), weights, "centered")


@pytest.mark.parametrize("bits", [8, 4, 2])
@pytest.mark.parametrize("dim", [1, 5, 33, 100])
def test_kernels_agree_with_numpy(isa, bits, dim):
    matrix = quantize(normal(300, dim), bits)
    expected = decoded(matrix.codes, matrix.scales, matrix.levels, bits)
    for index in (7, -1, [299, 0, 0], slice(5, 290), slice(0, 0), slice(None, None, -2), (3, 0)):
        np.testing.assert_allclose(matrix[index], expected[index], atol=1e-5)
    sums = matrix.sum_rows(np.int32([4, -1, 299, -1]), np.int64([0, 3, 3, 4]))
    np.testing.assert_allclose(sums, [expected[[4, 299]].sum(axis=0), *[[0] * dim] * 2], atol=1e-5)
    for cosine in (True, False):
        found, wanted = (
            rank(rows[3:], normal(2, dim), 5, cosine=cosine) for rows in (matrix, expected)
        )
        np.testing.assert_allclose(found.scores, wanted.scores, rtol=1e-4)
        assert dim == 1 or found.rows.tolist() == wanted.rows.tolist()


@pytest.mark.parametrize(("bits", "least"), [(8, 0.9999), (4, 0.993), (2, 0.93)])
def test_rows_keep_their_length_and_direction(bits, least):
    lengths = np.float32(np.geomspace(1e-25, 1e25, 500))[:, None]
    for rows in (normal(500, 64), normal(500, 64) + 3, np.eye(500, 64, dtype=np.float32) + 1e-3):
        rows[0] = 0
        found = np.asarray(quantize(rows * lengths, bits)) / lengths
        assert cosines(found[1:], rows[1:]).mean() > least
        np.testing.assert_allclose(*np.linalg.norm([found, rows], axis=2), rtol=1e-4)


def test_a_quantised_matrix_acts_as_a_read_only_array():
    matrix = quantize(normal(20, 6), 4)
    floats = np.array(matrix)
    np.testing.assert_array_equal(matrix @ floats[0], floats @ floats[0])
    np.testing.assert_array_equal(matrix.mean(axis=0), floats.mean(axis=0))
    np.testing.assert_array_equal(list(matrix), floats)
    with pytest.raises(ValueError, match="read-only"):
        matrix *= 2
    with pytest.raises(IndexError):
        matrix[[20]]


@settings(max_examples=15)
@given(size=st.integers(2500, 120_000))
def test_the_file_fits_and_wastes_little(model, tmp_path_factory, size):
    path = tmp_path_factory.getbasetemp() / "small.w2v"
    save(shrink(model, size), path)
    assert 0.55 * size < path.stat().st_size <= size
    small = load(path)
    assert small.words == model.words[: len(small)]
    assert cosines(small.vectors[:], model.vectors[: len(small)]).mean() > 0.99


def test_what_is_given_up_first(model):
    assert shrink(model, "1M") is model
    exact = shrink(model, "400K")
    assert exact.weights is None and exact.vectors is model.vectors
    np.testing.assert_allclose(exact["새말"], model["새말"], atol=1e-5)
    assert [shrink(model, size).vectors.bits for size in ("200K", "65K")] == [8, 4]
    with pytest.raises(w2vcli.W2VError, match=r"the least is [\d,]+ bytes"):
        shrink(model, 500)


def test_dropped_and_unseen_words_still_get_vectors(model, tmp_path, caplog):
    caplog.set_level(logging.INFO, "w2vcli")
    save(model, tmp_path / "in.w2v")
    export(tmp_path / "in.w2v", tmp_path / "small.w2v", max_size="20K")
    small = load(tmp_path / "small.w2v")
    assert f"kept {len(small)} of 600 words at 4 bits" in caplog.text
    assert len(small) < 400 and len(small.ngrams.rows) < 700
    dropped = model.words[len(small) :]
    assert cosines(small[dropped], model[dropped]).mean() > 0.85
    assert small.similarity("5a05말", model["5a05말"]) > 0.5
    tensors = load_file(tmp_path / "small.w2v")
    parts = (tensors[f"vectors.{part}"] for part in ("codes", "scales", "levels"))
    np.testing.assert_allclose(decoded(*parts, 4), small.vectors, atol=1e-5)

    export(tmp_path / "small.w2v", tmp_path / "smaller.w2v", max_size="15K")
    assert cosines(load(tmp_path / "smaller.w2v")[dropped], model[dropped]).mean() > 0.7
    export(tmp_path / "small.w2v", tmp_path / "narrow.w2v", dim=31)
    narrow = load(tmp_path / "narrow.w2v")
    assert narrow.similarity(*dropped[:2]) == pytest.approx(small.similarity(*dropped[:2]), abs=0.1)


def test_the_commonest_words_stay_with_their_senses():
    words = [f"w{row}" for row in range(400)] + ["w0#1", "w0#2", "w399#1", "w399#2"]
    senses = SenseTable(np.int64([0, 0, 399, 399]), np.float32([0.5] * 4))
    model = Model(Vocab(words, np.arange(404)), normal(404, 32), sense_table=senses)
    small = shrink(model, 6000)
    assert small.words[-3:] == ["w399", "w399#1", "w399#2"] and "w0" not in small
    assert len(small.senses_of(small.find("w399"))) == 2


def test_reading_a_small_model_makes_no_float_copy(tmp_path):
    rows, dim = 40_000, 128
    few = quantize(normal(1000, dim), 4)
    matrix = replace(few, codes=np.tile(few.codes, (40, 1)), scales=np.tile(few.scales, 40))
    save(Model(Vocab([f"w{row}" for row in range(rows)]), matrix), tmp_path / "small.w2v")
    tracemalloc.start()
    try:
        small = load(tmp_path / "small.w2v")
        assert small.neighbours("w5")[0].word == "w1005"
        assert len(small.neighbours_batch([f"w{row}" for row in range(50)], limit=39_000)) == 50
        assert small.trained().all() and small.embed(["w1 w2"]).any()
        export(tmp_path / "small.w2v", tmp_path / "floats.npy")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert isinstance(small.vectors, QuantizedMatrix)
    assert peak < rows * dim * 4
    np.testing.assert_array_equal(np.load(tmp_path / "floats.npy"), matrix)
