"""Files that other tools wrote, against gensim's reading of them."""

import numpy as np
import pytest
from sample_models import assert_same_vectors

from w2vcli.errors import W2VError
from w2vcli.formats import load, save

KEYED = {
    "finalfusion/analogy.bin": {"binary": True},
    "finalfusion/similarity.bin": {"binary": True},
    "finalfusion/similarity.nodims": {"no_header": True},
    "finalfusion/similarity.txt": {},
    "gensim/crime-and-punishment.vec": {},
    "gensim/glove_50d.txt": {"no_header": True},
    "gensim/lee_fasttext.vec": {},
    "gensim/pang_lee_polarity_fasttext.vec": {},
    "gensim/w2v_binary_euclidean.bin": {"binary": True},
    "gensim/w2v_text.txt": {},
    "gensim/w2v_text_EN_300d.txt": {},
}


@pytest.mark.parametrize("name", KEYED)
def test_word2vec_and_glove_files(data, tmp_path, name):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

    path = data / "vectors" / name
    ours = load(path)
    theirs = KeyedVectors.load_word2vec_format(
        str(path), unicode_errors="surrogateescape", **KEYED[name]
    )
    assert ours.words == theirs.index_to_key
    np.testing.assert_array_equal(ours.vectors, theirs.vectors)
    for format in ("binary", "text", "glove", "w2v"):
        save(ours, tmp_path / "copy", format)
        assert_same_vectors(load(tmp_path / "copy"), ours)


@pytest.mark.parametrize(
    "name",
    ["finalfusion/fasttext.bin", "gensim/crime-and-punishment.bin", "gensim/lee_fasttext_new.bin"],
)
def test_fasttext_models(data, name):
    load_facebook_vectors = pytest.importorskip("gensim.models.fasttext").load_facebook_vectors

    path = data / "vectors" / name
    ours, theirs = load(path), load_facebook_vectors(str(path))
    assert ours.words == theirs.index_to_key
    # gensim gives "</s>" n-grams, which fastText does not.
    words = [word for word in ours.words if word != "</s>"] + [
        "학교에서",
        "непонятно",
        "unseenness",
    ]
    np.testing.assert_allclose(ours[words], theirs[words], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lee_fasttext.bin", "predates version 11"),
        ("non_ascii_fasttext.bin", "predates version 11"),
        ("cp852_fasttext.bin", "predates version 11"),
        ("pang_lee_polarity_fasttext.bin", "supervised"),
    ],
)
def test_other_fasttext_files_are_refused_by_name(data, name, message):
    with pytest.raises(W2VError, match=message):
        load(data / "vectors" / "gensim" / name)
