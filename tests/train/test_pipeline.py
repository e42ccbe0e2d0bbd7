"""`train` reads raw text as `tokenize` does, and shards and models remember how."""

import random
import shutil

import numpy as np
import pytest

import w2vcli
from w2vcli import UsageError
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.tokenizing import tokenize
from w2vcli.text.pipeline import Pipeline
from w2vcli.text.settings import TextSettings

pytest.importorskip("mecab_ko")

QUICK = {"dim": 8, "epochs": 1, "min_count": 1, "threads": 1, "seed": 1}
WORDS = "학교에서 선생님을 불닭볶음면을 먹었다 TV를 봤다 정말 영화 병원 친구 나무 바다 하늘 New"


@pytest.fixture
def raw(tmp_path):
    rng, units = random.Random(0), [*WORDS.split(), "서울 시청", "New York"]
    lines = (" ".join(rng.choices(units, k=8)) + "\n" for _ in range(200))
    (tmp_path / "raw.txt").write_text("".join(lines), encoding="utf-8")
    return tmp_path / "raw.txt"


def shards(source, name="shards", lowercase=False, **settings):
    folder = source.parent / name
    options = ReadOptions(lowercase=lowercase)
    tokenize([source], folder, TextSettings(**settings), options, shard_size=4096)
    return folder


def test_one_command_equals_two_and_the_model_needs_no_other_file(raw, tmp_path):
    (tmp_path / "keep").write_text("불닭볶음면", encoding="utf-8")
    (tmp_path / "drop").write_text("정말", encoding="utf-8")
    options = {"tokenizer": "mecab", "keep_pos": "content", "pos": True, "lowercase": True}
    options |= {"user_words": tmp_path / "keep", "drop_words": tmp_path / "drop"}
    one = w2vcli.train(raw, phrases=True, **options, **QUICK)
    two = w2vcli.train(shards(raw, phrases=True, **options), **QUICK)
    assert (one.words, one.pipeline) == (two.words, two.pipeline)
    np.testing.assert_array_equal(one.vectors, two.vectors)

    text = "불닭볶음면을 정말 TV를"
    assert w2vcli.tokenize([text, ""], **options) == [["불닭볶음면/NNP", "tv/SL"], []]
    w2vcli.save(one, tmp_path / "ko.w2v")
    (tmp_path / "keep").unlink()
    model = w2vcli.load(tmp_path / "ko.w2v")
    assert model.tokenize(text + " New York") == ["불닭볶음면/NNP", "tv/SL", "new/SL_york/SL"]
    assert model.read("new york").tokens == ("new/SL_york/SL",)


def test_options_that_repeat_the_shards_change_nothing(raw):
    folder = shards(raw, tokenizer="mecab", pos=True)
    model = w2vcli.train(sorted(folder.iterdir())[1:], tokenizer="mecab", pos=True, **QUICK)
    assert (model.pipeline, "학교/NNG" in model.words) == (Pipeline("mecab", pos=True), True)
    for options in ({"tokenizer": "kiwi"}, {"keep_pos": "NN"}):
        with pytest.raises(UsageError, match="made with --tokenizer mecab --pos"):
            w2vcli.train(folder, **options, **QUICK)


def test_later_steps_are_remembered_after_those_of_the_shards(raw):
    twice = shards(shards(raw, phrases=True), "again", phrases=True, phrase_threshold=0.05)
    model = w2vcli.train(twice, lowercase=True, **QUICK)
    assert any(word.count("_") > 1 for word in model.words)
    assert set(model.tokenize(raw.read_text(encoding="utf-8"))) == set(model.words)


def test_shards_that_were_tokenised_differently(raw):
    folders = [shards(raw, "a"), shards(raw, "b", tokenizer="mecab")]
    with pytest.raises(UsageError, match="tokenise them alike"):
        w2vcli.train(folders, **QUICK)
    assert w2vcli.train(folders, tokenizer="none", **QUICK).pipeline == Pipeline()


