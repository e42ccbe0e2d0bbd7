"""`w2v info`"""

import json
from dataclasses import replace

import pytest
from sample_models import WORDS, full_model

import w2vcli
from w2vcli.formats import save
from w2vcli.formats.info import info
from w2vcli.model.provenance import Parent, Provenance


@pytest.mark.parametrize(
    "format", ["w2v", "binary", "text", "glove", "fasttext", "npy", "projector"]
)
def test_any_format_is_described(tmp_path, format):
    save(full_model("char"), tmp_path / "v", format)
    facts = info(tmp_path / "v")
    assert (facts["format"], facts["words"], facts["dim"]) == (format, len(WORDS), 5)
    assert facts["settings"].get("window") == (5 if format in ("w2v", "fasttext") else None)
    assert facts["bytes"] == (tmp_path / "v").stat().st_size


def test_years_of_nightly_updates_keep_a_short_history(tmp_path):
    made = None
    for night in range(2000):
        made = Provenance({"seed": night}, parent=Parent.of("last.w2v", made))
    save(replace(full_model(), provenance=made), tmp_path / "m.w2v")
    assert json.dumps(info(tmp_path / "m.w2v")).count("seed") == 11


def test_a_model_tells_how_it_was_made_but_not_where(w2v, tmp_path):
    (corpus := tmp_path / "text.txt").write_text("a b c d\nd b a c\nalone\n" * 50)
    save(w2vcli.train(corpus, dim=4, epochs=2, threads=1), tmp_path / "first.w2v")
    second = w2vcli.train(corpus, init=tmp_path / "first.w2v", epochs=3, threads=1)
    save(second, tmp_path / "second.w2v")

    facts = json.loads(w2v("info", "second.w2v", "--json").out)
    assert (facts["format_version"], facts["untrained_words"]) == (2, 1)
    assert (facts["corpus"]["names"], facts["corpus"]["tokens"]) == (["text.txt"], 450)
    assert [record["epoch"] for record in facts["losses"]] == [1, 2, 3]
    assert facts["parent"]["provenance"]["settings"]["epochs"] == 2
    shown = dict(line.split("\t") for line in w2v("info", "second.w2v").out.splitlines())
    assert (shown["words"], shown["parent"]) == ("5", "first.w2v")
    assert "--epochs 3" in shown["settings"]
    assert tmp_path.name.encode() not in (tmp_path / "second.w2v").read_bytes()
