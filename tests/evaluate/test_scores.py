"""Scores beside gensim's and SciPy's, intervals, comparisons and the command's output."""

import json

import numpy as np
import pytest
from sample_models import full_model
from scipy import stats

from w2vcli import Model, save
from w2vcli.evaluate.scoring import evaluate
from w2vcli.vocab import Vocab

STEMS = 40
WORDS = [f"{form}{stem}" for stem in range(STEMS) for form in "ab"]
WORDS += [word.upper() for word in WORDS[:30]]


def noisy_model(noise=0.6, words=WORDS):
    """Each b word is its a word plus one offset, so that some analogies succeed and some fail."""
    random = np.random.default_rng(0)
    stems, forms = random.standard_normal((STEMS, 16)), random.standard_normal((2, 16))
    vectors = np.array([stems[int(w[1:])] + forms["ab".index(w[0].lower())] for w in words])
    return Model(Vocab(words), np.float32(vectors + noise * random.standard_normal(vectors.shape)))


def in_gensim(model):
    vectors = pytest.importorskip("gensim.models").KeyedVectors(model.dim)
    vectors.add_vectors(model.words, model.vectors)
    return vectors


@pytest.fixture
def questions(tmp_path):
    stems = np.random.default_rng(1).integers(STEMS + 3, size=(300, 2))
    lines = [f"a{i} B{i} A{j} b{j}" for i, j in stems]
    path = tmp_path / "questions.txt"
    path.write_text("\n".join([": one", *lines[:100], ": two", *lines[100:]]))
    return path


@pytest.fixture
def pairs(tmp_path):
    random, clean = np.random.default_rng(2), noisy_model(0)
    words = [random.choice(WORDS, 2, replace=False) for _ in range(200)]
    lines = [f"{a}\t{b}\t{round(5 * clean.similarity(a, b))}" for a, b in words]
    path = tmp_path / "pairs.tsv"
    path.write_text("\n".join([*lines, "a1\tunknown\t3"]))
    return path


@pytest.mark.parametrize("limit", [None, 90, 50])
def test_analogies_equal_gensims(isa, questions, limit):
    model = noisy_model()
    score, sections = in_gensim(model).evaluate_word_analogies(questions, limit or 300_000)
    right, wrong = (np.array([len(s[key]) for s in sections]) for key in ("correct", "incorrect"))
    result = evaluate(model, questions, limit=limit)
    assert 0.2 < result.score == score < 0.9
    assert [s.score for s in result.sections] == list(right / (right + wrong))[:2]
    assert [s.coverage for s in result.sections] == list((right + wrong)[:2] / [100, 200])
    assert result.covered == right[-1] + wrong[-1]


def test_3cosmul_answers_as_queries_do_and_keeps_to_the_limit(questions):
    model = noisy_model()
    asked = [line.lower().split() for line in questions.read_text().splitlines() if line[0] != ":"]
    correct = [
        model.neighbours(f"{b} - {a} + {c}", 1, method="mul", limit=50)[0].word == d
        for a, b, c, d in asked
        if {a, b, c, d} <= set(WORDS[:50])
    ]
    assert evaluate(model, questions, limit=50, method="mul").score == np.mean(correct)


@pytest.mark.parametrize("limit", [None, 50])
def test_pairs_equal_gensims(pairs, limit):
    model = noisy_model()
    _, spearman, unknown = in_gensim(model).evaluate_word_pairs(
        pairs, restrict_vocab=limit or 300_000
    )
    result = evaluate(model, pairs, limit=limit)
    assert result.score == pytest.approx(spearman.statistic, abs=1e-4)
    assert result.coverage == pytest.approx(1 - unknown / 100)


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt", "rw2034.txt"])
def test_published_pairs_equal_gensims(data, name):
    path = data / "eval/en" / name
    words = list(dict.fromkeys(path.read_text().split()))[::-1][20:]
    vectors = np.random.default_rng(0).standard_normal((len(words), 10), np.float32)
    model = Model(Vocab(words), vectors)
    spearman = in_gensim(model).evaluate_word_pairs(path)[1]
    assert evaluate(model, path).score == pytest.approx(spearman.statistic, abs=1e-5)


