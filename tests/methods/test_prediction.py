"""What the choices of skip-gram, CBOW and positional CBOW do to the vectors."""

import sys

import numpy as np
import pytest
from synthetic_korean import sentences

import w2vcli
from w2vcli.methods.examples import Sampler
from w2vcli.methods.merge_rule import MergeRule
from w2vcli.methods.network import new_network
from w2vcli.model.finishing import with_matrix
from w2vcli.model.search.ranking import unit
from w2vcli.model.selection import select_rows
from w2vcli.query.predict import Predictor
from w2vcli.settings import resolve
from w2vcli.vocab import Vocab

KOREAN = [line.split() for line in sentences(2000)]
QUICK = {"dim": 16, "threads": 1, "min_count": 1}


@pytest.mark.parametrize(("pace", "least"), [({}, 0.85), ({"preset": "classic"}, 0.98)])
def test_words_of_one_topic_end_alike_whatever_their_start_and_repeats(pace, least):
    rng = np.random.default_rng(0)
    lines = (5 * rng.integers(2, size=(200, 1)) + rng.integers(5, size=(200, 8))).tolist()
    options = {"model": "cbow", "loss": "hierarchical", "sample": 0} | pace
    vectors = unit(w2vcli.train(lines, **options, **QUICK)[list(map(str, range(10)))])
    cosines = vectors @ vectors.T
    within = np.concatenate([cosines[:5, :5], cosines[5:, 5:]])
    assert within.mean() > least and within.min() > cosines[:5, 5:].max() + 0.4


def test_only_the_positional_model_tells_before_from_after():
    rng = np.random.default_rng(0)
    words = [f"{side}{number}" for side in "ab" for number in range(4)]
    lines = [[word, "x"] if word[0] == "a" else ["x", word] for word in rng.choice(words, 8000)]
    gaps = {}
    for model in ("positional", "cbow"):
        trained = w2vcli.train(lines, model=model, sample=0, matrix="output", **QUICK)
        gaps[model] = trained.similarity("a0", "a1") - trained.similarity("a0", "b1")
    assert gaps["positional"] > 0.2 > abs(gaps["cbow"])


def test_a_positional_model_predicts_and_goes_on_from_its_weights(tmp_path):
    options = {"model": "positional", "subwords": "char", "window": 3}
    w2vcli.save(first := w2vcli.train(KOREAN, **options, **QUICK), path := tmp_path / "m.w2v")
    assert Predictor(w2vcli.load(path)).predict("학교", 3) == Predictor(first).predict("학교", 3)
    second = w2vcli.train(KOREAN[:50], init=path, threads=1)
    np.testing.assert_allclose(second.weights.positions, first.weights.positions, atol=0.02)
    assert abs(first.weights.positions - 1).max() > 0.1
    with pytest.raises(w2vcli.UsageError, match="--window 3, not 4"):
        w2vcli.train(KOREAN, init=path, window=4)
    with pytest.raises(w2vcli.UsageError, match="up to 31"):
        w2vcli.train(KOREAN, model="positional", window=32)


@pytest.mark.parametrize("matrix", ["blended", "demeaned", "trimmed", "centered"])
def test_an_unseen_word_lands_where_a_word_with_its_ngrams_would(matrix, monkeypatch):
    """That is, one whose own row is the mean of its n-grams, and whose output row is typical."""
    monkeypatch.setattr("w2vcli.model.finishing._WORDS_A_DIRECTION", 10)
    model = w2vcli.train(KOREAN, model="positional", subwords="char", **QUICK | {"dim": 32})
    weights, word = model.weights, model.words[-1]
    weights.input[-1] = weights.ngrams.compose([word])[0]
    weights.output[-1] = weights.output[:-1].mean(axis=0)
    model = with_matrix(model, matrix)
    np.testing.assert_allclose(model.compose([word])[0], model[word], atol=1e-4)


