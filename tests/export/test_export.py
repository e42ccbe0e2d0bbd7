import gzip
import unicodedata

import numpy as np
import pytest
from sample_models import WORDS, assert_same_vectors, full_model, plain_model

from w2vcli.errors import W2VError
from w2vcli.formats import load, save
from w2vcli.formats.export import export
from w2vcli.model import Model
from w2vcli.vocab import Vocab


@pytest.fixture
def exported(tmp_path):
    """What comes of saving a model in full and exporting that."""

    def run(model, name="out.bin", words=None, **options):
        save(model, tmp_path / "in.w2v")
        if words is not None:
            (tmp_path / "list").write_bytes(words.encode())
            options["words"] = tmp_path / "list"
        export(tmp_path / "in.w2v", tmp_path / name, **options)
        return load(tmp_path / name)

    return run


def test_the_command_applies_all_its_options(w2v, tmp_path):
    model = full_model()
    save(model, tmp_path / "in.w2v")
    options = "--matrix output --limit 4 --words - --normalize --format glove"
    done = w2v("export", "in.w2v", "-o", "-", *options.split(), stdin="the\nnaïve\n학교\n")
    assert "1 of 3 words have no vector: 'naïve'" in done.err
    rows = [line.split() for line in done.out.splitlines()]
    assert [row[0] for row in rows] == ["the", "학교"]
    output = model.weights.output[[3, 0]]
    expected = output / np.linalg.norm(output, axis=1, keepdims=True)
    np.testing.assert_allclose(np.float32([row[1:] for row in rows]), expected, rtol=1e-6)


def test_a_full_model_goes_through_a_pipe(w2v, tmp_path):
    save(full_model("jamo"), tmp_path / "in.w2v")
    content = (tmp_path / "in.w2v").read_bytes()
    done = w2v("export", "-", "-o", "-", "--format", "w2v", stdin=gzip.compress(content))
    assert (done.stdout, done.err) == (content, "")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("v.txt -o v.txt", 2, "also an input"),
        ("v.txt -o v.npy --words v.words.txt", 2, "also an input"),
        ("v.txt -o out", 2, "--format"),
        ("v.txt -o - --format npy", 2, "two files"),
        ("v.txt -o out --classes 2 --format text", 2, "no --format"),
        ("- -o out.bin --words -", 2, "stdin can be read only once"),
        ("missing -o nowhere/out.bin", 1, "nowhere/out.bin: cannot write"),
        ("v.txt -o out.bin --matrix sum", 1, "holds only vectors"),
        ("v.txt -o out --classes 10", 1, "10 classes of 9 words"),
    ],
)
def test_refusals(w2v, tmp_path, arguments, status, message):
    save(plain_model(), tmp_path / "v.txt")
    (tmp_path / "v.words.txt").write_text("the\n")
    assert message in w2v("export", *arguments.split(), status=status).err
    assert len(list(tmp_path.iterdir())) == 2


def test_word_level_files_hold_the_composed_vectors(exported):
    model = full_model("jamo")
    assert_same_vectors(exported(model), model)
    assert not np.allclose(model.vectors, model.weights.input)


def test_each_matrix(exported):
    model = full_model(matrix="centered")
    first, second = model.weights.input, model.weights.output
    expected = {"input": first, "output": second, "sum": first + second}
    expected["centered"] = first + second - (first + second).mean(axis=0)
    for matrix, vectors in expected.items():
        found = exported(model, "out.w2v", matrix=matrix, limit=3)
        np.testing.assert_allclose(found.vectors, vectors[:3], atol=1e-6)
        assert found.projection.matrix == matrix


def test_hierarchical_softmax_has_no_output_vectors_and_loses_its_tree_when_trimmed(exported):
    model = full_model(loss="hierarchical")
    with pytest.raises(W2VError, match="needs output vectors"):
        exported(model, matrix="sum")
    assert not len(exported(model, "out.w2v", limit=3).weights.output)
    assert exported(model, limit=3, format="fasttext").weights is None


@pytest.mark.parametrize(
    "words",
    [
        "선생님\nthe\n학교\n",
        "\ufeff선생님 \r\n\r\n the\r\n학교",
        "선생님 70\nthe 60\n학교 90\n",
        "선생님\tteacher\nthe\t\n학교\tschool\n선생님\tsir\n",
        unicodedata.normalize("NFD", "선생님\rthe\r학교\r"),
    ],
)
def test_listed_words_are_kept_in_the_lists_order(exported, caplog, words):
    model = full_model(matrix="sum")
    found = exported(model, "out.w2v", words)
    assert (found.words, caplog.text) == (["선생님", "the", "학교"], "")
    assert found.vocab.counts.tolist() == [70, 60, 90]
    np.testing.assert_array_equal(found.vectors, model.vectors[[2, 3, 0]])
    np.testing.assert_array_equal(found.weights.input, model.weights.input[[2, 3, 0]])


