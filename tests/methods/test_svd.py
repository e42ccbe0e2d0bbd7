import unicodedata

import numpy as np
import pytest
from counted_text import (
    dense,
    encode,
    plain_counts,
    share_of_neighbours_in_topic,
    topic_text,
    zipf_lines,
)

import w2vcli
from w2vcli.corpus.cooccurrence import distance_weights
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.stop_words import read_stop_words
from w2vcli.errors import W2VError
from w2vcli.methods.registry import Problem
from w2vcli.methods.svd import factor
from w2vcli.methods.weighting import weighted_bands
from w2vcli.settings import resolve
from w2vcli.vocab import Vocab

SIZE = 80
LINES = zipf_lines(SIZE, 1500)
CORPUS = encode(LINES, SIZE)


def svd(**options):
    return resolve({"model": "svd"} | options)


def matrix_by_numpy(settings, stop_rows=()):
    counts = plain_counts(LINES, SIZE, distance_weights(settings.window, settings.distance))
    counts[:, list(stop_rows)] = 0
    counts = np.minimum(counts, settings.cap or np.inf)
    if settings.weighting != "ppmi":
        return np.log1p(counts) if settings.weighting == "log" else counts
    contexts = np.where(counts.any(axis=0), counts.sum(axis=0) ** settings.smoothing, 0)
    chance = np.outer(counts.sum(axis=1), contexts / contexts.sum()) * settings.shift
    return np.log(np.maximum(counts / np.where(chance, chance, 1), 1))


@pytest.mark.parametrize("stop_rows", [(), (0, 3)])
@pytest.mark.parametrize(
    "options",
    [
        {"weighting": "raw"},
        {"weighting": "raw", "cap": 7, "distance": "linear"},
        {"weighting": "log", "distance": "harmonic", "window": 9},
        {},
        {"smoothing": 1, "cap": 20},
        {"smoothing": 0, "shift": 2},
    ],
    ids=str,
)
def test_weightings_equal_numpy(tmp_path, options, stop_rows):
    (tmp_path / "stop").write_text("w0\nw3\n")
    settings = svd(**options, stop_words=str(tmp_path / "stop") if stop_rows else None)
    bands = [stored() for stored in weighted_bands(CORPUS, settings, ReadOptions(memory=9000))]
    expected = matrix_by_numpy(settings, stop_rows)
    np.testing.assert_allclose(dense(bands, SIZE), expected, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("dim", [1, 10, SIZE - 1])
@pytest.mark.parametrize(("weighting", "power"), [("raw", 1), ("log", 0.5), ("ppmi", 0.5)])
def test_factors_equal_a_dense_svd(weighting, power, dim):
    settings = svd(weighting=weighting, dim=dim, singular_power=power)
    weights = factor(Problem(CORPUS, settings, ReadOptions(threads=3)))
    left, singular, right = np.linalg.svd(matrix_by_numpy(settings))
    scales = singular[:dim] ** power
    clear = singular[:dim] > 1e-2 * singular[0] if weighting != "raw" else slice(None)
    for found, basis in ((weights.input, left), (weights.output, right.T)):
        along = np.einsum("ij,ij->j", found, basis[:, :dim])
        np.testing.assert_allclose(abs(along[clear]), scales[clear], rtol=5e-3)


def test_dimensions_past_the_rank_are_zero_and_repeatable():
    star = encode([[0, spoke] for spoke in range(1, 50)], 50)
    settings = svd(weighting="log", dim=10, singular_power=0)
    first, again = (factor(Problem(star, settings, ReadOptions(threads=1))).input for _ in range(2))
    np.testing.assert_allclose(np.linalg.norm(first, axis=0), [1, 1] + [0] * 8, atol=1e-5)
    assert first.tobytes() == again.tobytes()


def test_one_thread_and_seed_give_the_same_bytes_in_any_memory():
    roomy, tight = (ReadOptions(threads=1, memory=memory) for memory in (None, 0))
    vectors = (factor(Problem(CORPUS, svd(dim=8), options)).input for options in (roomy, tight))
    assert len({matrix.tobytes() for matrix in vectors}) == 1


def test_the_command_finds_topics(w2v, tmp_path):
    w2v("train", "-", "--model", "svd", "--dim", 10, "-o", "v.w2v", stdin=topic_text())
    assert share_of_neighbours_in_topic(w2vcli.load(tmp_path / "v.w2v")) > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": SIZE}, "has 80 words for --dim 80; lower --dim"),
        ({"dim": 5, "shift": 1e6}, "lower --shift"),
        ({"dim": 5, "stop_words": "absent.txt"}, "absent.txt"),
        ({"dim": 5, "stop_words": "all.txt"}, "all.txt: without these words"),
    ],
)
def test_refusals(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "all.txt").write_text("\n".join(CORPUS.vocab.words))
    with pytest.raises(W2VError, match=message):
        factor(Problem(CORPUS, svd(**options), ReadOptions()))


def test_words_that_a_shift_empties_are_reported(caplog):
    weights = factor(Problem(CORPUS, svd(dim=5, shift=2.5), ReadOptions()))
    assert f"{np.sum(~weights.input.any(axis=1))} of 80 words get zero vectors" in caplog.text


VOCAB = Vocab(["the", "of", "그리고", "'s", ",", "#", "common", "words", "s"])


@pytest.mark.parametrize(
    "text",
    [
        "the\nof\n그리고\nunheard\n",
        "\ufeffthe\r\n\r\n of \r그리고",
        "the of\u3000그리고",
        "the, of,그리고;",
        '"the"\n"of"\n"그리고"\n',
        "['the', 'of', '그리고']",
        "the 900\nof\t800\n그리고 7\n",
        "# common words\n#common\nthe  | common words\nof # words\n그리고\n",
        unicodedata.normalize("NFD", "the\nof\n그리고\n"),
    ],
)
def test_stop_lists_as_people_write_them(tmp_path, text):
    (tmp_path / "stop").write_bytes(text.encode())
    assert read_stop_words(tmp_path / "stop", VOCAB, ReadOptions()) == [0, 1, 2]


def test_stop_lists_may_hold_punctuation(tmp_path):
    (tmp_path / "stop").write_text("'s\n,\n#\n")
    assert read_stop_words(tmp_path / "stop", VOCAB, ReadOptions()) == [3, 4, 5]


def test_stop_lists_are_read_like_the_corpus(tmp_path):
    path = tmp_path / "stop"
    path.write_bytes("The\n그리고\n".encode("cp949"))
    assert read_stop_words(path, VOCAB, ReadOptions(encoding="cp949", lowercase=True)) == [0, 2]
    with pytest.raises(W2VError, match=r"stop, line 2: not valid utf-8.*--encoding"):
        read_stop_words(path, VOCAB, ReadOptions())
    path.write_text("unheard\n")
    with pytest.raises(W2VError, match="lists no word of the vocabulary"):
        read_stop_words(path, VOCAB, ReadOptions())
