"""The model's methods, beside gensim's, and the grammar of expressions."""

import unicodedata
from dataclasses import replace

import numpy as np
import pytest

from w2vcli import Model, UsageError, W2VError
from w2vcli.model import Objective, Weights, huffman
from w2vcli.model.search.expressions import parse_expression
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.query.predict import Predictor
from w2vcli.text.pipeline import Pipeline
from w2vcli.vocab import Vocab

WORDS = ["king", "man", "woman", "학교", "학생", *(f"w{n}" for n in range(200))]
COUNTS = 10_000 // np.arange(1, len(WORDS) + 1)


def normal(rows=None, seed=0):
    return np.random.default_rng(seed).standard_normal((rows or len(WORDS), 12), np.float32)


def full_model(ngrams=None, model="skipgram", noise=None, biases=None, **objective):
    parts = {"objective": Objective.of(model, **objective), "noise": noise, "biases": biases}
    weights = Weights(normal(seed=1) / 3, normal(seed=2), ngrams, **parts)
    return Model(Vocab(WORDS, COUNTS), normal(), weights, ngrams=ngrams)


@pytest.fixture
def model():
    return Model(Vocab(WORDS), normal())


@pytest.fixture
def peer():
    vectors = pytest.importorskip("gensim.models").KeyedVectors(12)
    vectors.add_vectors(WORDS, normal())
    return vectors


@pytest.fixture
def ngrams():
    return NgramTable(NgramScheme("jamo", 1, 4, 500), normal(500, seed=3))


def assert_same(found, expected):
    assert [word for word, _ in found] == [word for word, _ in expected]
    assert [score for _, score in found] == pytest.approx([s for _, s in expected], abs=1e-5)


@pytest.mark.filterwarnings("ignore:Call to deprecated")
def test_answers_equal_gensims(model, peer):
    analogy = ["king", "woman"], ["man"]
    assert_same(model.neighbours("king"), peer.most_similar("king"))
    assert_same(model.neighbours("king", limit=50), peer.most_similar("king", restrict_vocab=50))
    assert_same(model.neighbours("king - man + woman"), peer.most_similar(*analogy))
    assert_same(
        model.neighbours("king - man + woman", method="mul"), peer.most_similar_cosmul(*analogy)
    )
    assert_same(model.neighbours(model["man"]), peer.similar_by_vector(peer["man"]))
    assert model.similarity("king", "man") == pytest.approx(peer.similarity("king", "man"))
    assert model.odd_one_out(WORDS[:5]).word == peer.doesnt_match(WORDS[:5])


def test_the_dot_metric_keeps_lengths(model):
    scores = model.vectors @ (model["king"] - model["man"])
    rows = [row for row in np.argsort(-scores) if row > 1][:10]
    assert_same(model.neighbours("king - man", metric="dot"), [(WORDS[r], scores[r]) for r in rows])
    assert model.similarity("king - man", "woman", metric="dot") == pytest.approx(scores[2])


@pytest.mark.parametrize("method", ["add", "mul"])
def test_a_batch_equals_single_queries(model, method):
    queries = [*WORDS[:30], "king - man + woman", model["w7"]]
    for query, found in zip(queries, model.neighbours_batch(queries, method=method), strict=True):
        assert_same(found, model.neighbours(query, method=method))


def test_a_large_k_gives_every_other_word(model):
    assert {word for word, _ in model.neighbours("king", 10**12)} == set(WORDS[1:])


def test_vectors_are_copies(model):
    model["king"][:] = 0
    model[["king"]][:] = 0
    np.testing.assert_array_equal(model[iter(["man", "king"])], normal()[[1, 0]])
    assert model[[]].shape == (0, 12)


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_either_normal_form_is_found(stored, typed):
    model = Model(Vocab([unicodedata.normalize(stored, word) for word in WORDS]), normal())
    np.testing.assert_array_equal(model[unicodedata.normalize(typed, "학교")], normal()[3])


def test_case_is_folded_only_if_training_folded_it(model):
    assert "King" not in model
    assert "King" in replace(model, pipeline=Pipeline(lowercase=True))


@pytest.mark.parametrize(
    ("typed", "hint"),
    [("kign", "king"), ("King", "king"), ("학꾜", "학교"), ("king-man+woman", "put spaces")],
)
def test_an_unknown_word_is_a_key_error_with_a_hint(model, typed, hint):
    with pytest.raises(KeyError, match=f"is not in the vocabulary; .*{hint}"):
        model[["man", typed]]


