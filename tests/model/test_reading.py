"""A model takes words as people type them, and says how."""

import json
import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest

import w2vcli
from w2vcli.model import Model
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.query.explain import explain
from w2vcli.query.notes import notes_on
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.tokenizer import shared_tokenizer
from w2vcli.vocab import Vocab

pytest.importorskip("mecab_ko")

KOREAN = "먹 었 다 선생 님 학교 병원 영화 정말 재밌 연기 최고 - 강추 서울 시청 서울_시청 에서 불닭"
KOREAN += " 컴 퓨 타"


def make(words, pipeline=None, subwords=False):
    words, rng = words.split(), np.random.default_rng(0)
    ngrams = NgramTable(NgramScheme("jamo", 1, 4, 64), rng.normal(size=(64, 8)).astype("f"))
    vectors = rng.normal(size=(len(words), 8)).astype("f")
    ngrams = ngrams if subwords else None
    return Model(Vocab(words), vectors, ngrams=ngrams, pipeline=pipeline or Pipeline())


@pytest.fixture(scope="module")
def korean():
    return make(KOREAN, Pipeline("mecab", phrases=("서울 시청", "정말 최고")), subwords=True)


@pytest.mark.parametrize(
    ("typed", "how", "tokens"),
    [
        ("님", "row", "님"),
        ("먹었다", "analysis", "먹"),
        ("선생님이", "analysis", "선생"),
        ("학교병원!", "analysis", "학교 병원"),
        ("었다", "analysis", "었 다"),
        ("서울 시청에서", "phrase", "서울_시청"),
        ("정말 최고다", "analysis", "정말 최고"),  # The phrase has no row.
        ("영화 정말 재밌 다", "words", "영화 정말 재밌 다"),
        ("학꾜", "subwords", "학꾜"),
        ("컴퓨타", "subwords", "컴퓨타"),
        ("도서관에서", "subwords", "도서관"),
    ],
)
def test_a_row_then_analysis_or_phrase_then_subwords(korean, typed, how, tokens):
    assert korean.read(typed)[:2] == (how, tuple(tokens.split()))
    np.testing.assert_allclose(korean[typed], korean[tokens.split()].mean(axis=0), atol=1e-6)


def test_an_analysed_word_finds_what_its_stem_finds(korean):
    assert korean.neighbours("먹었다") == korean.neighbours("먹")
    assert korean.neighbours("선생님 - 학교 + 병원") == korean.neighbours("선생 - 학교 + 병원")
    (typed,), (stem,) = (explain(korean, word, ["학교"], [], 0.1) for word in ("먹었다", "먹"))
    assert typed.dot == stem.dot


def test_part_of_a_word_is_no_answer():
    model = make(KOREAN, Pipeline("mecab"))
    for typed, named in [("불닭볶음면", "불닭볶음면"), ("정말 도서관에서 먹었다", "도서관에서")]:
        with pytest.raises(KeyError) as caught:
            model[typed]
        assert caught.value.word == named


def test_tags_need_not_be_typed():
    model = make("학교/NNP 먹/VV 학교/NNB tv/SL", Pipeline("mecab", lowercase=True, pos=True))
    assert [model.read(word).row for word in ("학교", "먹었다", "학교/NNB", "TV를")] == [0, 1, 2, 3]
    assert replace(model, pipeline=Pipeline()).with_tokenizer("mecab").read("먹었다").row == 1


def test_phrases_and_dropped_words_in_english():
    pipeline = Pipeline("words", lowercase=True, drop_words=("the",), phrases=("new york",))
    model = make("new york new_york pizza paris", pipeline)
    assert model.read("New York").tokens == ("new_york",)
    assert model.read("The New York pizza !").tokens == ("new_york", "pizza")
    assert model.neighbours("new york - pizza") == model.neighbours("new_york - pizza")
    assert make("new york new_york").read("new york").how == "phrase"


@pytest.mark.parametrize("pipeline", [Pipeline(), Pipeline("mecab")])
def test_a_text_is_not_an_expression(pipeline):
    model = make(KOREAN, pipeline, subwords=True)
    for text in ("연기 최고 - 강추", "연기 최고 강추 -", "- 연기 최고 + 강추"):
        assert model.similarity(text, "연기 최고 강추") == pytest.approx(1)
    assert model.similarity("연기 - 최고", "최고 - 연기") == pytest.approx(-1)
    np.testing.assert_allclose(model["영화 정말"], model[["영화", "정말"]].mean(axis=0), atol=1e-6)


def test_a_missing_analyser_is_never_stood_in_for(monkeypatch):
    shared_tokenizer.cache_clear()
    monkeypatch.setitem(sys.modules, "mecab_ko", None)
    model = make(KOREAN, Pipeline("mecab"), subwords=True)
    assert model["학교"].any()
    with pytest.raises(w2vcli.W2VError, match="pip install"):
        model["먹었다"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("학꾜", "학교"), ("병웡", "병원"), ("여오하", "영화"), ("항구", ""), ("영호", "영화")],
)
def test_a_keystroke_from_a_frequent_word(typed, meant):
    (note,) = notes_on(make(KOREAN, subwords=True), [typed])
    assert list(note.did_you_mean) == meant.split()


def test_a_typo_before_a_particle(korean):
    assert notes_on(korean, ["학꾜에서"])[0].did_you_mean == ["학교"]


def test_the_command_says_how_it_read(w2v, korean, tmp_path):
    w2vcli.save(korean, tmp_path / "ko.w2v")
    done = w2v("query", "ko.w2v", "학교", "먹었다", "학꾜", "-k", 1, "--json")
    assert [json.loads(line).get("read_as") for line in done.out.splitlines()] == [
        None,
        [{"word": "먹었다", "how": "analysis", "tokens": ["먹"], "did_you_mean": []}],
        [{"word": "학꾜", "how": "subwords", "tokens": ["학꾜"], "did_you_mean": ["학교"]}],
    ]
    assert "먹었다 as 먹" in done.err
    assert "학꾜 is one keystroke from 학교" in done.err


def test_a_raw_sentence_is_read_as_the_corpus_was(w2v, korean, tmp_path):
    w2vcli.save(korean, tmp_path / "ko.vec")
    done = w2v("query", "ko.vec", "--vector", "학교에서 먹었다", "--tokenizer", "mecab", "--json")
    expected = korean[["학교", "에서", "먹", "었", "다"]].mean(axis=0)
    np.testing.assert_allclose(json.loads(done.out)["vector"], expected, atol=1e-6)


def test_a_plot_shows_how_it_read(korean):
    pytest.importorskip("matplotlib")
    from w2vcli.plot.scene import compose_scene

    marks = compose_scene(korean, ["먹었다", "학꾜"], [("선생님", "학교")], k=0).marks
    assert [mark.text for mark in marks] == ["선생", "학교", "먹", "학꾜"]
    assert [mark.composed for mark in marks] == [False, False, False, True]


def test_a_model_that_has_analysed_can_be_sent_to_another_process(korean):
    expected = korean["먹었다"]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(korean))["먹었다"], expected)


def test_another_tokenizer_than_the_stored_one_is_refused(korean):
    with pytest.raises(w2vcli.UsageError, match="--tokenizer mecab"):
        korean.with_tokenizer("words")
