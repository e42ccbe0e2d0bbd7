"""What a smaller file, or a plainer format, must not lose unnoticed."""

from pathlib import Path

import pytest
from sample_models import full_model

from w2vcli.export import export
from w2vcli.formats import load, save

SENSES = load(Path(__file__).parents[1] / "data" / "released" / "senses.w2v")


def assert_no_sense_is_a_neighbour(model):
    assert not [near for near in model.neighbours("bank", 100) if "#" in near.word]


@pytest.mark.parametrize("source", ["m.w2v", "m.bin"])
@pytest.mark.parametrize("target", ["out.w2v", "out.vec"])
def test_a_limit_keeps_all_of_a_words_senses_or_none(tmp_path, source, target):
    save(SENSES, tmp_path / source)
    for limit in range(SENSES.plain_words, len(SENSES) + 1):
        export(tmp_path / source, tmp_path / target, limit=limit)
        model = load(tmp_path / target)
        assert len(model) == limit - (limit - SENSES.plain_words) % 2  # Each word has two.
        assert_no_sense_is_a_neighbour(model)


@pytest.mark.parametrize("target", ["out.w2v", "out.vec"])
def test_a_listed_sense_brings_its_word_and_its_fellows(tmp_path, target):
    save(SENSES, tmp_path / "m.w2v")
    (tmp_path / "list").write_text("bank#2\nmoney1\n")
    export(tmp_path / "m.w2v", tmp_path / target, words=tmp_path / "list")
    model = load(tmp_path / target)
    assert model.words == ["money1", "bank", "bank#1", "bank#2"]
    assert_no_sense_is_a_neighbour(model)


@pytest.mark.parametrize("target", ["out.w2v", "out.vec"])
def test_senses_outlast_normalising(tmp_path, target):
    save(SENSES, tmp_path / "m.w2v")
    export(tmp_path / "m.w2v", tmp_path / target, normalize=True)
    assert_no_sense_is_a_neighbour(load(tmp_path / target))


@pytest.mark.parametrize("format", ["w2v", "binary", "fasttext", "npy"])
def test_a_format_that_cannot_fold_case_says_so(tmp_path, caplog, format):
    save(full_model(lowercase=True), tmp_path / "m.w2v")
    export(tmp_path / "m.w2v", tmp_path / "out", format=format)
    assert ("cannot record --lowercase" in caplog.text) == (format != "w2v")
