"""Whole numbers as words, and words that training never reached."""

import numpy as np
import pytest
from sample_models import plain_model

import w2vcli
from w2vcli import UsageError, W2VError
from w2vcli.query.predict import Predictor


@pytest.mark.parametrize("number", [int, np.int64, np.uint16])
def test_an_int_is_the_word_of_its_digits_and_never_a_row(number):
    model = plain_model(["123", "7", "0", "x", "45"])
    assert number(123) in model
    assert number(1) not in model
    np.testing.assert_array_equal(model[number(0)], model.vectors[2])
    np.testing.assert_array_equal(model[np.array([7, 123], number)], model[["7", "123"]])
    assert model.neighbours(number(7)) == model.neighbours("7")
    assert model.neighbours_batch(np.array([7, 1], number)) == [model.neighbours("7"), []]
    assert model.similarity(number(7), 123) == model.similarity("7", "123")
    assert model.odd_one_out([number(7), 0, 45]) == model.odd_one_out(["7", "0", "45"])
    for use in (model.__getitem__, model.neighbours):
        with pytest.raises(KeyError, match="'1' is not in the vocabulary"):
            use(number(1))


@pytest.mark.parametrize("word", [7.0, True, None, b"7"])
def test_other_types_are_no_words(word):
    model = plain_model(["7", "1", "True", "None"])
    assert word not in model
    for use in (model.__getitem__, model.neighbours):
        with pytest.raises(UsageError):
            use(word)


@pytest.mark.parametrize("method", ["add", "mul"])
def test_an_untrained_word_neither_has_neighbours_nor_is_one(method):
    model = plain_model(list("abcdefgh"))
    model.vectors[[2, 5]] = 0
    assert {word for word, _ in model.neighbours("a", 5, method=method)} == set("bdegh")
    for query in ("c", "a - b + c"):
        with pytest.raises(W2VError, match="'c' was never trained"):
            model.neighbours(query, method=method)


def test_an_untrained_word_neither_predicts_nor_is_predicted():
    lines = [list("abcd"), list("dbca"), ["alone"]] * 50
    predictor = Predictor(w2vcli.train(lines, dim=4, epochs=2, threads=1))
    assert dict(predictor.predict("a")).get("alone", 0) == 0
    with pytest.raises(W2VError, match="'alone' was never trained"):
        predictor.predict("alone")
