"""Small seeded models, made without training."""

import numpy as np

from w2vcli.model import Model, Objective, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.provenance import Provenance
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.model.weights import noise_by_count
from w2vcli.text.pipeline import Pipeline
from w2vcli.vocab import Vocab

WORDS = ["학교", "학교가", "선생님", "the", "naïve", "이/JKS", "ㅋㅋ", "</s>", "😀"]


def plain_model(words=WORDS, dim=5):
    vectors = np.random.default_rng(0).standard_normal((len(words), dim), np.float32)
    return Model(Vocab(list(words)), vectors)


def full_model(subwords="none", matrix="input", words=WORDS, dim=5, **settings):
    """Its rows are padded, as the trainer's are."""
    random, buckets = np.random.default_rng(1), 101

    def rows(count):
        return random.standard_normal((count, dim + 11), np.float32)[:, :dim]

    vocab = Vocab(words, np.arange(len(words), 0, -1) * 10)
    scheme = NgramScheme(subwords, 1, 4, buckets)
    ngrams = None if subwords == "none" else NgramTable(scheme, rows(buckets))
    usual = {"model": "skipgram", "loss": "negative", "window": 5, "neg": 5, "epochs": 5}
    settings = usual | {"subwords": subwords, "matrix": matrix} | settings
    objective = Objective.of(settings["model"], settings["loss"])
    noise = noise_by_count(vocab.counts, 0.75) if objective.loss == "negative" else None
    weights = Weights(rows(len(vocab)), rows(len(vocab)), ngrams, objective=objective, noise=noise)
    pipeline = Pipeline(lowercase=settings.get("lowercase", False))
    return finish(vocab, weights, matrix, pipeline=pipeline, provenance=Provenance(settings))


def assert_same_vectors(found, expected):
    assert found.words == expected.words
    np.testing.assert_array_equal(found.vectors.view(np.uint32), expected.vectors.view(np.uint32))
