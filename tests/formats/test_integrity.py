"""Damaged files, and files that are overwritten while they are open."""

import os
import pickle
import shutil
import subprocess

import numpy as np
import pytest
from conftest import W2V
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from sample_models import full_model, plain_model

from w2vcli import train
from w2vcli.errors import W2VError
from w2vcli.formats import load, save
from w2vcli.formats.info import info
from w2vcli.model import Objective, Weights
from w2vcli.model.finishing import finish
from w2vcli.model.subwords import NgramScheme, NgramTable
from w2vcli.query.predict import Predictor
from w2vcli.vocab import Vocab

ROWS = 12_000


def large_model(seed=0, rows=ROWS):
    """Each matrix spans several checksums."""
    own, output, ngrams = np.random.default_rng(seed).random((3, rows, 64), np.float32)
    table = NgramTable(NgramScheme("char", 6, 6, rows), ngrams)
    weights = Weights(own, output, table, objective=Objective("skipgram", "softmax"))
    return finish(Vocab([f"w{n}" for n in range(rows)], np.ones(rows, np.int64)), weights, "sum")


@pytest.fixture(scope="module")
def model():
    return large_model()


@pytest.fixture
def path(model, tmp_path):
    save(model, tmp_path / "m.w2v")
    return tmp_path / "m.w2v"


def zero(path, row):
    with path.open("r+b") as file:
        file.seek(path.read_bytes().index(row.tobytes()))
        file.write(bytes(8))


def test_any_changed_byte_is_found(tmp_path):
    save(full_model("char", "centered"), path := tmp_path / "m.w2v")
    content = path.read_bytes()
    for at in range(0, len(content), 23):
        path.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        with pytest.raises(W2VError):
            load(path)


def test_damaged_vectors_are_refused_unless_a_limit_stops_short_of_them(model, path):
    zero(path, model.vectors[-1])
    with pytest.raises(W2VError, match=r"m.w2v: the checksum of bytes .* is wrong"):
        load(path)
    np.testing.assert_array_equal(load(path, limit=5).vectors, model.vectors[:5])


@pytest.mark.parametrize("name", ["input", "output", "ngrams"])
def test_a_matrix_is_checked_by_whatever_reads_it(model, path, name):
    zero(path, model.weights.arrays()[name][ROWS // 2])
    loaded = load(path)
    assert loaded.neighbours("w1") == model.neighbours("w1")
    for read in (lambda: info(path), lambda: save(loaded, path.with_name("copy.w2v"))):
        with pytest.raises(W2VError, match="checksum"):
            read()


def test_an_unseen_word_checks_its_own_ngrams(model, path):
    _, [bucket] = model.ngrams.scheme.hash_words(["word"])
    zero(path, model.ngrams.rows[bucket])
    with pytest.raises(W2VError, match="checksum"):
        load(path)["word"]


def test_a_damaged_checkpoint_is_not_resumed(tmp_path):
    lines = [[f"w{n}", f"w{n + 1}"] for n in range(3000)]
    options = {"checkpoint": tmp_path / "k.w2v", "dim": 200, "min_count": 1, "epochs": 1}
    model = train(lines, threads=1, **options)
    zero(tmp_path / "k.w2v", model.weights.output[1500])
    with pytest.raises(W2VError, match="checksum"):
        train(lines, threads=1, resume=True, **options)


def test_a_piped_file_is_checked_too(model, path, w2v):
    zero(path, model.weights.output[5])
    assert "checksum" in w2v("query", "-", "w1", stdin=path.read_bytes(), status=1).err


@pytest.mark.parametrize("name", ["vectors", "output"])
def test_without_checksums_a_nan_is_still_an_error(path, name):
    tensors, metadata = load_file(path), safe_open(path, "numpy").metadata()
    del tensors["checksums"]
    tensors[name][6000, 3] = np.nan
    save_file(tensors, path.with_name("nan.w2v"), metadata)
    with pytest.raises(W2VError, match=f"row 6001 of {name} is not finite"):
        Predictor(load(path.with_name("nan.w2v"))).predict("w1")


@pytest.mark.parametrize("rows", [10, ROWS], ids=["shorter", "as long"])
def test_a_model_whose_file_is_overwritten_says_so(path, rows):
    save(large_model(1, rows), other := path.with_name("other.w2v"))
    uses = [
        lambda model: model["w11999"],
        lambda model: model[["w11999", "word"]],
        lambda model: model.neighbours("w1"),
        lambda model: model.similarity("w1", "w11999"),
        lambda model: model.vectors,
        lambda model: Predictor(model).predict("w1"),
    ]
    loaded = load(path)
    for use in uses:
        use(loaded)
    held = loaded.vectors
    shutil.copyfile(other, path)
    held.sum()  # Past the end of the shorter file, which would be SIGBUS.
    for use in uses:
        with pytest.raises(W2VError, match=r"m\.w2v was overwritten"):
            use(loaded)


def test_a_file_that_is_touched_or_replaced_by_renaming_still_answers(model, path):
    loaded = load(path)
    os.utime(path, (1, 1))
    save(plain_model(), path)
    assert loaded.neighbours("word") == model.neighbours("word")
    assert pickle.loads(pickle.dumps(loaded)).neighbours("word") == model.neighbours("word")


def test_an_open_query_ends_with_an_error_and_no_wrong_answer(path):
    save(plain_model(["w1", "w2"], 64), other := path.with_name("other.w2v"))
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([W2V, "query", path, "-k", "1"], text=True, **pipes) as query:
        print("w1", file=query.stdin, flush=True)
        assert query.stdout.readline().startswith("w1\t")
        shutil.copyfile(other, path)
        out, err = query.communicate("w2\n")
    assert (query.returncode, out) == (1, "")
    assert "overwritten" in err
