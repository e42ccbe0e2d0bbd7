"""The kernel against a NumPy reference, and the reference against finite differences."""

import itertools

import numpy as np
import pytest
from scipy.special import expit, log_expit, log_softmax, softmax

from w2vcli import native
from w2vcli.methods.hot_rows import Lender
from w2vcli.methods.network import Chunk, Noise, new_network
from w2vcli.native.sampling import draw_windows
from w2vcli.settings import resolve
from w2vcli.vocab import Vocab

WORDS = [first + second for first in "학교생선님" for second in "가를이는에의"]
METHODS = [
    {"model": model, "loss": loss, "subwords": subwords, "combine": combine}
    for (model, combine), loss, subwords in itertools.product(
        [("skipgram", None), ("cbow", "mean"), ("cbow", "sum")],
        ["negative", "hierarchical", "softmax"],
        ["none", "jamo"],
    )
]
each_method = pytest.mark.parametrize(
    "method", METHODS, ids=lambda method: "-".join(filter(None, method.values()))
)


def make(method, dim=17, window=3, neg=3, length=41, rounds=1, rate=0.05):
    rng = np.random.default_rng(dim + window)
    extra = {"neg": neg} if method.get("loss", "negative") == "negative" else {}
    extra |= {"buckets": 50} if method.get("subwords") == "jamo" else {}
    vocab = Vocab(WORDS, 1000 // np.arange(1, len(WORDS) + 1))
    network, _ = new_network(vocab, resolve({**method, **extra, "dim": dim}))
    for matrix in matrices(network):
        matrix[:, :dim] = rng.normal(0, 0.5 / dim**0.25, (len(matrix), dim))
    ids = rng.integers(len(WORDS), size=length + 1, dtype=np.int32)
    ids[1], ids[length * 3 // 4 + 2 :][:1] = ids[0], -1  # A repeated word, and a line's end.
    ids[4:7] = ids[0]
    words, reach = draw_windows(ids, np.full(len(WORDS), 2**32 - 1, np.uint32), window, 7)
    shared, fresh = 2 * neg * rounds, 2 * rounds
    noise = Noise(rng.integers(len(WORDS), size=3 * length + shared, dtype=np.int32), shared, fresh)
    return network, Chunk(words, reach, (rate, rate / 2), noise, rounds)


def matrices(network):
    return [network.input, network.output, *([network.ngrams.rows] if network.ngrams else [])]


class Reference:
    """The same update in float64, a position at a time."""

    def __init__(self, network, chunk):
        self.network, self.chunk = network, chunk
        inputs, self.output, *ngrams = (
            m[:, : network.dim].astype(float) for m in matrices(network)
        )
        self.input = np.concatenate([inputs, *ngrams])

    def bag(self, word):
        if not self.network.ngrams:
            return [word]
        _, offsets, buckets = self.network.ngrams
        return [word, *(len(WORDS) + buckets[offsets[word] : offsets[word + 1]])]

    def example(self, at):
        """The positions of the sources and of the targets."""
        before, after = self.chunk.reach[at].tolist()
        context = [other for other in range(at - before, at + after + 1) if other != at]
        return (context, [at]) if self.network.combine else ([at], context)

    def hidden(self, sources):
        vectors = [self.input[self.bag(self.chunk.words[at])].mean(axis=0) for at in sources]
        return (np.mean if self.network.combine == "mean" else np.sum)(vectors, axis=0)

    def cells(self, start, examples, turn):
        """Output rows in the order of their updates, each with its hits and tries by member."""
        network, chunk = self.network, self.chunk
        sizes = np.array([len(targets) for _, targets in examples])
        cells = {}
        if network.loss == "negative":
            noise, shared, fresh = chunk.noise
            for index in range(turn, shared, chunk.rounds):
                cells["noise", index] = (
                    noise[start // 4 * fresh + index],
                    0 * sizes,
                    sizes * network.neg / shared,
                )
        elif network.loss == "softmax":
            cells = {row: (row, 0 * sizes, 0 * sizes) for row in range(len(WORDS))}
        span = [start, *(at for _, targets in examples for at in targets)]
        for at in range(min(span) + turn, max(span) + 1, chunk.rounds):
            takes, word = np.array([at in targets for _, targets in examples], int), chunk.words[at]
            if network.loss == "negative":
                cells[at] = word, takes, takes
                continue
            path = [(word, 1)]
            if network.paths:
                way = slice(*network.paths.offsets[word : word + 2])
                path = zip(network.paths.nodes[way], network.paths.turns[way], strict=True)
            for row, hit in path:
                _, hits, tries = cells.get(row, (row, 0, 0))
                cells[row] = row, hits + takes * hit, tries + takes
        return [np.array(column) for column in zip(*cells.values(), strict=True)]

    def loss_and_errors(self, hidden, rows, hits, tries):
        scores = self.output[rows] @ hidden.T
        if self.network.loss == "softmax":
            loss = -(hits * log_softmax(scores, axis=0)).sum()
            return loss, hits - hits.sum(axis=0) * softmax(scores, axis=0)
        losses = -(hits * log_expit(scores) + (tries - hits) * log_expit(-scores)).sum(axis=1)
        if self.network.loss == "negative":  # Only new noise words count, and stand for the rest.
            shared, fresh = (count // self.chunk.rounds for count in self.chunk.noise[1:])
            losses[:shared] *= np.repeat([0, shared / fresh], [shared - fresh, fresh])
        return losses.sum(), hits - tries * expit(scores)

    def learn(self):
        chunk, total = self.chunk, 0
        length = len(chunk.words)
        for start in range(0, length, 4):
            rate = np.interp(start, [0, length], chunk.rates)
            if len(centres := chunk.words[start : start + 4]) == 4:
                rate /= max(sum(a == b for a, b in itertools.combinations(centres, 2)), 1)
            examples = [self.example(at) for at in range(start, min(start + 4, length))]
            hidden = np.array([self.hidden(sources) for sources, _ in examples])
            before = hidden.copy()
            for turn in range(chunk.rounds):
                if not (cells := self.cells(start, examples, turn)):
                    continue
                loss, errors = self.loss_and_errors(hidden, *cells)
                total += loss
                steps = np.zeros_like(hidden)
                for row, gains in zip(cells[0], rate * errors, strict=True):
                    steps += np.outer(gains, self.output[row])
                    self.output[row] += gains @ hidden
                if self.network.combine or self.network.ngrams:
                    hidden += steps
                else:  # The hidden vectors are the rows themselves, so twins move together.
                    words = chunk.words[start : start + 4]
                    np.add.at(self.input, words, steps)
                    hidden = before = self.input[words]
            for (sources, _), step in zip(examples, hidden - before, strict=True):
                for at in sources:
                    bag = self.bag(chunk.words[at])
                    paces = self.network.paces[bag] if self.network.ngrams else np.ones(1)
                    np.add.at(self.input, bag, np.outer(paces / paces.mean(), step))
        return total


def assert_same_update(network, chunk, hot_rows=0):
    reference = Reference(network, chunk)
    expected_loss = reference.learn()
    lender = Lender(network, 1 / np.arange(1, len(WORDS) + 1), hot_rows)
    with lender.borrow() as hot:
        loss, predictions = native.sgd.learn(network, chunk._replace(hot=hot))
    lender.settle()
    assert predictions == (len(chunk.words) if network.combine else chunk.reach.sum())
    assert loss == pytest.approx(expected_loss, rel=1e-4)
    inputs, output, *ngrams = matrices(network)
    for found, expected in (
        (np.concatenate([inputs, *ngrams]), reference.input),
        (output, reference.output),
    ):
        np.testing.assert_allclose(found[:, : network.dim], expected, atol=1e-4)
        assert not found[:, network.dim :].any()


@each_method
@pytest.mark.parametrize("rounds", [1, 3])
def test_every_method_matches_the_reference(isa, method, rounds):
    assert_same_update(*make(method, rounds=rounds))


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("dim", [1, 17, 32, 300])
@pytest.mark.parametrize(("neg", "window"), [(1, 1), (25, 1), (1, 40), (25, 40)])
def test_awkward_sizes(isa, model, dim, neg, window):
    assert_same_update(*make({"model": model}, dim, window, neg, length=70, rate=0.002))


@each_method
def test_private_copies_of_hot_rows_change_nothing_on_one_thread(isa, method):
    assert_same_update(*make(method, length=150, rate=0.02), hot_rows=11)


@each_method
def test_steps_follow_the_finite_difference_gradient(method):
    rate, nudge = 1e-3, 1e-5
    network, chunk = make(method, dim=3, neg=1, length=3)
    chunk = chunk._replace(rates=(rate, rate))
    probe = Reference(network, chunk._replace(rates=(0, 0)))
    native.sgd.learn(network, chunk)
    after = Reference(network, chunk)

    def gradient(matrix):
        slopes = np.zeros_like(matrix)
        for index in np.ndindex(matrix.shape):
            value = matrix[index]
            matrix[index] = value + nudge
            higher = probe.learn()
            matrix[index] = value - nudge
            slopes[index] = (higher - probe.learn()) / (2 * nudge)
            matrix[index] = value
        return slopes

    np.testing.assert_allclose(
        (probe.output - after.output) / rate, gradient(probe.output), atol=2e-3
    )
    if method["combine"] != "mean" and method["subwords"] == "none":
        np.testing.assert_allclose(
            (probe.input - after.input) / rate, gradient(probe.input), atol=2e-2
        )


@each_method
def test_the_hidden_vector_moves_down_its_gradient(method):
    """Each part of a mean takes the whole step, so that the mean does."""
    rate, nudge = 1e-3, 1e-5
    network, chunk = make(method, dim=3, neg=1, length=1)
    if network.ngrams:  # Rows that two bags share would move twice.
        count = len(WORDS)
        network.ngrams.offsets[:], network.ngrams.buckets[:count] = range(count + 1), range(count)
    reach = np.array([[0, 0], [1, 1], [0, 0]], np.uint16)
    chunk = chunk._replace(words=np.array([3, 9, 20], np.int32), reach=reach, rates=(rate, rate))
    before = Reference(network, chunk)
    native.sgd.learn(network, chunk)
    example = before.example(1)
    hidden, cells = before.hidden(example[0])[None], before.cells(0, [example], 0)
    slopes = [
        np.subtract(*(before.loss_and_errors(hidden + way, *cells)[0] for way in (step, -step)))
        for step in nudge * np.eye(3)
    ]
    moved = Reference(network, chunk).hidden(example[0]) - hidden[0]
    moved /= len(example[0]) if network.combine == "sum" else 1
    np.testing.assert_allclose(-moved / rate, np.array(slopes) / (2 * nudge), atol=5e-3)


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_huge_scores_give_the_true_loss(isa, loss):
    network, chunk = make({"loss": loss}, rate=0)
    network.input[:] *= 300
    expected = Reference(network, chunk).learn()
    assert native.sgd.learn(network, chunk)[0] == pytest.approx(expected, rel=1e-4)
