"""`--predict` on models that were really trained, which holds it to the trainers' conventions."""

import numpy as np
import pytest

import w2vcli
from w2vcli.query.predict import Predictor

CONTEXTS = {"학교": {"선생님": 0.6, "학생": 0.3, "칠판": 0.1}, "바다": {"파도": 0.8, "소금": 0.2}}


@pytest.fixture
def corpus(tmp_path):
    random = np.random.default_rng(0)
    lines = [
        f"{word} {context}\n"
        for word, chances in CONTEXTS.items()
        for context in random.choice(list(chances), 5000, p=list(chances.values()))
    ]
    path = tmp_path / "corpus.txt"
    path.write_text("".join(random.permutation(lines)), encoding="utf-8")
    return path


@pytest.mark.parametrize("subwords", ["none", "jamo"])
@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_probabilities_are_the_corpus_frequencies(corpus, model, loss, subwords):
    options = {"model": model, "loss": loss, "subwords": subwords}
    trained = w2vcli.train(corpus, dim=10, sample=0, epochs=10, threads=1, **options)
    for word, chances in CONTEXTS.items():
        found = Predictor(trained).predict(word, len(chances))
        assert dict(found) == pytest.approx(chances, abs=0.07)


def test_the_command_predicts_for_an_unseen_word(w2v, corpus):
    w2v("train", corpus, "-o", "m.w2v", "-o", "v.bin", "--subwords", "jamo", "--sample", 0)
    done = w2v("query", "m.w2v", "--predict", "학교가", "바다", "-k", 1)
    rows = [line.split("\t")[:2] for line in done.out.splitlines()]
    assert rows == [["학교가", "선생님"], ["바다", "파도"]]
    assert "made from subwords: 학교가" in done.err
    assert "full model" in w2v("query", "v.bin", "--predict", "바다", status=1).err