def test_intervals_agree_with_scipys(questions, pairs):
    model = noisy_model(words=WORDS[: 2 * STEMS])
    result = evaluate(model, questions)
    binomial = np.array(stats.binom.interval(0.95, result.covered, result.score))
    assert result.interval == pytest.approx(binomial / result.covered, abs=0.01)

    rows = [line.lower().split() for line in pairs.read_text().splitlines()[:-1]]
    columns = [float(row[2]) for row in rows], [model.similarity(*row[:2]) for row in rows]
    bootstrap = stats.bootstrap(
        columns,
        lambda a, b: stats.spearmanr(a, b).statistic,
        n_resamples=1000,
        paired=True,
        method="percentile",
        random_state=0,
    )
    assert evaluate(model, pairs).interval == pytest.approx(bootstrap.confidence_interval, abs=0.02)


def test_subwords_cover_unseen_words_unless_there_is_a_limit(tmp_path):
    model, path = full_model("jamo"), tmp_path / "pairs"
    a, b, c = model.words[:3]
    path.write_text(f"{a}\t{b}\t1\n{a}\t{c}\t2\n{b}\t{c}\t3\n{a}\t없는말\t4\n")
    assert evaluate(model, path).coverage == 1
    assert evaluate(model, path, limit=3).coverage == 0.75


def test_a_zero_vector_gives_no_nan(questions, pairs):
    model = noisy_model()
    model.vectors[:2] = 0
    assert all(0 < evaluate(model, path).score < 1 for path in (questions, pairs))


def test_the_commands_rows_and_records(w2v, tmp_path, questions, pairs):
    save(noisy_model(), tmp_path / "v.bin")
    results = [evaluate(noisy_model(), path) for path in (questions, pairs)]
    records = map(json.loads, w2v("eval", "v.bin", questions, pairs, "--json").out.splitlines())
    assert [
        (r["name"], r["kind"], r["score"], r["coverage"], tuple(r["interval"]), len(r["sections"]))
        for r in records
    ] == [
        (name, kind, result.score, result.coverage, result.interval, sections)
        for name, kind, result, sections in zip(
            ("questions.txt", "pairs.tsv"), ("analogies", "pairs"), results, (2, 0), strict=True
        )
    ]
    done = w2v("eval", "v.bin", "-", "--sections", stdin=questions.read_text())
    assert [line.split("\t")[:3] for line in done.out.splitlines()] == [
        ["stdin", "analogies", f"{results[0].score:.4f}"],
        *([part.name, "section", f"{part.score:.4f}"] for part in results[0].sections),
    ]


def test_models_are_compared_on_the_items_that_all_cover(w2v, tmp_path, questions):
    small, large = noisy_model(0.1, WORDS[:50]), noisy_model(0.9)
    save(small, tmp_path / "small.bin")
    save(large, tmp_path / "large.bin")
    done = w2v("eval", "large.bin", questions, "--compare", "small.bin", "--json")
    first, second = map(json.loads, done.out.splitlines())
    alone = evaluate(small, questions)
    assert (second["vectors"], second["score"]) == ("small.bin", alone.score)
    assert first["coverage"] == second["coverage"] == alone.coverage < first["own_coverage"]
    low, high = second["difference_interval"]
    assert 0 < low < second["score"] - first["score"] < high


def test_no_coverage_and_lost_lines_are_said(w2v, tmp_path):
    save(noisy_model(), tmp_path / "v.bin")
    done = w2v("eval", "v.bin", "-", "--json", stdin="x y 1\nx y\nx z 2\n")
    assert json.loads(done.out)["score"] is None
    assert "line 2: left out" in done.err
    assert "0 of 3 items are covered" in done.err


def test_a_set_is_needed(w2v):
    assert "--suite" in w2v("eval", "v.bin", status=2).err
