import json
import re

import numpy as np
import pytest

import w2vcli
from w2vcli import native
from w2vcli.errors import UsageError, W2VError
from w2vcli.files import open_input
from w2vcli.formats import load, save
from w2vcli.model import Model
from w2vcli.model.matrices import unit
from w2vcli.model.senses import count_plain_words, infer_senses
from w2vcli.query.directions import Splitter
from w2vcli.query.senses import SenseChooser, neighbours_of, trained_senses
from w2vcli.vocab import Vocab

TOPICS = "abcdefghijkl"
QUICK = {"dim": 24, "epochs": 3, "sample": 0, "threads": 1}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A line keeps to one topic. `bank` stands for a0 and a1 and, half as often, for b0."""
    rng = np.random.default_rng(0)
    lines = (
        " ".join(f"{topic}{word}" for word in rng.integers(20, size=12))
        for topic in rng.choice(list(TOPICS), 4000)
    )
    # GloVe fits only the pairs that occur, so the topics must meet now and then to stay apart.
    strays = (
        " ".join(f"{topic}{rng.integers(2, 20)}" for topic in rng.choice(list(TOPICS), 12))
        for _ in range(400)
    )
    path = tmp_path_factory.mktemp("senses") / "corpus.txt"
    path.write_text(re.sub(r"\b(a0|a1|b0)\b", "bank", "\n".join([*lines, *strays])))
    return path


@pytest.fixture(scope="module")
def model(corpus):
    return w2vcli.train(corpus, senses=3, **QUICK)


def topics_of(model, word, meanings):
    found = neighbours_of(model, word, meanings, 5)
    return ["".join({near.word[0] for near in words}) for words in found]


def test_only_the_merged_word_splits_and_both_parts_return(model):
    senses = trained_senses(model, "bank")
    assert [word for word in model if "#" in word] == ["bank#1", "bank#2"]
    assert topics_of(model, "bank", senses) == ["a", "b"]
    assert senses[0].share == pytest.approx(2 / 3, abs=0.06)
    assert model.settings["senses"] == 3


def test_the_word_is_the_mean_of_its_senses_by_frequency(model):
    rows = [model.find(word) for word in ("bank", "bank#1", "bank#2")]
    whole, *counts = model.vocab.counts[rows]
    for matrix in (model.vectors, model.weights.input, model.weights.output):
        np.testing.assert_allclose(matrix[rows[0]], counts @ matrix[rows[1:]] / whole, atol=0.01)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "cbow"},
        {"loss": "hierarchical"},
        {"model": "glove", "sample": None, "epochs": None},
        {"model": "svd", "sample": None, "epochs": None, "dim": 12},
    ],
    ids=str,
)
def test_every_method_trains_senses(corpus, tmp_path, options):
    save(w2vcli.train(corpus, senses=2, **QUICK | options), tmp_path / "m.w2v")
    model = load(tmp_path / "m.w2v")
    assert topics_of(model, "bank", trained_senses(model, "bank")) == ["a", "b"]


def test_untrained_words_are_noted_once(corpus, caplog):
    lines = [*map(str.split, corpus.read_text().splitlines()), *[["alone"]] * 9]
    assert "bank#1" in w2vcli.train(lines, senses=2, **QUICK)
    assert caplog.text.count("have no neighbour") == 1


def test_one_seed_gives_one_result(corpus, model):
    assert w2vcli.train(corpus, senses=3, **QUICK).vectors.tobytes() == model.vectors.tobytes()


def test_a_token_of_the_corpus_keeps_its_name(corpus, tmp_path):
    (tmp_path / "text").write_text(corpus.read_text().replace("c3", "bank#1"))
    model = w2vcli.train(tmp_path / "text", senses=2, **QUICK)
    assert [sense.name for sense in trained_senses(model, "bank")] == ["bank#2", "bank#3"]
    assert model.neighbours("bank#1")[0].word[0] == "c"


def test_a_corpus_too_small_for_senses_gives_plain_vectors():
    assert w2vcli.train([["a", "b", "c"]] * 10, senses=2, **QUICK).words == ["a", "b", "c"]


def test_senses_need_as_many_dimensions(corpus):
    with pytest.raises(UsageError, match="--dim"):
        w2vcli.train(corpus, senses=3, dim=2)


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.w2v"])
def test_the_sentence_picks_the_sense_in_every_format(w2v, model, tmp_path, name):
    save(model, tmp_path / name)
    out = w2v("query", name, "bank", "--in", "B3 b4 unknown bank, b7.", "-k", 3).out
    rows = [line.split("\t") for line in out.splitlines()]
    assert [(sense, word[0]) for sense, word, _ in rows] == [("bank#2", "b")] * 3


def test_choosing_needs_the_word_a_context_and_senses(model):
    chooser = SenseChooser(model)
    assert chooser.choose("bank", "a5 bank").name == "bank#1"
    assert chooser.choose("a5", "a5 bank").name == "a5"
    with pytest.raises(W2VError, match="not in the sentence"):
        chooser.choose("bank", "a5 a6")
    with pytest.raises(W2VError, match="no context"):
        chooser.choose("bank", "unknown bank")
    with pytest.raises(W2VError, match="--senses"):
        SenseChooser(Model(Vocab(["a"]), np.ones((1, 2), np.float32))).require_senses()


def test_pairs_in_context_are_scored_by_sense(w2v, model, tmp_path):
    save(model, tmp_path / "v.bin")
    lines = [
        f"1\tbank\tn\t{other}9\tn\t{topic}5 <b> bank </b> {topic}6\t<b> {other}9 </b>\t"
        f"{int(topic == other)}\n"
        for topic in "ab"
        for other in "ab"
    ]
    (tmp_path / "set").write_text("".join(lines))
    assert json.loads(w2v("eval", "v.bin", "set", "--json").out)["score"] > 0.85


def test_a_name_alone_makes_no_sense():
    vocab, vectors = Vocab(["c", "c#1", "c#2"]), np.eye(3, dtype=np.float32)
    assert (infer_senses(vocab, vectors, 0), count_plain_words(vocab, vectors)) == ([], 3)
    vectors[0] = [0, 0.5, 0.5]
    assert count_plain_words(vocab, vectors) == 1


def test_sparse_coding_splits_a_sum_of_two_directions():
    rng = np.random.default_rng(0)
    topics = unit(rng.standard_normal((len(TOPICS), 40), np.float32))
    vectors = np.repeat(topics, 60, axis=0) + rng.normal(0, 0.05, (720, 40)).astype(np.float32)
    words = [f"{topic}{number}" for topic in TOPICS for number in range(60)]
    model = Model(Vocab(["tie", *words]), np.vstack([topics[2] + 0.6 * topics[7], vectors]))
    splitter = Splitter(model)
    assert topics_of(model, "tie", splitter.split("tie")) == ["c", "h"]
    assert topics_of(model, "e1", splitter.split("e1")) == ["e"]


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_sparse_coding_copes_with_a_tiny_model(rows):
    model = Model(Vocab(list("abc")[:rows]), np.ones((rows, 4), np.float32))
    (meaning,) = Splitter(model).split("a")
    assert np.isfinite(meaning.vector).all()


@pytest.mark.parametrize("width", [16, 112])
def test_kernel_gathers_and_assigns_as_numpy_does(isa, width):
    kernel, rng = native.sense_contexts, np.random.default_rng(0)
    table = rng.standard_normal((9, width), np.float32)
    ids = rng.integers(-1, 9, 300, np.int32)
    positions = np.flatnonzero(ids >= 0)
    expected = np.zeros((len(positions), width), np.float32)
    for total, at in zip(expected, positions, strict=True):
        for side in (ids[:at][::-1], ids[at + 1 :]):
            for word in side[:3]:
                if word < 0:
                    break
                total += table[word] * (word != ids[at])
    contexts = np.empty_like(expected)
    kernel.gather(ids, positions, table, 3, contexts)
    np.testing.assert_allclose(contexts, unit(expected), atol=1e-5)

    centres, labels = unit(table[:4]), np.empty(len(contexts), np.int32)
    firsts = np.ones(len(contexts), np.int64)
    kernel.assign(contexts, centres, firsts, firsts + 3, labels)
    np.testing.assert_array_equal(labels, 1 + (contexts @ centres[1:].T).argmax(axis=1))


@pytest.mark.parametrize("width", [16, 112])
def test_kernel_finds_planted_clusters_and_no_others(isa, width):
    """Three words: two meanings and a stray one that is too small, one meaning, no contexts."""
    rng = np.random.default_rng(0)
    meanings = np.repeat([0, 1, 2, 3], [90, 60, 5, 100])
    noise = rng.normal(0, 0.4 / width**0.5, (len(meanings), width))
    contexts = unit((np.eye(width)[meanings] + noise).astype(np.float32))
    centres = contexts[[[0, 1, 90, 150], [160, 161, 162, 163], [0, 0, 0, 0]]]
    rules = {"most": 3, "min_size": 10, "min_share": 0, "max_cosine": 0.4, "min_cohesion": 0.2}
    sizes, scratch = np.ones((3, 4), np.int64), (centres[0].copy(), np.empty(255, np.int32))
    bounds = np.array([0, 155, 255, 255])
    native.sense_contexts.cluster(contexts, bounds, rules, centres, sizes, *scratch)
    labels = (contexts[:155] @ centres[0, :2].T).argmax(axis=1)
    np.testing.assert_array_equal(labels[:150] == labels[0], meanings[:150] == 0)
    np.testing.assert_array_equal(sizes, [np.bincount(labels, minlength=4), [0] * 4, [0] * 4])
    sums = np.eye(2, dtype=np.float32)[labels].T @ contexts[:155]
    np.testing.assert_allclose(centres[0, :2], unit(sums), atol=1e-5)


def test_two_merged_words_of_real_text_are_recovered(data, tmp_path):
    with open_input(data / "corpora/en-wiki.txt.zst") as file:
        text = file.read(20_000_000)
    (tmp_path / "text").write_bytes(re.sub(rb"\b(music|river)\b", b"merged", text))
    model = w2vcli.train(tmp_path / "text", senses=2, epochs=3, threads=1)
    senses = unit(np.array([sense.vector for sense in trained_senses(model, "merged")]))
    (music, not_river), (not_music, river) = senses @ unit(model[["musical", "rivers"]]).T
    assert min(music, river) > max(not_music, not_river) + 0.3
