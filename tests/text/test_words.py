"""The `words` tokenizer, and the cutting and joining of pieces around it."""

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.text.pieces import cut_pieces, join_pieces
from w2vcli.text.words import LONGEST_WORD, split_words

_CASED = r"[\p{Lu}\p{Ll}\p{Lt}\p{Nd}]"
_WORD = regex.compile(
    rf"(?:[\p{{L}}\p{{Nd}}_]\p{{M}}*"
    rf"(?:(?<={_CASED}\p{{M}}*)[-.'](?={_CASED})|(?<=\d\p{{M}}*),(?=\d))?)+"
)
texts = st.text("aZé1٣가漢_\u0301-.',! \n😀", max_size=60)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, world!", "Hello world"),
        ("don’t e-mail -- the U.S. 'quoted'", "don't e-mail the U.S quoted"),
        ("3.14, 1,000 and a,b", "3.14 1,000 and a b"),
        ("'학교'에 갔다.정말 좋다ㅋㅋㅠㅠ", "학교 에 갔다 정말 좋다ㅋㅋㅠㅠ"),
        ("大韓民國(대한민국)·서울", "大韓民國 대한민국 서울"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("co\xadop\u200e zero\u200bwidth 빈\u3164칸", "coop zero width 빈 칸"),
        ("❤\ufe0f 👨\u200d👩 \x1b[1m \x01", "1m"),
    ],
)
def test_words(text, tokens):
    assert split_words(text.encode()).decode() == tokens


@given(texts)
def test_agrees_with_a_regular_expression(text):
    lines = (" ".join(_WORD.findall(line)) for line in text.split("\n"))
    expected = "".join(line + "\n" for line in lines if line)
    assert b"".join(join_pieces([split_words(text.encode() + b"\n")])).decode() == expected


@given(st.lists(st.text("a가!\n", max_size=3), max_size=30), st.integers(10, 40))
def test_the_size_of_pieces_does_not_matter(words, size):
    text = (" ".join(words) + "\n").encode()
    pieces = list(cut_pieces([text], size))
    assert b"".join(join_pieces(map(split_words, pieces))) == b"".join(
        join_pieces([split_words(text)])
    )


@pytest.mark.parametrize("unit", ["a", "가", "a-", "e\u0301"])
def test_an_endless_word_is_broken_up(unit):
    tokens = split_words((unit * 30_000).encode()).split()
    assert max(map(len, tokens)) < LONGEST_WORD + 8
    assert b"".join(tokens).replace(b"-", b"") == (unit.strip("-") * 30_000).encode()
