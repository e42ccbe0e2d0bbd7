"""Folders of relations, sentence pairs, labelled texts and sessions."""

import json
import random

import numpy as np
import pytest
from scipy import stats

import w2vcli
from w2vcli import Model, W2VError
from w2vcli.evaluate.logistic import fit_logistic
from w2vcli.evaluate.next_item import _line_endings
from w2vcli.evaluate.scoring import evaluate, evaluate_next
from w2vcli.query.suggestions import Suggester
from w2vcli.vocab import Vocab


def model_of(**vectors):
    return Model(Vocab(list(vectors)), np.array(list(vectors.values()), np.float32))


def random_model(size=40, dim=8):
    vectors = np.random.default_rng(0).standard_normal((size, dim))
    return model_of(**{f"w{row}": vector for row, vector in enumerate(vectors)})


@pytest.fixture
def saved(tmp_path):
    def save(lines, name="set.tsv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return save


PEOPLE = model_of(man=[1, 0, 0], woman=[1, 1, 0], king=[0, 0, 1], queen=[0, 1, 1], idle=[0, 0, 0])


def test_a_folder_of_relations_accepts_either_answer(saved, tmp_path):
    saved(["man\twoman", "king\tmonarch/queen"], "bats/1/gender.txt")
    saved(["woman\tman/king", "queen\tking", "lost"], "bats/2/back.txt")
    saved(["About this set"], "bats/README.txt")
    result = evaluate(PEOPLE, tmp_path / "bats")
    # `monarch` is unknown, so only one of the first file's questions can be asked.
    assert result.sections == [("gender", 1, 1 / 2), ("back", 1, 2 / 6)]


def test_untrained_words_and_lost_lines_lower_coverage(saved):
    lines = ["man\twoman\t9", "man\tking\t1", "man\tidle\t5", "man\tqueen\t?", "king\tqueen\t8"]
    assert evaluate(PEOPLE, saved(lines)).coverage == 3 / 5
    lines = ["man woman king queen", "man woman king idle", "idle woman king queen"]
    assert evaluate(PEOPLE, saved(lines)).coverage == 1 / 3


def test_a_never_trained_word_of_a_subword_model_counts_as_unseen(saved):
    lines = [["school", "teacher", "schools", "teachers"], ["schooled"]] * 20
    model = w2vcli.train(lines, subwords="char", dim=8, epochs=1, threads=1)
    sets = {
        "school\tteacher\t1\nschool\t{}\t2": 1,
        "teacher teachers school schools\n{} teachers school schools": 1,
        "teacher teachers school schools\nteacher teachers school {}": 1 / 2,
        "the school is here\tthe teacher is here\t1\nthe school is here\tso {} it is\t2": 1,
    }
    for text, with_subwords in sets.items():
        for word in ("schooled", "schooler"):
            path = saved([text.format(word)])
            assert evaluate(model, path).coverage == with_subwords
            assert evaluate(model, path, subwords=False).coverage == 1 / 2
            assert evaluate(model, path, limit=5).coverage == 1 / 2


def test_sentence_pairs_are_scored_by_their_embeddings(saved):
    model, draw = random_model(), random.Random(0)
    texts = [" ".join(draw.choices(model.words, k=5)) for _ in range(60)]
    ratings = [draw.randrange(6) for _ in range(30)]
    lines = [f"{a}\t{b}\t{r}" for a, b, r in zip(texts[:30], texts[30:], ratings, strict=True)]
    result = evaluate(model, saved([*lines, "no known word\tw1 w2 w3\t3"]))
    cosines = np.vecdot(model.embed(texts[:30]), model.embed(texts[30:]))
    assert (result.kind, result.covered, result.items) == ("sentence-pairs", 30, 31)
    assert result.score == pytest.approx(stats.spearmanr(ratings, cosines).statistic)


def test_the_classifier_equals_scikit_learns():
    from sklearn.linear_model import LogisticRegression

    draw = np.random.default_rng(0)
    vectors = np.float32(draw.standard_normal((400, 6)) @ draw.standard_normal((6, 6)))
    labels = (vectors[:, :3] + draw.standard_normal((400, 3))).argmax(axis=1)
    standard = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    theirs = LogisticRegression(tol=1e-8).fit(standard, labels).predict(standard)
    assert np.mean(fit_logistic(vectors, labels)(vectors) == theirs) > 0.99


def labelled(seed, labels="ab"):
    draw = random.Random(seed)
    return [
        f"{' '.join(f'w{draw.randrange(3) + 3 * at}' for _ in range(9))}\t{label}"
        for at, label in enumerate(labels)
        for _ in range(30)
    ]


def test_labelled_texts_with_and_without_a_training_set(saved):
    model, test = random_model(), saved(labelled(0))
    alone = evaluate(model, test)
    assert (alone.kind, alone.score, alone.items) == ("labelled-texts", 1, 60)
    assert evaluate(model, test, train=saved(labelled(1, "ba"), "swapped.tsv")).score == 0
    with pytest.raises(W2VError, match="also a test text"):
        evaluate(model, test, train=test)
    with pytest.raises(W2VError, match="no label in common"):
        evaluate(model, test, train=saved(labelled(1, "xy"), "other.tsv"))


def test_copies_of_a_text_do_not_leak_its_label(saved):
    lines = [f"w{n} w{n} w{n}\t{n % 2}" for n in range(200)] * 3
    assert 0.35 < evaluate(random_model(200, 256), saved(lines)).score < 0.65


def test_a_repeat_and_an_unknown_item_are_misses(saved):
    model = random_model()
    ranked = [word for word, _ in model.neighbours("w0", 11)]
    lines = [f"w5 w0 {ranked[9]}", f"w0 {ranked[10]}", "w0 w0", "w0 new", "new w0", "w1", ""]
    result = evaluate_next(model, saved(lines, "sessions.txt"))
    assert (result.kind, result.score, result.covered, result.items) == ("next-item", 1 / 5, 3, 6)


def test_a_line_may_span_pieces():
    assert [*filter(None, _line_endings([b"a b ", b"c ", b"\nd ", b"e"]))] == [
        [b"b", b"c"],
        [b"d", b"e"],
    ]


def test_a_full_model_suggests_by_both_matrices(w2v, saved, tmp_path):
    draw = random.Random(0)
    sessions = [[shop * 20 + draw.randrange(20) for _ in range(8)] for shop in [0, 1, 2] * 80]
    model = w2vcli.train([*sessions, [99]], min_count=1, dim=8, threads=1)
    row, weights, counts = model.find(3), model.weights, model.vocab.counts
    scores = (weights.output @ weights.input[row] + weights.input @ weights.output[row]) / 2
    scores += np.log(counts / counts.sum())
    wanted = [model.words[at] for at in np.argsort(-scores) if model.words[at] not in ("3", "99")]
    suggester = Suggester(model)
    assert [word for word, _ in suggester.suggest(3, 100)] == wanted
    assert suggester.suggest_batch([3, "new", 99]) == [suggester.suggest(3), [], []]

    w2vcli.save(model, tmp_path / "m.w2v")
    path = saved([f"3 {wanted[9]}", f"3 {wanted[10]}"], "sessions.txt")
    assert json.loads(w2v("eval", "m.w2v", "--next", path, "--json").out)["score"] == 0.5
    rows = [row.split("\t") for row in w2v("query", "m.w2v", "--next", "--all").out.splitlines()]
    assert [item for query, item, _ in rows if query == "3"] == wanted[:10]


def test_a_word_with_no_row_is_read_by_its_morphemes(saved):
    pytest.importorskip("mecab_ko")
    model = model_of(학교=[1, 0, 0], 교실=[1, 1, 0], 병원=[0, 0, 1], 약국=[0, 1, 1], 에서=[1, 1, 1])
    pairs = saved(["학교에서\t교실\t9", "학교\t병원\t1"])
    assert evaluate(model, pairs).coverage == 0.5
    model = model.with_tokenizer("mecab")
    assert evaluate(model, pairs).score == pytest.approx(1)
    questions = saved(["학교에서 교실 병원 약국", "학교 교실 병원 약국에서"])
    assert (evaluate(model, questions).score, evaluate(model, questions).coverage) == (1, 0.5)
