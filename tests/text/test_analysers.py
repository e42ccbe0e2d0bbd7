"""MeCab and Kiwi: their morphemes, their limits, and the words that a user lists."""

import unicodedata
from functools import cache, partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.errors import UsageError, W2VError
from w2vcli.text.analysers import analyse_text
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.settings import TextSettings
from w2vcli.text.tokenizer import Tokenizer
from w2vcli.text.word_lists import read_drop_words, read_user_words
from w2vcli.text.words import split_visible

mecab_ko = pytest.importorskip("mecab_ko")

USER_WORDS = {"불닭볶음면": "NNP", "불닭": "NNG", "존맛탱": "NNG", "아이폰15": "NNP", "c++": "NNP"}
USER_WORDS |= {"학교": "NNP", "ab": "NNP", "킹받": "VA"}
nfc = partial(unicodedata.normalize, "NFC")
library_mecab = cache(lambda: mecab_ko.Tagger(r"-F '%m/%f[0]\t' -U '%m/%f[0]\t' -E ''"))


@cache
def tagging(name, with_user_words=True):
    pytest.importorskip({"mecab": "mecab_ko", "kiwi": "kiwipiepy"}[name])
    return Tokenizer(Pipeline(name, pos=True, user_words=USER_WORDS if with_user_words else {}))


def tokens(text, **steps):
    return " ".join(Tokenizer(Pipeline("mecab", **steps)).tokenize(text))


PARTS = "학교 에서 선생님 을 만났다 캘리 는 이 가 뷁 ㅋㅋ 漢字 tv 3.5 . ! 😀 먹었 다 고 수 있"


@given(st.lists(st.lists(st.sampled_from(PARTS.split()), min_size=1, max_size=5).map("".join)))
def test_the_search_finds_the_path_that_mecab_finds(words):
    text = " ".join(words)
    expected = library_mecab().parse(text).replace(" ", "").split()
    assert tagging("mecab", False).tokenize(text) == expected


@given(st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" ")))
def test_mecab_loses_no_character(text):
    forms = [token.rpartition("/")[0] for token in tagging("mecab").tokenize(text + "학교")]
    assert "".join(forms) == "".join(split_visible(nfc(text).encode()).decode().split()) + "학교"


def test_a_dictionary_entry_that_ends_with_a_space():
    assert "캘리/NNG" in tagging("mecab").tokenize("우리는 캘리 수업과 에듀 센터에 간다")


@pytest.mark.parametrize("name", ["mecab", "kiwi"])
@pytest.mark.parametrize(("run", "tag"), [("abcdefghijklm" * 2, "SL"), ("1234567890" * 30, "SN")])
def test_a_long_run_of_letters_or_digits_is_whole(name, run, tag):
    assert f"{run}/{tag}" in tagging(name).tokenize(f"값은 {run}이다")


def test_a_long_run_of_hangul_is_still_analysed():
    assert tokens("뷁영화가정말재미있었다" * 9).count(" 영화 ") >= 8


@pytest.mark.parametrize("name", ["mecab", "kiwi"])
def test_user_words_are_whole_and_tagged(name):
    found = tagging(name).tokenize("불닭볶음면을 먹고 아이폰15로 c++를 했는데 존맛탱이다. 킹받는다")
    for word in ("불닭볶음면", "아이폰15", "c++", "존맛탱", "킹받"):
        assert f" {word}/{USER_WORDS[word]}" in " ".join(["", *found])
    assert found[1] == "을/JKO"


@pytest.mark.parametrize("name", ["mecab", "kiwi"])
def test_a_user_word_breaks_no_longer_word(name):
    found = tagging(name).tokenize("대학교 about")
    assert [token.split("/")[0] for token in found] == ["대학교", "about"]