def test_only_the_closest_spellings_are_offered():
    model = Model(Vocab(["함께", "학부", "학교"]), normal(3))
    assert str(model.unknown("학꾜")).endswith("spellings: 학교")


def test_subwords_give_unseen_words_vectors(ngrams):
    model = full_model(ngrams)
    np.testing.assert_array_equal(model[["학교를", "man"]][0], ngrams.compose(["학교를"])[0])
    assert_same(model.neighbours("학교를"), model.neighbours(model["학교를"]))


def test_senses_may_be_asked_for_but_are_no_answers():
    vectors = normal(len(WORDS) + 2)
    vectors[0] = 0.7 * vectors[-2] + 0.3 * vectors[-1]
    model = Model(Vocab([*WORDS, "king#1", "king#2"]), vectors)
    assert {word for word, _ in model.neighbours("king", 1000)} == set(WORDS[1:])
    assert model.neighbours("king#1")[0].word == "king"


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("king", {"k": 0}),
        ("king", {"limit": 0}),
        ("king", {"metric": "euclid"}),
        ("king", {"metric": "dot", "method": "mul"}),
        (np.ones(5), {}),
        (np.full(12, np.nan), {}),
        (["king", "man"], {}),
    ],
)
def test_misuse_is_refused(model, query, options):
    with pytest.raises(UsageError):
        model.neighbours(query, **options)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("a - b + c", "+a -b +c"),
        ("a -b +c", "+a -b +c"),
        ("a\u3000−\u3000b", "+a -b"),
        ("a b", "+a +b"),
        ("- a", "-a"),
        ("e-mail + c++", "+e-mail +c++"),
        ("-", "+-"),
        ("+", "++"),
        ("a + -", "+a +-"),
        ("- + +", "+- ++"),
        ("-ing", "+-ing"),
        ("new york - a", "+new york -a"),
    ],
)
def test_expressions(text, terms):
    is_word = {"a", "b", "c", "c++", "-", "+", "new york"}.__contains__
    parsed = parse_expression(text, is_word, is_word)
    assert " ".join(f"{'+' if sign > 0 else '-'}{word}" for word, sign in parsed) == terms


@pytest.mark.parametrize(("text", "cause"), [(" ", "empty"), ("king -", "ends with an operator")])
def test_broken_expressions(model, text, cause):
    with pytest.raises(W2VError, match=cause):
        model.neighbours(text)


def assert_predicts(model, words, odds):
    chances = odds / odds.sum()
    expected = [(WORDS[row], chances[row]) for row in np.argsort(-chances)[:5]]
    assert_same(Predictor(model).predict(words, 5), expected)


def test_prediction_under_each_flat_loss():
    weights = full_model().weights
    odds = np.exp(weights.output.astype(float) @ weights.input[0])
    assert_predicts(full_model(loss="softmax"), "king", odds)
    assert_predicts(full_model(noise=COUNTS**0.5), "king", odds * COUNTS**0.5)
    biases = normal(seed=4)[:, :2]
    glove = full_model(biases=biases, model="glove")
    assert_predicts(glove, "king", odds * np.exp(biases[:, 1]))


def test_prediction_walks_the_huffman_tree():
    model = full_model(loss="hierarchical")
    offsets, nodes, turns, _ = huffman.paths(COUNTS)
    ones = 1 / (1 + np.exp(-model.weights.output[nodes].astype(float) @ model.weights.input[0]))
    chances = np.multiply.reduceat(np.where(turns, ones, 1 - ones), offsets[:-1])
    assert chances.sum() == pytest.approx(1)
    assert_predicts(model, "king", chances)


@pytest.mark.parametrize("combine", ["mean", "sum"])
def test_prediction_from_a_bag_with_subwords(ngrams, combine):
    model = full_model(ngrams, loss="softmax", model="cbow", combine=combine)
    bag = [*ngrams.compose(["학교"], model.weights.input[[3]]), *ngrams.compose(["학교를"])]
    hidden = getattr(np, combine)(bag, axis=0, dtype=float)
    assert_predicts(model, ["학교", "학교를"], np.exp(model.weights.output @ hidden))


def test_prediction_needs_a_predictive_full_model(model):
    with pytest.raises(W2VError, match=r"-o model\.w2v"):
        Predictor(model)
    with pytest.raises(W2VError, match="SVD"):
        Predictor(full_model(model="svd"))