def test_listed_words_get_vectors_from_subwords(exported):
    model, words = full_model("jamo", "centered"), ["학교를", "학교"]
    found = exported(model, words="\n".join(words))
    assert found.words == words
    np.testing.assert_array_equal(found.vectors, model[words])


@pytest.mark.parametrize(("words", "cause"), [("", "empty"), ("none\n", "none of its words")])
def test_a_list_that_keeps_nothing_is_an_error(exported, words, cause):
    with pytest.raises(W2VError, match=cause):
        exported(plain_model(), words=words)


def test_normalising_leaves_a_zero_vector_zero(exported):
    model = Model(Vocab(WORDS[:4]), np.float32([[3, 4], [0, 0], [3e30, 4e30], [3e-30, 4e-30]]))
    found = exported(model, normalize=True)
    np.testing.assert_allclose(found.vectors, [[0.6, 0.8], [0, 0], [0.6, 0.8], [0.6, 0.8]], 1e-6)


def test_normalising_a_full_model_reaches_unseen_words_and_spares_its_weights(exported):
    model = full_model("char")
    found = exported(model, "out.w2v", normalize=True)
    np.testing.assert_allclose(np.linalg.norm(found[["학교", "학교를"]], axis=1), 1, 1e-6)
    np.testing.assert_array_equal(found.weights.input, model.weights.input)


def test_classes_group_words_by_direction(w2v, tmp_path):
    noisy = np.eye(3, dtype=np.float32)[np.arange(9) % 3] + 0.05 * plain_model(dim=3).vectors
    save(Model(Vocab(WORDS), noisy * np.float32(2 ** np.c_[:9])), tmp_path / "v.bin")
    done = w2v("export", "v.bin", "-o", "-", "--classes", 3)
    words, labels = zip(*map(str.split, done.out.splitlines()), strict=True)
    assert list(words) == WORDS
    assert sorted(labels[:3]) == ["0", "1", "2"]
    assert labels == labels[:3] * 3


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_npy_has_a_row_for_each_listed_line(tmp_path, caplog, line_end):
    model = full_model("char", "centered")
    save(model, tmp_path / "in.w2v")
    listed = ["<pad>", "[UNK]", "the", "", "thee", "the", "</s>"]
    (tmp_path / "list").write_bytes(line_end.join([*listed, "", ""]).encode())
    export(tmp_path / "in.w2v", tmp_path / "out.npy", words=tmp_path / "list")
    expected = np.zeros((7, model.dim), np.float32)
    expected[[2, 4, 5, 6]] = model[["the", "thee", "the", "</s>"]]
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected)
    assert (tmp_path / "out.words.txt").read_text().splitlines() == listed
    assert "3 of 7 words have no vector: '<pad>', '[UNK]', ''; they get zeros" in caplog.text


@pytest.mark.parametrize("encoding", ["cp949", "utf-16", "utf-16-le"])
def test_a_list_in_another_encoding_gets_no_vectors_from_subwords(tmp_path, encoding):
    save(full_model("char"), tmp_path / "in.w2v")
    (tmp_path / "list").write_bytes("the\n학교\n".encode(encoding))
    with pytest.raises(W2VError, match="not UTF-8"):
        export(tmp_path / "in.w2v", tmp_path / "out.npy", words=tmp_path / "list")


def test_fewer_dimensions_keep_the_cosines_of_vectors_that_need_no_more(exported):
    flat = plain_model(dim=3).vectors + 1
    axes = np.linalg.qr(plain_model(dim=3).vectors).Q.T
    found = exported(Model(Vocab(WORDS), flat @ axes), dim=3)
    np.testing.assert_allclose(found.vectors @ found.vectors.T, flat @ flat.T, atol=1e-4)
    with pytest.raises(W2VError, match="own 3, not 4"):
        exported(found, dim=4)


def test_unseen_words_follow_into_fewer_dimensions(exported):
    model = full_model("jamo", "centered")
    found = exported(model, "out.w2v", dim=2)
    axes = np.linalg.lstsq(model.vectors, found.vectors)[0]
    np.testing.assert_allclose(found["학교를"], model["학교를"] @ axes, atol=1e-5)
    listed = exported(model, words="학교를\nthe", dim=2)
    np.testing.assert_allclose(listed.vectors, found[["학교를", "the"]], atol=1e-5)
