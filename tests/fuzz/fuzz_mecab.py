"""The search for MeCab's best path, with and without user words."""

from w2vcli.text.analysers import analyse_text
from w2vcli.text.mecab import MeCab
from w2vcli.text.words import split_visible

NATIVE = ["mecab_paths"]

_MECAB = MeCab(dict.fromkeys(["불닭", "불닭볶음면", "학교", "a", "a1"], "NNP"))


def seeds():
    yield "대학교에서 불닭볶음면을 a1 먹었다.\n\n캘리 ㅋㅋ 3.5% 漢字 😀".encode()
    yield "뷁".encode() * 30


def check(data):
    text = data.decode(errors="ignore").replace("\0", "").encode()
    morphemes = analyse_text(_MECAB, text, False)
    assert morphemes.replace(b" ", b"") == split_visible(text).replace(b" ", b"")
    tagged = analyse_text(_MECAB, text, True)
    assert [token.rpartition(b"/")[0] for token in tagged.split()] == morphemes.split()
