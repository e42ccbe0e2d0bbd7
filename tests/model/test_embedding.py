"""`model.embed`: a row for each text, whatever else is in the batch."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_models import WORDS, full_model, plain_model

from w2vcli import Model, UsageError
from w2vcli.model import embedding
from w2vcli.model.matrices import unit
from w2vcli.text.pipeline import Pipeline
from w2vcli.vocab import Vocab

ENGLISH = ["the", "a", "man", "dog", "is", "dancing", "well", "fed", "new_york", "K-9"]
TOKENS = st.sampled_from([*WORDS, "학생", "The", "the,", "\n", "\r", "\0"]) | st.text(max_size=3)
TEXTS = st.lists(st.lists(TOKENS).map(" ".join), max_size=8)


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("dim", [1, 15, 16, 100])
def test_the_mean_is_that_of_the_known_words(isa, dim):
    model = plain_model(ENGLISH, dim)
    rows = model.embed(["the dog zzz the", "", "man", "zzz ?", None, np.nan], weighting="mean")
    assert rows.dtype == np.float32
    close(rows[0], model[["the", "dog", "the"]].mean(axis=0))
    close(rows[2], model["man"])
    assert rows.any(axis=1).tolist() == [True, False, True, False, False, False]


def test_sif_against_numpy(isa):
    words, dim = 3000, 20
    stretch = np.geomspace(1, 30, dim, dtype=np.float32)
    counts = 10**6 // np.arange(1, words + 1)
    model = plain_model(list(map(str, range(words))), dim)
    model = Model(Vocab(model.words, counts), model.vectors * stretch)
    frequency = counts / counts.sum()
    weight = 1e-3 / (1e-3 + frequency)
    moments = (model.vectors.T * frequency * weight) @ model.vectors
    moments += np.eye(dim) * moments.trace() / dim * (0.03 + 2 * dim / words)
    variances, directions = np.linalg.eigh(moments)
    rows = [0, 7, 7, 2999]
    total = weight[rows] @ model.vectors[rows] @ (directions / variances**0.5) @ directions.T
    close(model.embed("0 7 7 2999"), total / np.linalg.norm(total))


def test_without_counts_the_first_rows_are_taken_for_frequent_words():
    model = plain_model(list(map(str, range(5000))), 50)
    both, first, last = model.embed(["0 4999", "0", "4999"])
    assert both @ last > 0.99
    assert abs(both @ first) < 0.5


@pytest.mark.parametrize("weighting", ["sif", "mean"])
@settings(max_examples=20)
@given(texts=TEXTS)
def test_a_row_does_not_depend_on_its_batch(weighting, texts):
    model = full_model("jamo", "centered")
    model = replace(model, projection=model.projection.without(unit(model.vectors[:1])))
    rows = model.embed(texts, weighting=weighting)
    assert rows.shape == (len(texts), model.dim)
    for text, row in zip(texts, rows, strict=True):
        np.testing.assert_array_equal(replace(model).embed(text, weighting=weighting), row)


def test_many_batches_through_a_small_cache(monkeypatch):
    texts = [f"{ENGLISH[n % 7]} {ENGLISH[n % 10]} x{n % 50}" for n in range(500)]
    expected = plain_model(ENGLISH).embed(texts)
    monkeypatch.setattr(embedding, "_CACHE_FLOATS", 200)
    monkeypatch.setattr(embedding, "_BATCH_CHARACTERS", 100)
    np.testing.assert_array_equal(plain_model(ENGLISH).embed(iter(texts)), expected)


@pytest.mark.parametrize("weighting", ["sif", "mean"])
@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("The man is DANCING.", "the man is dancing"),
        ("a well-fed dog !", "a well fed dog"),
        ("the\r\ndog\u3000is", "the dog is"),
        ('the "Zzyzx",', "the zzyzx"),
    ],
)
def test_capitals_and_punctuation_hide_no_word(weighting, raw, clean):
    close(*plain_model(ENGLISH).embed([raw, clean], weighting=weighting))


def test_a_key_with_punctuation_is_itself():
    model = plain_model(ENGLISH)
    close(model.embed("K-9", weighting="mean"), model["K-9"])


def test_the_models_pipeline_reads_the_text():
    pipeline = Pipeline("words", lowercase=True, drop_words=("the",), phrases=("new york",))
    model = replace(plain_model(ENGLISH), pipeline=pipeline)
    close(model.embed("The (New York)!", weighting="mean"), model["new_york"])


def test_unseen_words_come_from_subwords():
    model = full_model("jamo")
    close(model.embed("학생 학교", weighting="mean"), model[["학생", "학교"]].mean(axis=0))


def test_a_shared_unknown_name_brings_texts_together_but_is_no_text_by_itself():
    model = plain_model(ENGLISH, 200)
    query, same, other, alone = model.embed(["dog Zzyzx", "man zzyzx", "man Qwfp", "Zzyzx"])
    assert query @ same > query @ other + 0.3
    assert not alone.any()


def test_whitening_spares_the_topics_of_a_tiny_model():
    noise = plain_model(ENGLISH, 16).vectors
    model = Model(Vocab(ENGLISH), 0.1 * noise + noise[[0] * 5 + [1] * 5])
    first, second, other = model.embed(["the a", "dog is", "well fed"])
    assert first @ second > 0.9 > 0.5 > first @ other


def test_the_last_words_of_a_long_text_count():
    model = plain_model(ENGLISH)
    close(model.embed("the " * 500_000 + "dog " * 500_000, weighting="mean") / 10,
          model[["the", "dog"]].mean(axis=0) / 10)  # fmt: skip


def test_wrong_arguments():
    with pytest.raises(UsageError, match="must be a str, not list"):
        plain_model().embed([["the", "dog"]])
    with pytest.raises(UsageError, match="sif or mean"):
        plain_model().embed(["the"], weighting="idf")


def test_spelling_is_mixed_into_words_of_an_alphabet_only():
    words = ["walked", "walking", "가나다라마바", "가나다라마사"]
    model = Model(Vocab(words), np.eye(4, 300, dtype=np.float32))
    walked, walking, first, second = model.embed(words)
    assert walked @ walking > 0.1
    assert abs(first @ second) < 1e-6


def test_spelling_columns_match_words_by_their_letters():
    model = plain_model(["walked", "walking", "banana"], 50)
    rows = model.embed(["walked", "Walking", "banana", "zzz"], spelling=300)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), [1, 1, 1, 0], atol=1e-6)
    close(unit(rows[:3, :50]), model.embed(["walked", "walking", "banana"]))
    walked, walking, banana = unit(rows[:3, 50:])
    assert walked @ walking > 0.35 > 0.2 > walked @ banana
