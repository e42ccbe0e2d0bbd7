"""Vectors as data frames, spreadsheets and other tools save them."""

import numpy as np
import pytest
from sample_models import assert_same_vectors, plain_model

from w2vcli.errors import W2VError
from w2vcli.formats import load, save

WORDS = ["cat", "개", "bus"]
VECTORS = np.float32([[1, 0.1, 0], [0.9, 0.3, 0], [0.1, -0.5, 1e-7]])
CSV = "cat,1.0,0.1,0.0\n개,0.9,0.3,0.0\nbus,0.1,-0.5,1e-07\n"
TSV = CSV.replace(",", "\t")
BARE = "".join(line.partition("\t")[2] for line in TSV.splitlines(True))
NUMBERED = "".join(f"{n},{line}" for n, line in enumerate(CSV.splitlines(True)))
ENCODED = "B64:Y2F0 1.0 0.1 0.0\nB64:6rCc 0.9 0.3 0.0\nB64:YnVz 0.1 -0.5 1.0E-7\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="v", **options):
        (tmp_path / name).write_bytes(content.encode())
        return load(tmp_path / name, **options)

    return read


SAME_VECTORS = {
    "csv": CSV,
    "no last line end": CSV[:-1],
    "trailing commas": CSV.replace("\n", ",\n"),
    "padded cells": CSV.replace(",", " , "),
    "Excel": "\ufeff" + CSV.replace("\n", "\r\n"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace(".", ","),
    "all quoted": '"' + CSV.replace(",", '","').replace("\n", '"\n"')[:-1],
    "frame": ",0,1,2\n" + CSV,
    "frame with a named index": "word\t0\t1\t2\n" + TSV,
    "frame with spaces": "word 0 1 2\n" + CSV.replace(",", " "),
    "counted from 1": "word,1,2,3\n" + CSV,
    "named dimensions": "term\tV1\tV2\tV3\n" + TSV,
    "letters": "name,x,y,z\n" + CSV,
    "title": "My vectors\n\nword,d1,d2,d3\n" + CSV,
    "row numbers": ",word,0,1,2\n" + NUMBERED,
    "row numbers and letters": "id,word,x,y,z\n" + NUMBERED,
    "words last": "0,1,2,word\n1.0,0.1,0.0,cat\n0.9,0.3,0.0,개\n0.1,-0.5,1e-07,bus\n",
    "dl4j": "3 3 40\n" + ENCODED,
    "dl4j with no header": ENCODED,
    "dl4j with plain keys": "3 3 40\n" + CSV.replace(",", " "),
}


@pytest.mark.parametrize("kind", SAME_VECTORS)
def test_each_layout_gives_the_same_vectors(read, kind):
    model = read(SAME_VECTORS[kind])
    assert model.words == WORDS
    np.testing.assert_array_equal(model.vectors, VECTORS)
    assert read(SAME_VECTORS[kind], limit=2).words == WORDS[:2]


def test_keys_may_be_ids_or_quoted(read):
    assert read("101\t0.5\t0.25\n7\t0.1\t0.2\n").words == ["101", "7"]
    assert read("item,0,1\n101,0.5,0.25\n7,0.1,0.2\n").words == ["101", "7"]
    assert read('",",0.5,0.25\n"""",0.1,0.2\nnew york,1,2\n').words == [",", '"', "new york"]
    assert read("1,000 0.5 0.25\n2,000 0.1 0.2\n").words == ["1,000", "2,000"]
    assert read("cat 0 1\ndog 0.5 0.5\n").words == ["cat", "dog"]


FAULTS = {
    "bare matrix": (BARE, "there are no words"),
    "bare matrix with spaces": (BARE.replace("\t", " "), "there are no words"),
    "bare frame": ("0,1,2\n" + BARE.replace("\t", ","), "there are no words"),
    "blank words": ("word,d1,d2\n,0.1,0.2\n,0.3,0.4\n", "there are no words"),
    "row numbers with no header": (NUMBERED, "not a vector file"),
    "a count among letters": ("word,count,x,y\ncat,5,0.1,0.2\n", "found 'word', 'count'"),
    "a count": ("word,count,d1,d2\ncat,5,0.1,0.2\ndog,3,0.3,0.4\n", "found 'word', 'count'"),
    "header or row": ("cat\t0\t1\ndog\t0.5\t0.25\n", "header or the vector of 'cat'"),
    "empty cell": (CSV.replace("0.3", ""), "line 2: expected 3 finite numbers"),
    "nan": (CSV.replace("0.3", "nan"), "line 2: expected 3 finite numbers"),
    "typo in the first row": (CSV.replace("1.0", "1.o"), "line 1: expected 3 finite numbers"),
    "short row": (CSV.replace("0.3,", ""), "line 2: expected 4 columns"),
    "dl4j, cut": ("4 3 40\n" + ENCODED, "expected 4 rows, found 3"),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_table_with_no_plain_reading_is_refused(read, kind):
    content, message = FAULTS[kind]
    with pytest.raises(W2VError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["v.tsv", "v.tsv.gz", "v.npy"])
def test_a_matrix_is_read_with_its_word_list(tmp_path, name):
    model = plain_model(["a\tb", "\u3000", "", "7", '"', "학교"])
    save(model, tmp_path / name)
    assert_same_vectors(load(tmp_path / name), model)
    assert load(tmp_path / name, limit=2).words == model.words[:2]


@pytest.mark.parametrize("labels", ["cat\n개\nbus\n", "n\tword\n1\tcat\n2\t개\n3\tbus\n"])
def test_tensorboards_own_pair(read, tmp_path, labels):
    (tmp_path / "metadata.tsv").write_bytes(labels.encode())
    assert read(BARE, "tensors.tsv").words == WORDS
    with pytest.raises(W2VError, match=r"6 rows, but .* has 3 words"):
        read(BARE * 2, "tensors.tsv")


def printed(style, rows, row_end=""):
    values = np.random.default_rng(0).standard_normal((rows, 10), np.float32)
    lines = (" ".join([f"w{n}", *map(style, row)]) + row_end for n, row in enumerate(values))
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("content", "lost"),
    [
        (printed("{:.6f}".format, 3), 1),
        (printed("{:.2f}".format, 3), 1),
        (printed("{:.4e}".format, 3), 4),
        (printed("{:.5g}".format, 3, " "), 2),
        (printed(str, 300), 7),
        (printed("{:.6f}".format, 3).replace(" ", ","), 2),
    ],
    ids=["GloVe", "short", "exponents", "fastText", "shortest", "csv"],
)
def test_a_cut_number_is_refused_and_a_whole_one_passes_in_silence(read, caplog, content, lost):
    assert_same_vectors(read(content.rstrip()), read(content + "\n"))
    assert not caplog.text
    with pytest.raises(W2VError, match="ends inside its last number"):
        read(content[:-lost])
