import json
import unicodedata

import numpy as np
import pytest
from sample_models import full_model

import w2vcli
from w2vcli.formats import load, save
from w2vcli.model import Model
from w2vcli.model.transforms import transformed
from w2vcli.vocab import Vocab

SIZE, DIM = 1500, 24
WORDS = [f"말{row}" for row in range(SIZE)]
COUNTS = 50_000 // np.arange(1, SIZE + 1)
MEANINGS = np.random.default_rng(0).standard_normal((SIZE, DIM))
SWAPPED = np.array([3, 10, 25, 40, 70, 110, 160, 220, 290, 370])


def retrained(seed, swap=(), counts=COUNTS, words=WORDS):
    """The same meanings under a new rotation, with more noise the rarer a word is."""
    random = np.random.default_rng(seed)
    vectors = MEANINGS + random.standard_normal(MEANINGS.shape) * 6 / np.sqrt(COUNTS)[:, None]
    vectors[list(swap)] = vectors[list(swap)[::-1]]
    rotation = np.linalg.qr(random.standard_normal((DIM, DIM))).Q
    return Model(Vocab(list(words), counts), np.float32(vectors @ rotation))


@pytest.mark.parametrize("counts", [COUNTS, None])
def test_swapped_words_head_the_list_although_rare_words_move_as_far(counts):
    found = w2vcli.compare(retrained(1, counts=counts), retrained(2, SWAPPED, counts))
    changes = found.changes()
    assert {change.word for change in changes} == {WORDS[row] for row in SWAPPED}
    assert max(change.overlap for change in changes) <= 0.2
    assert found.cosines[1000:].min() < max(change.cosine for change in changes)


def test_two_seeds_have_no_outliers():
    assert w2vcli.compare(retrained(1), retrained(2)).summary().outliers == 0


def test_words_that_moved_together_do_not_bend_the_rotation():
    old = retrained(1)
    moved = old.vectors.copy()
    moved[::4] = np.roll(moved[::4], 1, axis=1)
    found = w2vcli.compare(old, Model(old.vocab, -moved))
    np.testing.assert_allclose(found.rotation, -np.eye(DIM), atol=1e-5)


def test_words_are_matched_by_spelling_in_any_order_and_normal_form():
    old = retrained(1)
    words = [unicodedata.normalize("NFD", word) for word in WORDS[::-1]]
    vectors = old.vectors[::-1].copy()
    words[0], vectors[1] = "new", 0
    summary = w2vcli.compare(old, Model(Vocab(words), vectors)).summary()
    assert summary[:3] == (SIZE - 2, 2, 2)
    assert summary[3:] == (pytest.approx(1), pytest.approx(1, abs=0.01), 0)


def test_dimensions_may_differ():
    old = retrained(1)
    wide = Model(old.vocab, np.pad(old.vectors, ((0, 0), (3, 0))))
    for first, second in ((old, wide), (wide, old)):
        aligned = w2vcli.compare(first, second).aligned()
        np.testing.assert_allclose(aligned.vectors, first.vectors, atol=1e-3)


def test_unseen_words_are_aligned_too(tmp_path):
    old = full_model("char", "centered")
    rotation = np.float32(np.linalg.qr(MEANINGS[:5, :5]).Q)
    save(w2vcli.compare(old, transformed(old, rotation)).aligned(), tmp_path / "back.w2v")
    np.testing.assert_allclose(load(tmp_path / "back.w2v")["thee"], old["thee"], atol=1e-4)


def test_a_rotated_file_of_plain_vectors_says_so(tmp_path):
    """Or `query --among` would search it with texts from the space that it left."""
    save(w2vcli.compare(retrained(1), retrained(2)).aligned(), tmp_path / "b.w2v")
    assert load(tmp_path / "b.w2v").projection.linear is not None


@pytest.mark.parametrize("shared", [0, DIM])
def test_too_few_shared_words_would_fit_any_model(shared):
    words = WORDS[:shared] + [f"x{row}" for row in range(shared, SIZE)]
    with pytest.raises(w2vcli.W2VError, match=f"share {shared} words"):
        w2vcli.compare(retrained(1), retrained(2, words=words))


def test_the_command_lists_changes_and_writes_the_aligned_model(w2v, tmp_path):
    old = retrained(1)
    save(old, tmp_path / "a.w2v")
    save(retrained(2, SWAPPED), tmp_path / "b.txt")
    lines = w2v("compare", "a.w2v", "b.txt", "-k", 3, "-o", "c.bin").out.splitlines()
    aligned = load(tmp_path / "c.bin")
    assert len(lines) == 3
    for word, cosine, overlap in (line.split("\t") for line in lines):
        assert float(cosine) == pytest.approx(old.similarity(word, aligned[word]), abs=1e-4)
        assert float(overlap) <= 0.2
    summary = json.loads(w2v("compare", "a.w2v", "a.w2v", "--summary", "--json").out)
    assert (summary["shared"], summary["overlap"], summary["outliers"]) == (SIZE, 1, 0)
    assert "also an input" in w2v("compare", "a.w2v", "b.txt", "-o", "b.txt", status=2).err
