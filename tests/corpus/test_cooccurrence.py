import numpy as np
import pytest
from counted_text import dense, encode, plain_counts, zipf_lines
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.corpus import cooccurrence
from w2vcli.corpus.contrast import contrast
from w2vcli.corpus.cooccurrence import count_cooccurrences, distance_weights
from w2vcli.corpus.encoded import EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import UsageError, W2VError
from w2vcli.vocab import Vocab


@pytest.fixture
def short_segments(monkeypatch):
    monkeypatch.setattr(cooccurrence, "_SEGMENT_TOKENS", (37, 1 << 30))


def count(corpus, weights, options=None, **choices):
    options = options or ReadOptions(threads=1)
    return list(count_cooccurrences(corpus, weights, options, lambda band: band, **choices))


def test_distance_weights():
    assert distance_weights(4, "flat").tolist() == [1, 1, 1, 1]
    assert distance_weights(4, "linear").tolist() == [1, 0.75, 0.5, 0.25]
    assert distance_weights(4, "harmonic").tolist() == [1, 1 / 2, 1 / 3, 1 / 4]


@given(
    lines=st.lists(st.lists(st.integers(0, 24), min_size=1, max_size=30), min_size=1, max_size=8),
    window=st.integers(1, 40),
    distance=st.sampled_from(["flat", "linear", "harmonic"]),
    triangle=st.booleans(),
)
def test_counts_equal_a_plain_count(lines, window, distance, triangle):
    weights = distance_weights(window, distance)
    expected = plain_counts(lines, 25, weights)
    found = dense(count(encode(lines, 25), weights, triangle=triangle), 25)
    np.testing.assert_allclose(found, np.tril(expected) if triangle else expected, rtol=1e-7)


@pytest.mark.parametrize("triangle", [False, True])
@pytest.mark.parametrize(
    ("lines", "window"),
    [(zipf_lines(60, 250), 5), ([list(range(60)) * 6], 50)],
    ids=["three levels of merging", "a line and a window longer than a segment"],
)
def test_spilling_and_threads_change_nothing(short_segments, tmp_path, lines, window, triangle):
    corpus, weights = encode(lines, 60), distance_weights(window, "harmonic")
    seen = []
    tight = ReadOptions(memory=0, threads=3, tmp_dir=tmp_path)
    spilled = count(corpus, weights, tight, triangle=triangle, progress=seen.append)

    expected = plain_counts(lines, 60, weights)
    expected = np.tril(expected) if triangle else expected
    np.testing.assert_allclose(dense(spilled, 60), expected, rtol=1e-7)
    np.testing.assert_equal(spilled, count(corpus, weights, triangle=triangle))
    assert seen[-1].done == seen[-1].total > len(spilled)
    assert not list(tmp_path.iterdir())


def test_an_unusable_folder_for_spills_is_named(short_segments, tmp_path):
    with pytest.raises(W2VError, match="missing"):
        tight = ReadOptions(memory=0, tmp_dir=tmp_path / "missing")
        count(encode(zipf_lines(9, 50), 9), np.ones(2), tight)


def test_large_counts_keep_their_small_parts():
    repeats = 9_000_001  # Twice this is beyond the integers that float32 holds.
    corpus = EncodedCorpus.from_ids(Vocab(["a"]), [np.zeros(repeats + 1, np.int32)])
    (band,) = count(corpus, np.array([1, 0.25]))
    assert band.counts.tolist() == [2 * repeats + (repeats - 1) / 2]


def test_chosen_rows_alone_are_counted():
    lines = zipf_lines(30, 100)
    expected = plain_counts(lines, 30, [1, 1])
    expected[np.setdiff1d(range(30), [7, 2])] = 0
    np.testing.assert_equal(dense(count(encode(lines, 30), np.ones(2), rows=[7, 2]), 30), expected)


ICE, STEAM, SOLID, GAS, WATER, FLUKE, LONER = range(7)
PHYSICS = encode(
    [[ICE, SOLID]] * 49
    + [[ICE, FLUKE]]
    + [[STEAM, GAS], [ICE, WATER], [WATER, STEAM]] * 50
    + [[LONER]],
    7,
)


def test_contrast_ranks_words_by_their_smoothed_ratio():
    found = contrast(PHYSICS, "w0", "w1", ReadOptions())
    assert [row.word for row in found] == [f"w{SOLID}", f"w{FLUKE}", f"w{GAS}"]
    assert found[0][1:] == pytest.approx((0.5, 0.01, 50))
    assert found[-1][1:] == pytest.approx((0.01, 0.51, 1 / 51))
    assert contrast(PHYSICS, "W0", "W1", ReadOptions(lowercase=True), k=1) == [found[0], found[-1]]


@pytest.mark.parametrize(
    ("second", "choices", "error", "message"),
    [
        ("w0", {}, UsageError, "two different words"),
        ("plasma", {}, W2VError, "'plasma' is not in the vocabulary"),
        (f"w{LONER}", {}, W2VError, "shares no line"),
        ("w1", {"window": 0}, UsageError, "--window"),
        ("w1", {"k": 0}, UsageError, "-k"),
    ],
)
def test_contrast_refuses(second, choices, error, message):
    with pytest.raises(error, match=message):
        contrast(PHYSICS, "w0", second, ReadOptions(), **choices)
