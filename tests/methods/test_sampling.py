import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from w2vcli.methods.examples import Sampler, keep_thresholds, mean_contexts, noise_distribution
from w2vcli.native.sampling import alias_table, draw_noise, draw_windows
from w2vcli.settings import resolve

COUNTS = 100_000 // np.arange(1, 201)
KEEP_ALL = np.full(10, 2**32 - 1, np.uint32)


@pytest.mark.parametrize("power", [0.75, 0, 1, -0.5])
def test_noise_follows_the_counts_to_a_power(power):
    drawn = draw_noise(alias_table(noise_distribution(COUNTS, power)), 400_000, 5)
    expected = COUNTS ** float(power) / (COUNTS ** float(power)).sum() * len(drawn)
    assert chisquare(np.bincount(drawn, minlength=len(COUNTS)), expected).pvalue > 1e-3


def test_words_that_the_text_lacks_are_never_noise():
    table = alias_table(noise_distribution(np.array([5_000_000_000, 0, 10**9, 0]), 0))
    assert set(draw_noise(table, 10_000, 1)) == {0, 2}


def test_subsampling_keeps_what_the_c_tool_keeps():
    ids = np.repeat(np.arange(len(COUNTS), dtype=np.int32), COUNTS)
    words, _, _ = draw_windows(ids, keep_thresholds(COUNTS, 1e-3), 5, True, False, 3)
    threshold = 1e-3 * COUNTS.sum()
    chance = np.minimum((np.sqrt(COUNTS / threshold) + 1) * threshold / COUNTS, 1)
    spread = np.sqrt(COUNTS * chance * (1 - chance))
    assert (abs(np.bincount(words) - COUNTS * chance) <= 4 * spread + 1e-6).all()


def test_sample_zero_keeps_every_token():
    assert (keep_thresholds(COUNTS, 0) == 2**32 - 1).all()


def test_window_widths_are_uniform():
    _, drawn, _ = draw_windows(np.zeros(50_000, np.int32), KEEP_ALL, 5, True, False, 1)
    widths = np.bincount(drawn[8:-8:8, 0])
    assert widths[0] == 0 and len(widths) == 6
    assert chisquare(widths[1:]).pvalue > 1e-3


@given(st.lists(st.integers(0, 12), max_size=10), st.integers(1, 40), st.integers(0, 2**64 - 1))
def test_windows_never_cross_a_line(lengths, window, seed):
    ids = [word for line, length in enumerate(lengths) for word in [line] * length + [-1]]
    words, widths, lines = draw_windows(
        np.array(ids, np.int32), KEEP_ALL, window, seed % 2, True, seed
    )
    assert lines == sum(length > 1 for length in lengths)
    assert len(words) == sum(length for length in lengths if length > 1)
    for at, (before, after) in enumerate(widths.tolist()):
        assert 0 < before + after <= 2 * window and before <= at < len(words) - after
        assert (words[at - before : at + after + 1] == words[at]).all()


def test_an_unordered_line_takes_every_order_equally_often():
    sampler = Sampler(np.ones(4, np.int64), resolve({"unordered": True, "sample": 0}))
    words = sampler.draw(np.tile(np.array([0, 1, 2, 3, -1], np.int32), 5000), 1, (0, 0)).words
    orders, counts = np.unique(words.reshape(-1, 4), axis=0, return_counts=True)
    assert len(orders) == 24 and chisquare(counts).pvalue > 1e-3


@given(st.integers(1, 31), st.integers(2, 60))
def test_the_mean_context_is_that_of_a_line(window, length):
    distances = abs(np.subtract.outer(range(length), range(length)))
    inside = (distances > 0) & (distances <= window)
    for model, weights in ("skipgram", 1 - (distances - 1) / window), ("positional", 0.75):
        found = mean_contexts(resolve({"model": model, "window": window}), length)
        assert found == pytest.approx((inside * weights).sum() / length)