def test_a_copy_of_the_shards_remembers(raw, tmp_path):
    (tmp_path / "copy").mkdir()
    for shard in shards(raw).glob("*.zst"):
        shutil.copy(shard, tmp_path / "copy")
    assert w2vcli.train(tmp_path / "copy", **QUICK).pipeline == Pipeline("words")


def test_init_and_validate_read_raw_text_as_the_model_does(raw, tmp_path):
    options = {"tokenizer": "mecab", "phrases": True}
    first = w2vcli.train(raw, validate=raw, **options, **QUICK)
    by_hand = w2vcli.train(raw, validate=shards(raw, **options), **options, **QUICK)
    held_out = [
        [v for k, v in m.provenance.losses[0].items() if "valid" in k] for m in (first, by_hand)
    ]
    assert held_out[0] == held_out[1] != []

    w2vcli.save(first, parent := tmp_path / "first.w2v")
    (more := tmp_path / "more.txt").write_text("서울 시청 도서관\n", encoding="utf-8")
    second = w2vcli.train(more, init=parent, **QUICK)
    assert (second.pipeline, second.words[len(first) :]) == (first.pipeline, ["도서관"])
    for corpus, given in [(more, {"tokenizer": "words"}), (shards(raw, "words"), {})]:
        with pytest.raises(UsageError, match="reads text with --tokenizer mecab"):
            w2vcli.train(corpus, init=parent, **given, **QUICK)


def test_field_and_encoding_are_for_the_raw_text_beside_shards(raw, tmp_path):
    (held := tmp_path / "held.csv").write_text("id,text\n1,정말 영화!\n2,나무 바다\n", "cp949")
    model = w2vcli.train(shards(raw), validate=held, field="text", encoding="cp949", **QUICK)
    assert "영화" in model


def test_vocab_shares_the_pipeline(w2v):
    done = w2v("vocab", "-", "--tokenizer", "mecab", "--keep-pos", "NN", stdin="학교에 간다\n" * 5)
    assert done.out == "학교 5\n"


def test_raw_texts_in_python_are_not_taken_for_paths(raw):
    texts = raw.read_text(encoding="utf-8").splitlines()
    with pytest.raises(UsageError, match=r"text\.split\(\) for text in texts"):
        w2vcli.train(texts, tokenizer="mecab")
    split = w2vcli.train([text.split() for text in texts], tokenizer="mecab", **QUICK)
    whole = w2vcli.train(raw, tokenizer="mecab", **QUICK)
    assert (split.words, split.pipeline) == (whole.words, whole.pipeline)


def test_a_column_keeps_its_missing_values_and_a_whole_table_is_refused(raw):
    model = w2vcli.train(raw, **QUICK)
    column = np.array(
        ["정말 영화", None, np.nan, type("NAType", (), {})()], object
    )  # As in pandas.
    assert w2vcli.tokenize(column) == [["정말", "영화"], [], [], []]
    assert model.embed(column).any(axis=1).tolist() == [True, False, False, False]
    for call in (model.embed, w2vcli.tokenize):
        for table in (column[None], {"id": "정말 영화"}):
            with pytest.raises(UsageError, match="one list or column"):
                call(table)


@pytest.mark.parametrize("tokenizer", ["words", "mecab"])
def test_a_file_beside_shards_is_taken_for_tokens_only_if_that_is_said(raw, tokenizer):
    corpus = [shards(raw, tokenizer=tokenizer), raw]
    for options in ({}, {"tokenizer": tokenizer}):
        with pytest.raises(UsageError, match=r"raw.txt may be raw text.*--tokenizer none"):
            w2vcli.train(corpus, **options, **QUICK)
    model = w2vcli.train(corpus, tokenizer="none", **QUICK)
    assert (model.pipeline, "학교에서" in model) == (Pipeline(tokenizer), True)
