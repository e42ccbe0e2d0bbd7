"""Splitting words, and selecting, pairing and joining tokens."""

from itertools import pairwise

import numpy as np

from w2vcli.native.word_splitter import join_pairs, pair_up, select_tokens, split_words
from w2vcli.text.words import character_kinds

NATIVE = ["word_splitter"]


def seeds():
    yield "Don’t e-mail 1,000\n\n'학교'에 co\xadop हिन्दी 😀 end-".encode()


def check(data):
    text, longest = np.frombuffer(data, np.uint8).copy(), len(data) % 9 + 1
    out = np.empty(len(data) + len(data) // longest, np.uint8)
    words = out[: split_words(text, character_kinds(), longest, out)].tobytes()
    if data.isascii():
        assert b"  " not in words and b" \n" not in words

    kept = np.empty(len(data), np.uint8)
    for tagged in (True, False):
        size = select_tokens(text, b"a", np.array([0, 1]), b"N ", tagged, False, kept)
        assert kept[:size].tobytes().count(b"\n") == data.count(b"\n")

    spaces = data.count(b" ")
    packed, offsets = np.empty(3 * len(data) + 1, np.uint8), np.empty(spaces + 1, np.int64)
    pair_up(text, b"\1\2", packed, offsets)
    lines = [line.split(b" ") for line in data.split(b"\n")]
    pairs = [a + b"\1\2" + b + b" " for line in lines for a, b in pairwise(line)]
    assert packed[: offsets[-1]].tobytes() == b"".join(pairs)
    join_pairs(text, np.zeros(spaces, np.int32), False)
    assert text.tobytes().replace(b"_", b" ") == data.replace(b"_", b" ")
