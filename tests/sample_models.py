"""Small seeded models, made without training."""

import numpy as np

from w2vcli.model import Model, Weights
from w2vcli.model.projection import choose_matrix
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.vocab import Vocab

WORDS = ["학교", "학교가", "선생님", "the", "naïve", "이/JKS", "ㅋㅋ", "</s>", "😀"]


def plain_model(words=WORDS, dim=5):
    vectors = np.random.default_rng(0).standard_normal((len(words), dim), np.float32)
    return Model(Vocab(list(words)), vectors)


def full_model(subwords="none", matrix="input", **settings):
    """Its rows are padded, as the trainer's are."""
    random, dim, buckets = np.random.default_rng(1), 5, 101

    def rows(count):
        return random.standard_normal((count, 16), np.float32)[:, :dim]

    vocab = Vocab(WORDS, np.arange(len(WORDS), 0, -1) * 10)
    scheme = NgramScheme(subwords, 1, 4, buckets)
    ngrams = None if subwords == "none" else NgramTable(scheme, rows(buckets))
    weights = Weights(rows(len(vocab)), rows(len(vocab)), ngrams)
    usual = {"model": "skipgram", "loss": "negative", "window": 5, "neg": 5, "epochs": 5}
    settings = usual | {"subwords": subwords, "matrix": matrix} | settings
    return Model(vocab, choose_matrix(vocab, weights, settings, matrix), weights, settings)


def assert_same_vectors(found, expected):
    assert found.words == expected.words
    np.testing.assert_array_equal(found.vectors.view(np.uint32), expected.vectors.view(np.uint32))
