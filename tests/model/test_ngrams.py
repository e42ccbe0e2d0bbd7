"""Hashed n-grams and Hangul letters."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample_models import full_model

from w2vcli.model.subwords import NgramScheme
from w2vcli.text.jamo import NO_FINAL, spell_out

BUCKETS = 2_000_003


def buckets_of(word, minn, maxn):
    """gensim's implementation of fastText's hash."""
    ft_ngram_hashes = pytest.importorskip("gensim.models.fasttext").ft_ngram_hashes

    return ft_ngram_hashes(word, minn, maxn, BUCKETS)


def hashed(kind, words, minn=1, maxn=4):
    offsets, buckets = NgramScheme(kind, minn, maxn, BUCKETS).hash_words(words)
    return [part.tolist() for part in np.split(buckets, offsets[1:-1])]


@given(
    st.lists(st.text("aé학교😀<>", min_size=1), min_size=1), st.integers(1, 3), st.integers(3, 6)
)
def test_char_ngrams_are_fasttexts(words, minn, maxn):
    assert hashed("char", words, minn, maxn) == [buckets_of(word, minn, maxn) for word in words]


def test_the_end_of_line_token_has_no_ngrams():
    assert hashed("char", ["</s>"]) == [[]]


def test_jamo_adds_ngrams_of_letters_to_those_of_syllables():
    letters = "ㅎㅏㄱㄱㅛ" + NO_FINAL
    assert hashed("jamo", ["학교"]) == [buckets_of("학교", 1, 4) + buckets_of(letters, 3, 5)]


def test_under_jamo_a_latin_word_has_each_ngram_of_three_to_five_letters_once():
    assert sorted(hashed("jamo", ["school"])[0]) == sorted(buckets_of("school", 3, 5))


def test_every_syllable_is_spelt_as_unicode_decomposes_it():
    def names(letters):
        return [unicodedata.name(letter).split()[-1] for letter in letters]

    for syllable in map(chr, range(ord("가"), ord("힣") + 1)):
        expected = names(unicodedata.normalize("NFD", syllable).ljust(3, NO_FINAL))
        assert names(spell_out(syllable)) == expected
    assert spell_out("ㅋa學") == "ㅋa學"


def test_a_word_is_the_mean_of_its_own_row_and_its_ngrams():
    model = full_model("jamo")
    table = model.weights.ngrams
    seen, unseen = (table.rows[table.scheme.hash_words([word])[1]] for word in ("학교", "핚교"))
    own = model.weights.input[:1]
    np.testing.assert_allclose(model["학교"], np.vstack([own, seen]).mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(model["핚교"], unseen.mean(axis=0), atol=1e-6)
