"""`--init`"""

import numpy as np
import pytest
from synthetic_korean import TOPICS, sentences

import w2vcli

LINES = sentences(3000)
QUICK = ["--dim", 16, "--epochs", 3, "--threads", 1]


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "c.txt").write_text("\n".join(LINES))
    return tmp_path / "c.txt"


@pytest.mark.parametrize("method", [{}, {"subwords": "jamo"}, {"loss": "hierarchical"}], ids=str)
def test_init_adds_new_words_and_keeps_what_was_learnt(corpus, tmp_path, method):
    old = w2vcli.train(corpus, dim=24, epochs=12, threads=1, **method)
    w2vcli.save(old, tmp_path / "old.w2v")
    more = [line.replace("병원", "의원").split() for line in LINES if "학교" not in line]
    new = w2vcli.train(more, init=tmp_path / "old.w2v", epochs=6, threads=1)
    assert new.words == [*old.words, "의원"] and new.dim == 24
    assert new.vocab.counts[0] > old.vocab.counts[0]
    assert all(word in " ".join(TOPICS[0]).split() for word, _ in new.neighbours("학교", 3))
    assert new.neighbours("의원", 1)[0].word in " ".join(TOPICS[1]).split()
    # Text too short for --min-count still trains the words that the model has.
    assert w2vcli.train([["학교", "학생"]], init=tmp_path / "old.w2v").words == old.words


def test_a_short_text_moves_a_model_gently_unless_told_otherwise(corpus, tmp_path):
    saved = tmp_path / "k.w2v"
    old = w2vcli.train(corpus, dim=24, threads=1, checkpoint=saved)
    more = [line.split() for line in LINES if "학교" in line][:60]
    gentle = w2vcli.train(more, init=saved, threads=1)
    rough = w2vcli.train(more, init=saved, threads=1, lr=old.settings["lr"])
    assert gentle.settings["matrix"] == old.settings["matrix"]
    moved = [np.linalg.norm(new.vectors - old.vectors) for new in (gentle, rough)]
    assert 0 < moved[0] < moved[1] / 3


def test_init_refuses_what_does_not_fit(w2v):
    w2v("train", "c.txt", *QUICK, "-o", "m.w2v", "-o", "m.bin")
    assert "--dim 16, not 9" in w2v("train", "c.txt", "--init", "m.w2v", "--dim", 9, status=2).err
    assert "full model" in w2v("train", "c.txt", "--init", "m.bin", status=1).err


@pytest.mark.parametrize(
    "method", [{}, {"subwords": "jamo", "buckets": 300, "whole_words": 0}], ids=str
)
def test_a_row_moves_by_the_new_texts_share_of_its_uses(corpus, tmp_path, method):
    old = w2vcli.train(corpus, dim=8, epochs=2, threads=1, **method)
    w2vcli.save(old, tmp_path / "old.w2v")
    options = {"init": tmp_path / "old.w2v", "epochs": 2, "threads": 1}
    resume = {"checkpoint": tmp_path / "k.w2v", "resume": True}
    free = w2vcli.train(corpus, **options, init_weight=0).weights.arrays()
    for _ in range(2):  # Resuming the finished run must not move it back again.
        for name, rows in w2vcli.train(corpus, **options, **resume).weights.arrays().items():
            np.testing.assert_allclose(
                rows, (2 * old.weights.arrays()[name] + free[name]) / 3, atol=1e-5
            )


def test_a_fasttext_model_brings_its_buckets(data):
    path = data / "vectors/gensim/lee_fasttext_new.bin"
    old = w2vcli.load(path)
    new = w2vcli.train([["the", "government", "unheard"]] * 9, init=path, threads=1)
    assert new.ngrams.scheme == old.ngrams.scheme and new.words == [*old.words, "unheard"]