def test_whole_words_keep_their_vectors_through_files_and_selection(tmp_path):
    model = w2vcli.train(KOREAN, subwords="char", whole_words=10, matrix="input", **QUICK)
    np.testing.assert_array_equal(model.vectors[:10], model.weights.input[:10])
    assert (model.vectors[10:] != model.weights.input[10:]).any(axis=1).all()
    w2vcli.save(model, tmp_path / "m.w2v")
    w2vcli.save(model, tmp_path / "m.bin", "fasttext")
    rows = np.array([30, 2, 9, 10])
    for other in [
        *(w2vcli.load(tmp_path / name) for name in ("m.w2v", "m.bin")),
        *(select_rows(model, part) for part in (rows, slice(5))),
    ]:
        again = with_matrix(other, "input")
        np.testing.assert_allclose(again.vectors, model[again.words], atol=1e-5)


def test_whole_words_lend_their_meaning_to_their_ngrams_and_move_no_vector(monkeypatch):
    options = {"subwords": "jamo", "whole_words": 40, "matrix": "input"} | QUICK
    taught = w2vcli.train(KOREAN, **options)
    monkeypatch.setattr(sys.modules["w2vcli.train.fitting"], "teach_ngrams", lambda *_: None)
    plain = w2vcli.train(KOREAN, **options)
    np.testing.assert_allclose(taught.vectors, plain.vectors, atol=1e-5)

    def likeness(model):
        spelt = unit(model.compose(model.words[:40]))
        return (spelt * unit(model.vectors[:40])).sum(axis=1).mean()

    assert likeness(taught) > 0.9 > 0.6 > likeness(plain)


def test_unordered_baskets_do_not_teach_the_order_of_their_ids():
    rng = np.random.default_rng(0)
    baskets = [np.sort(40 * (n % 5) + rng.choice(40, 25, replace=False)) for n in range(1000)]

    def lead_of_near_ids(**options):
        model = w2vcli.train([basket.tolist() for basket in baskets], sample=0, **options, **QUICK)
        near, far = ([model.similarity(n, n + step) for n in range(10)] for step in (1, 30))
        return np.mean(near) - np.mean(far)

    assert lead_of_near_ids() > 0.3 > 0.03 > abs(lead_of_near_ids(unordered=True))


@pytest.mark.parametrize(
    ("given", "tokens", "script", "model", "subwords"),
    [
        ({}, 10**8, "letters", "positional", "char"),
        ({}, 10**8, "syllables", "cbow", "char"),
        ({}, 10**5, "letters", "skipgram", "char"),
        ({"unordered": True}, 10**8, "letters", "skipgram", "none"),
        ({}, 10**8, "ids", "skipgram", "none"),
        ({"senses": 2}, 10**8, "letters", "positional", "none"),
        ({"model": "skipgram"}, 10**8, "letters", "skipgram", "char"),
    ],
)
def test_best_suits_the_corpus_and_yields_to_options(given, tokens, script, model, subwords):
    settings = resolve({"preset": "best"} | given, tokens, 10**5, script=script)
    assert (settings.model, settings.subwords) == (model, subwords)


def test_items_get_vectors_that_count_co_occurrence():
    lines = np.random.default_rng(0).integers(20, size=(50, 9)).tolist()
    items = w2vcli.train([[f"sku{item}" for item in line] for line in lines], **QUICK)
    words = w2vcli.train([[chr(97 + item) for item in line] for line in lines], **QUICK)
    assert (items.settings["matrix"], words.settings["matrix"]) == ("centered", "demeaned")


def test_the_curvature_of_a_sum_grows_with_its_window():
    """A sum of n equal words is n times one: n times as stiff for them, n squared for outputs."""
    counts, curvatures = np.arange(20, 0, -1), {}
    sample = np.zeros((2, 512, 16), np.float32)
    sample[:, :, :10] = np.random.default_rng(0).normal(size=(2, 1, 10))
    for combine in ("mean", "sum"):
        settings = resolve({"model": "cbow", "combine": combine, "dim": 10, "window": 7})
        network, _ = new_network(Vocab(list(map(str, counts)), counts), settings)
        rule = MergeRule(network, settings, Sampler(counts, settings))
        curvatures[combine] = rule.curvatures(sample, 0.05)
    for name, ratio in ("input", 8), ("output", 64):
        stiffest = [curvatures[combine][name].along[0] for combine in ("sum", "mean")]
        assert stiffest[0] / stiffest[1] == pytest.approx(ratio)
