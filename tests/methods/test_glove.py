import json

import numpy as np
import pytest
from counted_text import encode, plain_counts, share_of_neighbours_in_topic, topic_text, zipf_lines

import w2vcli
from w2vcli import native
from w2vcli.corpus.cooccurrence import distance_weights
from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import W2VError
from w2vcli.methods.glove import PAIR, GloveLearner
from w2vcli.methods.learner import Task
from w2vcli.methods.registry import Problem
from w2vcli.model.matrices import random_rows
from w2vcli.settings import resolve

RULE = {"rate": 0.1, "bias_rate": 0.2, "row_damping": 0.3, "log_x_max": np.log(10), "alpha": 0.75}
GROUP = 4


def random_state(size, dim):
    rng = np.random.default_rng(dim)
    words, contexts = (random_rows(size, dim, dim**-0.5, rng) for _ in range(2))
    return [words, contexts, rng.random((size, 2, 4), np.float32)]


def fits_of(pairs, rule):
    """The word, context, target and weight of each fit."""
    for first, second, target in pairs.tolist():
        weight = min(1, np.exp(target - rule["log_x_max"])) ** rule["alpha"]
        weight /= 2 if first == second else 1
        yield from [(first, second, target, weight), (second, first, target, weight)]


def error_of(state, i, j, target):
    words, contexts, scalars = state
    return words[i] @ contexts[j] + scalars[i, 0, 0] + scalars[j, 1, 0] - target


def loss_of(state, fits):
    return sum(weight * error_of(state, *fit) ** 2 / 2 for *fit, weight in fits)


def learn_by_numpy(pairs, state, rule):
    words, contexts, scalars = state
    loss = 0
    for start in range(0, len(pairs), GROUP):
        fits = list(fits_of(pairs[start : start + GROUP], rule))
        loss += loss_of(state, fits)
        steps = []
        for i, j, target, weight in fits:
            slope = weight * error_of(state, i, j, target)
            for own, other in ((scalars[i, 0], contexts[j]), (scalars[j, 1], words[i])):
                own[1:3] += slope**2 * np.array([1, rule["row_damping"] * (other @ other)])
            squares = np.array([scalars[i, 0, 1:3], scalars[j, 1, 1:3]])
            rates = np.array([rule["bias_rate"], rule["rate"]])
            steps.append(rates * np.clip(slope / np.sqrt(1 + squares), -1, 1))
        for (i, j, *_), step in zip(fits, steps, strict=True):
            scalars[[i, j], [0, 1], 0] -= step[:, 0]
            moves = step[0, 1] * contexts[j], step[1, 1] * words[i]
            words[i] -= moves[0]
            contexts[j] -= moves[1]
    return loss


