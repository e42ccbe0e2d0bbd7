import unicodedata

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.vocab import PackedWords, Vocab

WORDS = st.text("a가\0\udcff", max_size=3)


@given(st.lists(WORDS, max_size=40), WORDS)
def test_packed_words_behave_as_a_list(words, wanted):
    vocab = Vocab(PackedWords.join([PackedWords.of(words[:5]), PackedWords.of(words[5:])]))
    assert vocab.words == words == [vocab.word(row) for row in range(len(vocab))]
    assert vocab.row(wanted) == (words.index(wanted) if wanted in words else None)
    assert vocab.select(slice(2, 7)).words == words[2:7]
    firsts = vocab.first_rows()
    assert (vocab if firsts is None else vocab.select(firsts)).words == list(dict.fromkeys(words))


def test_a_word_is_found_in_either_normal_form_and_its_own_first():
    composed, decomposed = "학교", unicodedata.normalize("NFD", "학교")
    assert Vocab([composed]).find(decomposed) == Vocab([decomposed]).find(composed) == 0
    assert Vocab([composed, decomposed]).find(decomposed) == 1


def test_counts_follow_their_words():
    chosen = Vocab(["a", "b", "c"], np.array([3, 2, 1])).select(np.array([2, 0]))
    assert (chosen.words, chosen.counts.tolist()) == (["c", "a"], [1, 3])
