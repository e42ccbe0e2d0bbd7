import json
import unicodedata

import numpy as np
import pytest

from w2vcli.errors import W2VError
from w2vcli.evaluate.entities import EntitySet
from w2vcli.evaluate.lexicon import Lexicon
from w2vcli.evaluate.sets import read_set
from w2vcli.evaluate.tagged import Entity, find_entities, parse_tagged
from w2vcli.evaluate.window_network import Examples, WindowNetwork
from w2vcli.formats import save
from w2vcli.model import Model
from w2vcli.vocab import Vocab

CLEAN = "김철수 B-PER\nwent O\nto O\nNew B-LOC\nYork I-LOC\n\n#tag O\n# O\nParis B-LOC\n"
KLUE = (
    "## 컬럼명 : CHAR\tNE_TAG\n## id-1\t<경찰:OG>은 <새 해:DT>\n"
    "경\tB-OG\n찰\tI-OG\n은\tO\n \tO\n새\tB-DT\n \tI-DT\n해\tI-DT\n"
)


def tagged_world(sentences=150, seed=0):
    """Words whose spelling says nothing, and whose vectors give their type away."""
    rng = np.random.default_rng(seed)
    tags = ["O", "B-PER", "B-LOC"]
    kinds = rng.choice(3, 3000, p=[0.7, 0.15, 0.15])
    vectors = np.eye(8)[kinds] + rng.normal(0, 0.1, (len(kinds), 8))
    lines = [
        "".join(f"w{word} {tags[kinds[word]]}\n" for word in rng.choice(len(kinds), 6))
        for _ in range(sentences)
    ]
    vocab = Vocab([f"w{word}" for word in range(len(kinds))])
    return Model(vocab, vectors.astype(np.float32)), lines


@pytest.mark.parametrize(
    "tags",
    ["I-PER I-PER B-PER O I-LOC", "B-PER I-PER B-PER O B-LOC", "B-PER E-PER S-PER O U-LOC"],
    ids=["IOB1", "BIO", "BIOES"],
)
def test_every_scheme_marks_the_same_entities(tags):
    assert find_entities(tags.split()) == [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "LOC")]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\t").replace("\n\n", "\n\t\n"),
        CLEAN.replace(" ", " NNP I-NP "),
        "-DOCSTART- -X- O O\n\n# a comment\n" + CLEAN.rstrip(),
        unicodedata.normalize("NFD", CLEAN),
        "Token\tTag\n" + CLEAN,
        "1 김철수 B-PER\n2 went O\n3 to O\n4 New B-LOC\n5 York I-LOC\n\n"
        "1 #tag O\n2 # O\n3 Paris B-LOC",
    ],
)
def test_layouts_read_as_the_clean_file(tmp_path, text):
    (tmp_path / "set").write_bytes(text.encode())
    first, second = read_set(tmp_path / "set").sentences
    assert first.units == ("김철수", "went", "to", "New", "York")
    assert first.entities == [(0, 1, "PER"), (3, 5, "LOC")]
    assert second.units == ("#tag", "#", "Paris")


def test_a_token_between_tabs_may_hold_a_space():
    (sentence,) = parse_tagged("set", ["in\tO", "New York\tB-LOC"]).sentences
    assert sentence.units == ("in", "New York")


def test_character_tags_span_spaces():
    tagged = parse_tagged("klue", KLUE.splitlines())
    (sentence,) = tagged.sentences
    assert tagged.by_character
    assert "".join(sentence.units) == "경찰은새해"
    assert sentence.entities == [Entity(0, 2, "OG"), Entity(3, 5, "DT")]
    assert sentence.after_space == {3, 4}


@pytest.mark.parametrize(
    ("text", "message"),
    [(CLEAN + "alone\n", "set, line 10: .*'alone'"), ("a O\nb O\n", "no token is tagged")],
)
def test_bad_files_are_named(text, message):
    with pytest.raises(W2VError, match=message):
        parse_tagged("set", text.splitlines())