@pytest.mark.parametrize("name", ["mecab", "kiwi"])
def test_awkward_lines_keep_their_places(name):
    lines = ["", "학교\0에", " ", "\u200b", "😀" * 3000, "간다. " * 700]
    found = tagging(name).tokenize_lines("\n".join(lines).encode()).decode().split("\n")
    assert [bool(line) for line in found] == [False, True, False, False, True, True]
    assert (len(found[1].split()), found[4].count("😀"), found[5].count("./SF")) == (2, 3000, 700)


def test_tags_stay_in_capitals():
    text = unicodedata.normalize("NFD", "\ufeff학교에\u3000TV가\u200b 있다")
    assert tokens(text, lowercase=True, pos=True).startswith("학교/NNG 에/JKB tv/SL 가/JKS 있/")


def test_kiwi_gives_letters_that_can_be_typed_and_no_spaces():
    assert tagging("kiwi").tokenize("집에 간다.") == [
        "집/NNG",
        "에/JKB",
        "가/VV",
        "ㄴ다/EF",
        "./SF",
    ]
    assert all("/" in token for token in tagging("kiwi").tokenize("2020. 1. 2. 해리 포터"))


@pytest.mark.parametrize(
    ("listed", "kept"),
    [("nn, VV", "영화 친구 봤"), ("content", "영화 친구 정말 봤"), ("J", "를 와")],
)
def test_keep_pos(listed, kept):
    pipeline = TextSettings(tokenizer="mecab", keep_pos=listed).pipeline("none", False)
    assert Tokenizer(pipeline).tokenize("이 영화를 친구와 정말 봤다.") == kept.split()


@pytest.mark.parametrize("listed", ["Noun", "", "NN,W_URL"])
def test_a_tag_that_the_analyser_lacks_is_refused(listed):
    with pytest.raises(UsageError, match="no tag of mecab starts with"):
        TextSettings(tokenizer="mecab", keep_pos=listed).pipeline("none", False)


def test_a_drop_word_may_name_its_tag():
    assert tokens("이 사람이 왔다", drop_words=("이/JKS", "다")) == "이 사람 왔"
    assert tokens("이 사람이", drop_words=("이",), pos=True) == "사람/NNG"


@pytest.mark.parametrize("between", ["\t", " ", "/", ",", ", "])
def test_word_lists_as_people_save_them(tmp_path, between):
    text = f"\ufeff# 상표\r\n불닭볶음면\r\n\r\n 존맛탱{between}NNG \r\nTCP/IP"
    (path := tmp_path / "words").write_bytes(unicodedata.normalize("NFD", text).encode())
    assert read_user_words(path, True) == {"불닭볶음면": "NNP", "존맛탱": "NNG", "tcp/ip": "NNP"}
    assert read_drop_words(path, True, tags=True) == ("tcp/ip", "불닭볶음면", "존맛탱/NNG")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("학교\n불닭 볶음면".encode(), "line 2: write one word"),
        ("학교,,,,NNP,*,F,학교,*,*,*,*".encode(), "line 1: write one word"),
        ("학교\tJKS".encode(), "line 1: JKS is not one of the tags"),
        ("학교\n학교\tNNG".encode(), "line 2: .* already listed as NNP"),
        ("학교".encode("cp949"), "must be saved as UTF-8"),
        (b"\n", "the list is empty"),
    ],
)
def test_a_bad_list_of_user_words(tmp_path, data, cause):
    (tmp_path / "words").write_bytes(data)
    with pytest.raises(W2VError, match=cause):
        read_user_words(tmp_path / "words", False)


@pytest.mark.parametrize("unit", ["한 문장이다. ", "낱말 ", "ㅋ"])
def test_analysers_get_long_lines_in_passages(unit):
    seen = []

    class Echo:
        def analyse(self, lines, tagged):
            seen.extend(lines.decode().split("\n"))
            return lines

    result = analyse_text(Echo(), (unit * 5000).encode(), False).decode()
    assert result.replace(" ", "") == unit.replace(" ", "") * 5000
    assert all(len(passage) <= 2000 and passage.endswith(unit.strip()) for passage in seen)