@pytest.mark.parametrize(("dim", "count"), [(1, 1), (7, 66), (16, 64), (100, 151)])
def test_kernel_equals_numpy(isa, dim, count):
    rng = np.random.default_rng(0)
    pairs = np.array([(*rng.integers(12, size=2), rng.uniform(-2, 4)) for _ in range(count)], PAIR)
    state = random_state(12, dim)
    expected = [array.astype(np.float64) for array in state]
    loss = native.glove.learn(pairs, *state, dim, RULE)
    assert loss == pytest.approx(learn_by_numpy(pairs, expected, RULE), rel=1e-4)
    for found, wanted in zip(state, expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("count", [0.2, 3, 40])
def test_steps_follow_finite_differences(isa, count):
    pairs = np.array([(1, 0, np.log(count))], PAIR)
    state = random_state(2, 5)
    state[2][:, :, 1:3] += 99  # As later in a run, when no step is clipped.
    before = [array.astype(np.float64) for array in state]
    native.glove.learn(pairs, *state, 5, RULE)
    squares = state[2]
    rates = [
        RULE["rate"] / np.sqrt(1 + squares[:, :1, 2]),
        RULE["rate"] / np.sqrt(1 + squares[:, 1:, 2]),
        RULE["bias_rate"] / np.sqrt(1 + squares[:, :, 1]),
    ]

    def parameters(words, contexts, scalars):
        return words[:, :5], contexts[:, :5], scalars[:, :, 0]

    for old, new, rate in zip(parameters(*before), parameters(*state), rates, strict=True):
        for index, value in np.ndenumerate(old.copy()):
            losses = []
            for old[index] in (value + 1e-4, value - 1e-4):
                losses.append(loss_of(before, fits_of(pairs, RULE)))
            old[index] = value
            gradient = (losses[0] - losses[1]) / 2e-4
            assert ((old - new) / rate)[index] == pytest.approx(gradient, abs=3e-5)


def test_an_epoch_sums_the_loss_over_the_whole_matrix():
    lines = zipf_lines(40, 200)
    settings = resolve({"model": "glove", "dim": 4, "window": 3, "x_max": 5})
    learner = GloveLearner(Problem(encode(lines, 40), settings, ReadOptions(memory=0)))
    learner.weights.input[:] = np.random.default_rng(0).normal(size=(40, 4))
    at_rest = [Task(chunk, 0, start=1, stop=1) for chunk in range(len(learner.work))]
    loss = sum(learner.learn(task)[0] for task in at_rest)

    counts = plain_counts(lines, 40, distance_weights(3, settings.distance))
    scores = (learner.weights.input @ learner.weights.output.T)[counts > 0]
    counts = counts[counts > 0]
    terms = np.minimum(counts / 5, 1) ** 0.75 * (scores - np.log(counts)) ** 2 / 2
    assert loss == pytest.approx(terms.sum(), rel=1e-5)


def test_the_weights_hold_all_that_resuming_needs():
    corpus, settings = encode(zipf_lines(40, 200), 40), resolve({"model": "glove", "dim": 9})
    first, second = (GloveLearner(Problem(corpus, settings, ReadOptions())) for _ in range(2))
    tasks = [Task(chunk, 0, 0, 0) for chunk in range(len(first.work))]

    def arrays(learner):
        return list(learner.weights.arrays().values())

    list(map(first.learn, tasks))
    for saved, restored in zip(arrays(first), arrays(second), strict=True):
        restored[:] = saved
    assert list(map(first.learn, tasks)) == list(map(second.learn, tasks))
    np.testing.assert_equal(arrays(first), arrays(second))


@pytest.fixture
def topics(tmp_path):
    (tmp_path / "topics.txt").write_text(topic_text())
    return tmp_path / "topics.txt"


@pytest.mark.parametrize("dim", [10, 100])
def test_defaults_find_the_topics_of_a_small_corpus(topics, isa, dim):
    model = w2vcli.train(topics, model="glove", dim=dim, threads=1)
    assert share_of_neighbours_in_topic(model) > 0.95
    np.testing.assert_equal(model.vectors, model.weights.input + model.weights.output)


def test_one_thread_and_seed_give_the_same_bytes_in_any_memory(topics):
    def trained(**options):
        return w2vcli.train(topics, model="glove", dim=8, threads=1, **options).vectors.tobytes()

    assert trained() == trained(memory=0) != trained(seed=2)


def test_the_command_logs_a_falling_loss(w2v, topics, tmp_path):
    w2v("train", topics, "--model", "glove", "--epochs", 6, "--log", "log", "-o", "v.w2v")
    losses = [json.loads(line)["loss"] for line in (tmp_path / "log").read_text().splitlines()]
    assert len(losses) == 6
    assert losses[-1] < losses[0] / 4
    assert w2vcli.load(tmp_path / "v.w2v").weights.biases.shape == (60, 2)


@pytest.mark.parametrize("lr", [10, 1e30])
def test_a_huge_rate_is_an_error(topics, lr):
    with pytest.raises(W2VError, match="diverged"):
        w2vcli.train(topics, model="glove", lr=lr)


@pytest.mark.parametrize("model", ["glove", "svd"])
def test_words_without_neighbours(model, caplog):
    options = {"model": model, "dim": 1, "min_count": 1}
    with pytest.raises(W2VError, match="no line holds two words"):
        w2vcli.train([["a"], ["b"], ["c"]], **options)
    trained = w2vcli.train([["a", "b", "a"], ["alone"]] * 3, **options)
    assert not trained["alone"].any()
    assert trained.vectors.any()
    assert "1 of 3 words have no neighbour" in caplog.text
