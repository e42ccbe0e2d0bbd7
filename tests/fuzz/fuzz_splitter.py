"""Splitting words, and pairing and joining tokens."""

from itertools import pairwise

import numpy as np

from w2vcli.native.word_splitter import join_pairs, pair_up, split_words
from w2vcli.text.words import character_kinds

NATIVE = ["word_splitter"]


def seeds():
    yield "Don’t e-mail 1,000\n\n'학교'에 co\xadop हिन्दी 😀 end-".encode()


def check(data):
    text, longest = np.frombuffer(data, np.uint8).copy(), len(data) % 9 + 1
    out = np.empty(len(data) + len(data) // longest, np.uint8)
    words = out[: split_words(text, character_kinds(), longest, out)].tobytes()
    if data.isascii():
        assert b"  " not in words and b" \n" not in words and b"\n\n" not in words

    spaces = data.count(b" ")
    packed, offsets = np.empty(2 * len(data) + 1, np.uint8), np.empty(spaces + 1, np.int64)
    pair_up(text, 1, packed, offsets)
    lines = [line.split(b" ") for line in data.split(b"\n")]
    pairs = [a + b"\1" + b + b" " for line in lines for a, b in pairwise(line)]
    assert packed[: offsets[-1]].tobytes() == b"".join(pairs)
    join_pairs(text, np.zeros(spaces, np.int32), False)
    assert text.tobytes().replace(b"_", b" ") == data.replace(b"_", b" ")