@pytest.mark.parametrize("hidden", [0, 5])
def test_gradients_match_finite_differences(hidden):
    rng = np.random.default_rng(0)
    examples = Examples(rng.integers(4, size=(9, 5)), rng.integers(6, size=(9, 2)))
    labels, class_weights = rng.integers(3, size=9), np.array([0.4, 1, 1])
    network = WindowNetwork(rng.normal(size=(4, 3)), examples, 3, hidden, tune_table=True)

    def loss():
        chances = network.probabilities(examples)[np.arange(9), labels]
        return -class_weights[labels] @ np.log(chances)

    gradients = network.gradients(examples, labels, class_weights)
    assert len(gradients) == (5 if hidden else 4)
    for weights, rows, values in gradients:
        dense = np.zeros_like(weights)
        dense[rows] = values
        for index in np.ndindex(weights.shape):
            before = loss()
            weights[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(dense[index], abs=1e-4)
            weights[index] -= 1e-7


def test_the_score_is_the_f1_of_vectors_alone(w2v, tmp_path):
    model, lines = tagged_world()
    save(model, tmp_path / "v.bin")
    (tmp_path / "set.conll").write_text("\n".join(lines))
    record = json.loads(w2v("eval", "v.bin", "set.conll", "--json").out)
    scores = {section["name"]: section["score"] for section in record["sections"]}
    assert (record["name"], record["kind"], record["coverage"]) == ("set.conll", "tagged-tokens", 1)
    assert record["score"] == scores["vectors"] > 0.95
    assert record["interval"][0] <= record["score"] <= record["interval"][1]
    assert scores["vectors and features"] > scores["features"] + 0.3
    assert min(scores["tuned vectors"], scores["vectors, linear classifier"]) > 0.8
    assert scores["random vectors"] < 0.5


def test_no_test_sentence_is_trained_on():
    model, lines = tagged_world(30)
    train, test = (parse_tagged("set", "\n".join(part).split("\n")) for part in (lines, lines[:10]))
    (result,) = EntitySet(test, train).score([Lexicon(model)])
    assert result.details == {"train_sentences": 20, "test_sentences": 10}
    with pytest.raises(W2VError, match="too few distinct sentences"):
        EntitySet(train, train).score([Lexicon(model)])


def test_a_file_with_no_sentence_breaks_is_refused():
    model, lines = tagged_world(30)
    with pytest.raises(W2VError, match="a blank line must end each sentence"):
        EntitySet(parse_tagged("set", "".join(lines).splitlines())).score([Lexicon(model)])


def test_vectors_of_words_find_entities_in_characters():
    rng = np.random.default_rng(0)
    words = sorted({"".join(map(chr, 0xAC00 + rng.choice(60, 2))) for _ in range(500)})
    is_name = rng.random(len(words)) < 0.3
    vectors = np.eye(4)[is_name.astype(int)] + rng.normal(0, 0.1, (len(words), 4))
    lines = []
    for _ in range(60):
        for word in rng.choice(len(words), 4):
            tags = ["B-PS", "I-PS"] if is_name[word] else ["O", "O"]
            lines += [*map("\t".join, zip(words[word], tags, strict=True)), "은\tO", " \tO"]
        lines[-1] = ""
    model = Model(Vocab(words), vectors.astype(np.float32))
    (result,) = EntitySet(parse_tagged("set", lines)).score([Lexicon(model)])
    assert result.score > 0.9


@pytest.mark.parametrize(
    ("name", "sentences", "entities"),
    [
        ("wikigold.conll", 1696, 3558),
        ("wnut17.test.conll", 1287, 1079),
        ("klue-ner-v1.1_dev.tsv", 5000, 14257),
    ],
)
def test_public_sets_are_read_whole(data, name, sentences, entities):
    tagged = read_set(data / "ner" / name)
    assert len(tagged.sentences) == sentences
    assert sum(len(sentence.entities) for sentence in tagged.sentences) == entities
