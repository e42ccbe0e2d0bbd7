"""`w2v embed` and `query --among`: one row a record, and searches by the model that made them."""

import csv
import json
import logging
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sample_models import plain_model

import w2vcli
from w2vcli import Documents, UsageError, W2VError, load, save
from w2vcli.model import embedding
from w2vcli.text.pipeline import Pipeline

WORDS = ["the", "dog", "cat", "runs", "sleeps", "new_york", "학교", "3.5"]
TEXTS = ["The dog runs.", "", "zzz", "a cat,\nsleeps", "학교", " "]
IDS = ["a", "b", "c", "d", "e", "f"]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "texts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *zip(IDS, TEXTS, strict=True)])
    save(plain_model(WORDS, 24), "model.w2v")
    return load("model.w2v")


@pytest.mark.parametrize("name", ["v.w2v", "v.npy", "v.bin", "v.txt.gz", "v.tsv"])
def test_every_format_has_a_row_for_each_record(model, name):
    done = w2vcli.embed(model, "texts.csv", name, field="text", id_field="id")
    assert (done.texts, done.zeros) == (6, 3)
    assert load(name).words == IDS
    np.testing.assert_array_equal(load(name).vectors, model.embed(TEXTS))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("last_end", [0, 1])
def test_blank_lines_keep_their_rows_across_files(model, tmp_path, end, last_end):
    lines = ["", "dog", "", "", "cat\u2028runs\x0c", "zzz"]
    (tmp_path / "a.txt").write_text("\ufeff" + end.join(lines) + end * last_end, newline="")
    w2vcli.embed(model, ["a.txt", "a.txt"], "v.w2v", weighting="mean")
    assert load("v.w2v").words == list(map(str, range(1, 13)))
    np.testing.assert_array_equal(load("v.w2v").vectors, model.embed(lines * 2, weighting="mean"))


def test_keys_stay_with_their_rows_in_small_batches(model, tmp_path, monkeypatch):
    monkeypatch.setattr(embedding, "_BATCH_FLOATS", 100)
    records = [{"id": -n, "text": [*TEXTS, None][n % 7]} for n in range(50)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    w2vcli.embed(model, "a.jsonl", "v.w2v", field="text", id_field="id", threads=3)
    assert load("v.w2v").words == [str(record["id"]) for record in records]
    expected = model.embed(record["text"] for record in records)
    np.testing.assert_array_equal(load("v.w2v").vectors, expected)


def test_a_line_longer_than_a_block_is_one_text(model, tmp_path):
    lines = ["cat", "dog " * 400_000 + "runs " * 200_000, "sleeps"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    w2vcli.embed(model, "a.txt", "v.npy", weighting="mean")
    expected = model["cat"], model[["dog", "dog", "runs"]].mean(axis=0), model["sleeps"]
    np.testing.assert_allclose(np.load("v.npy"), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["v.npy", "v.w2v"])
def test_the_rows_are_never_all_in_memory(tmp_path, monkeypatch, name):
    monkeypatch.setattr(embedding, "_BATCH_FLOATS", 1 << 16)
    (tmp_path / "a.txt").write_text("dog\n" * 40_000)
    embed, model = w2vcli.embed, plain_model(WORDS, 128)
    tracemalloc.start()
    embed(model, tmp_path / "a.txt", tmp_path / name, threads=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / name).stat().st_size / 2


def test_a_repeated_key_loses_no_row(model, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\nx,dog\ny,cat\nx,runs\n")
    w2vcli.embed(model, "a.csv", "v.w2v", field="text", id_field="id")
    assert load("v.w2v").words == ["x", "y", "x"]
    with pytest.raises(W2VError, match="record 3 repeats the key 'x'"):
        w2vcli.embed(model, "a.csv", "v.bin", field="text", id_field="id")
    assert not list(tmp_path.glob("*v.bin*"))


def test_what_is_refused(model, tmp_path):
    (tmp_path / "empty.txt").touch()
    with pytest.raises(W2VError, match="no records"):
        w2vcli.embed(model, "empty.txt", "v.npy")
    with pytest.raises(W2VError, match="--field"):
        w2vcli.embed(model, "texts.csv", "v.npy")
    with pytest.raises(UsageError, match="also an input"):
        w2vcli.embed(model, "empty.txt", "empty.txt")


def test_one_line_counts_the_zeros(model, caplog):
    with caplog.at_level(logging.INFO):
        w2vcli.embed(model, "texts.csv", "v.npy", field="text")
    (line,) = caplog.messages
    assert line.startswith("3 of 6 texts are empty or have no known word")


def test_a_search_leaves_out_texts_that_got_zeros(model):
    documents = Documents.of(model, TEXTS, IDS, spelling=30)
    scores = model.embed(TEXTS, spelling=30) @ model.embed("dog", spelling=30)
    expected = [IDS[row] for row in np.argsort(-scores) if scores[row]]
    assert [key for key, _ in documents.search("Dog!", k=3)] == expected
    assert documents.search("학교", min_score=0.99) == [("e", pytest.approx(1))]
    unknown, found = documents.search_batch(["zzz", "학교"], k=1)
    assert (unknown, found[0].word) == (None, "e")


def test_a_search_reads_its_text_as_the_documents_were_read(model, tmp_path):
    (tmp_path / "a.txt").write_text("the dog\nThe New York cat\n")
    options = {"tokenizer": "words", "lowercase": True, "phrases": True, "weighting": "mean"}
    w2vcli.embed(model, "a.txt", "v.w2v", **options)
    mean = model[["the", "new_york", "cat"]].mean(axis=0)
    np.testing.assert_allclose(load("v.w2v")["2"], mean, atol=1e-6)
    found = Documents(model, load("v.w2v")).search("(new york) cat, the", k=1)
    assert found == [("2", pytest.approx(1))]


def test_only_the_model_that_embedded_a_file_searches_it(model):
    for name in ("v.w2v", "v.bin"):
        w2vcli.embed(model, "texts.csv", name, field="text")
    changed = np.array(model.vectors)
    changed[-1, -1] += 0.01
    others = [
        replace(model, vectors=changed),
        replace(model, pipeline=Pipeline("words")),
        plain_model(WORDS[::-1], 24),
        plain_model(WORDS, 8),
    ]
    for other in others:
        with pytest.raises(W2VError, match="another model embedded"):
            Documents(other, load("v.w2v"))
    for name in ("v.bin", "model.w2v"):
        with pytest.raises(W2VError, match="does not say which model"):
            Documents(model, load(name))


def test_the_commands(w2v, model):
    done = w2v("embed", "model.w2v", "-", stdin="dog\n\ncat runs\n")
    keys, *columns = zip(*(line.split("\t") for line in done.out.splitlines()), strict=True)
    assert keys == ("1", "2", "3")
    np.testing.assert_array_equal(np.float32(columns).T, model.embed(["dog", "", "cat runs"]))

    w2v("embed", "model.w2v", "texts.csv", "--field", "text", "--id-field", "id", "-o", "v.w2v")
    texts = "the dog - runs", "zzz"
    done = w2v("query", "model.w2v", *texts, "--among", "v.w2v", "--min-score", 0.99, status=1)
    assert done.out == "the dog - runs\ta\t1.000000\n"
    assert "'zzz' has no known word" in done.err
    assert "also an input" in w2v("embed", "model.w2v", "-", "-o", "model.w2v", status=2).err
