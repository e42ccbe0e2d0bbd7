"""The kernel against a NumPy reference, and the reference against finite differences."""

import importlib
import itertools

import numpy as np
import pytest
from scipy.special import expit, log_expit, log_softmax, softmax

from w2vcli import native
from w2vcli.methods.examples import Noise, Sampler
from w2vcli.methods.merge_rule import MergeRule
from w2vcli.methods.network import new_network
from w2vcli.methods.workers import Workers
from w2vcli.settings import resolve
from w2vcli.vocab import Vocab

WORDS = [first + second for first in "학교생선님" for second in "가를이는에의"]
COUNTS = 1000 // np.arange(1, len(WORDS) + 1)
METHODS = [
    {"model": model, "loss": loss, "subwords": subwords} | ({"combine": combine} if combine else {})
    for (model, combine), loss, subwords in itertools.product(
        [("skipgram", None), ("cbow", "mean"), ("cbow", "sum"), ("positional", None)],
        ["negative", "hierarchical", "softmax"],
        ["none", "jamo"],
    )
]
each_method = pytest.mark.parametrize(
    "method", METHODS, ids=lambda method: "-".join(filter(None, method.values()))
)


def settings_of(method, dim=17, window=3, neg=3):
    extra = {"neg": neg} if method.get("loss", "negative") == "negative" else {}
    extra |= {"buckets": 50, "whole_words": 3} if method.get("subwords") == "jamo" else {}
    return resolve({**method, **extra, "dim": dim, "window": window, "sample": 0})


def make(method, dim=17, window=3, neg=3, length=41, rounds=1, rate=0.05):
    rng, settings = np.random.default_rng(dim + window), settings_of(method, dim, window, neg)
    network, _ = new_network(Vocab(WORDS, COUNTS), settings)
    network = network._replace(position_rate=0.05)
    for name, matrix in network.matrices().items():
        matrix[:, :dim] = rng.normal(name == "positions", 0.5 / dim**0.25, (len(matrix), dim))
    ids = rng.integers(len(WORDS), size=length + 1, dtype=np.int32)
    ids[1], ids[length * 3 // 4 + 2 :][:1] = ids[0], -1  # A repeated word, and a line's end.
    ids[4:12] = ids[0]
    chunk = Sampler(COUNTS, settings).draw(ids, 7, (rate, rate / 2))
    shared = 2 * neg * rounds
    words = rng.integers(len(WORDS), size=(length + 2) * shared, dtype=np.int32)
    noise = Noise(words, shared, gap=1 if settings.model == "skipgram" else 2)
    return network, chunk._replace(noise=noise if network.neg else None, rounds=rounds)


def learn(network, chunk):
    return native.sgd.Worker(network, chunk.noise.shared if chunk.noise else 0, {}).learn(chunk)


@pytest.fixture
def exact(monkeypatch):
    """Products in full precision."""
    monkeypatch.setattr(native, "sgd", importlib.import_module("w2vcli.native.sgd_baseline"))


class Reference:
    """The same update in float64, a position at a time."""

    def __init__(self, network, chunk):
        self.network, self.chunk = network, chunk
        matrices = {k: m[:, : network.dim].astype(float) for k, m in network.matrices().items()}
        self.output, self.positions = matrices["output"], matrices.get("positions")
        self.input = np.concatenate([matrices[k] for k in ("input", "ngrams") if k in matrices])
        self.skipgram = network.architecture == "skipgram"
        self.means = {}  # With subwords: of each position in the window, now and when it entered.

    def bag(self, word):
        """The word's rows, and their shares of a step."""
        if not (ngrams := self.network.ngrams):
            return [word], np.ones(1)
        first, stop = ngrams.offsets[word : word + 2]
        rows = [word, *(len(WORDS) + ngrams.buckets[first:stop])]
        return rows, ngrams.shares[first + word : stop + word + 1]

    def vector(self, at):
        """A view, which steps are added to."""
        return self.means[at][0] if self.network.ngrams else self.input[self.chunk.words[at]]

    def slide(self, first, stop):
        words = self.chunk.words
        for at in [at for at in self.means if at < first]:
            (rows, shares), moved = self.bag(words[at]), np.subtract(*self.means.pop(at))
            np.add.at(self.input, rows, np.outer(shares, moved))
        for at in range(max(first, 0), min(stop, len(words))):
            mean = self.input[self.bag(words[at])[0]].mean(axis=0)
            self.means.setdefault(at, (mean, mean.copy()))

    def example(self, at):
        """The positions of the sources, each with its factor, and of the targets, with weights."""
        (before, after), window = self.chunk.widths[at].tolist(), self.network.window
        context = [other for other in range(at - before, at + after + 1) if other != at]
        if self.skipgram:
            taper = (self.network.loss != "hierarchical") / window
            return {at: 1}, {other: 1 - (abs(other - at) - 1) * taper for other in context}
        targets = {at: 1} if context else {}
        if self.positions is None:
            return dict.fromkeys(context, 1), targets
        kept = [k for k in context if int(self.chunk.dropout[at]) >> k - at + window & 1]
        return {k: self.positions[k - at + window - (k > at)] for k in kept or context}, targets

    def hidden(self, sources):
        total = sum((self.vector(at) * by for at, by in sources.items()), 0 * self.output[0])
        return total / (1 if self.network.architecture == "sum" else max(len(sources), 1))

    def cells(self, start, examples, turn):
        """Output rows in the order of their updates, each with its hits and tries by member."""
        network, chunk = self.network, self.chunk
        sizes = np.array([sum(targets.values()) for _, targets in examples])
        cells = {}
        if network.loss == "negative":
            noise, shared, gap = chunk.noise
            run, place = divmod(start // 4, gap)
            for index in range(turn, shared, chunk.rounds):
                cells["noise", index] = (
                    noise[(run // 5 * gap + place) * shared + index],
                    0 * sizes,
                    sizes * network.neg / shared,
                )
        elif network.loss == "softmax":
            cells = {row: (row, 0 * sizes, 0 * sizes) for row in range(len(WORDS))}
        span = [start, *(at for _, targets in examples for at in targets)]
        for at in range(min(span) + turn, max(span) + 1, chunk.rounds):
            takes, word = np.array([targets.get(at, 0) for _, targets in examples]), chunk.words[at]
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
        loss = -(hits * log_expit(scores) + (tries - hits) * log_expit(-scores)).sum()
        return loss, hits - tries * expit(scores)

    def learn(self):
        """The loss of the blocks that are measured, and their predictions."""
        chunk, network, total, predictions = self.chunk, self.network, 0, 0
        length, margin = len(chunk.words), 0 if self.skipgram else network.window
        scale = 1 if self.positions is None else 1 / (self.positions**2).mean(axis=0).clip(1)
        pairs = recent_pairs = 0
        for start in range(0, length, 4):
            rate = np.interp(start, [0, length], chunk.rates)
            measures = start // 4 // (chunk.noise.gap if chunk.noise else 1) % 5 == 0 or not rate
            if len(centres := chunk.words[start : start + 4]) == 4:
                pairs = sum(a == b for a, b in itertools.combinations(centres, 2))
            recent_pairs = recent_pairs if start else pairs
            rate /= 6 if pairs == 6 else max(recent_pairs, 1)
            recent_pairs, pairs = recent_pairs + (pairs - recent_pairs) / 4, 0
            self.slide(start - margin, start + 4 + margin)
            examples = [self.example(at) for at in range(start, min(start + 4, length))]
            predictions += measures * sum(sum(targets.values()) for _, targets in examples)
            hidden = np.array([self.hidden(sources) for sources, _ in examples])
            before = hidden.copy()
            for turn in range(chunk.rounds):
                if not (cells := self.cells(start, examples, turn)):
                    continue
                loss, errors = self.loss_and_errors(hidden, *cells)
                total += measures * loss
                steps = np.zeros_like(hidden)
                for row, gains in zip(cells[0], rate * errors, strict=True):
                    steps += np.outer(gains, self.output[row])
                    self.output[row] += gains @ hidden
                hidden += steps
                if self.skipgram:  # The hidden vectors are the words' own, so twins move together.
                    for at, step in enumerate(steps, start):
                        self.vector(at)[:] += step
                    hidden = before = np.array([self.hidden(sources) for sources, _ in examples])
            for centre, (sources, _) in enumerate(examples, start):
                step = (hidden - before)[centre - start] * scale
                for at, factor in sources.items():
                    self.vector(at)[:] += factor * step
                for at in sources if self.positions is not None and centre % 16 == 0 else ():
                    sources[at] += 16 * network.position_rate * step * self.vector(at)
        self.slide(length, length)
        return total, predictions


def assert_same_update(network, chunk, isa, train=learn):
    reference, start = Reference(network, chunk), Reference(network, chunk)
    expected = reference.learn()
    precision = 0.03 if isa == "avx512bf16" else 5e-4
    assert train(network, chunk) == pytest.approx(expected, rel=precision / 2)
    found = Reference(network, chunk)
    for name in ("input", "output", "positions"):
        if (wanted := getattr(reference, name)) is not None:
            moved = abs(wanted - getattr(start, name)).max()
            np.testing.assert_allclose(getattr(found, name), wanted, atol=precision * moved + 1e-6)
    assert not any(matrix[:, network.dim :].any() for matrix in network.matrices().values())


@each_method
@pytest.mark.parametrize("rounds", [1, 3])
def test_every_method_matches_the_reference(isa, method, rounds):
    assert_same_update(*make(method, rounds=rounds, rate=0.02), isa)


@pytest.mark.parametrize("model", ["skipgram", "cbow", "positional"])
@pytest.mark.parametrize("dim", [1, 32, 100, 300])
@pytest.mark.parametrize(("neg", "window"), [(1, 1), (25, 31)])
def test_awkward_sizes(isa, model, dim, neg, window):
    assert_same_update(*make({"model": model}, dim, window, neg, length=70, rate=0.002), isa)


@each_method
def test_private_copies_of_hot_rows_change_nothing_on_one_thread(exact, method):
    def with_copies(network, chunk):
        settings, workers = settings_of(method), Workers(network, 6)
        rule = MergeRule(network, settings, Sampler(COUNTS, settings))
        workers.copy_rows(rule, count=11, threads=1, start=0)
        learnt = workers.learn(chunk, 0)
        workers.settle()
        return learnt

    assert_same_update(*make(method, length=150, rate=0.02), "baseline", with_copies)


def slopes(matrix, loss, nudge=1e-5):
    found = np.zeros_like(matrix)
    for index in np.ndindex(matrix.shape):
        value = matrix[index]
        matrix[index] = value + nudge
        higher = loss()
        matrix[index] = value - nudge
        found[index] = (higher - loss()) / (2 * nudge)
        matrix[index] = value
    return found


@each_method
def test_output_rows_and_lone_input_rows_step_down_the_gradient(exact, method):
    rate = 1e-3
    network, chunk = make(method, dim=3, neg=1, length=3)
    chunk = chunk._replace(rates=(rate, rate))
    probe = Reference(network, chunk._replace(rates=(0, 0)))
    learn(network, chunk)
    after = Reference(network, chunk)
    gradient = slopes(probe.output, lambda: probe.learn()[0])
    np.testing.assert_allclose((probe.output - after.output) / rate, gradient, atol=2e-3)
    assert abs(gradient).max() > 0.02
    if network.architecture in ("skipgram", "sum") and not network.ngrams:
        gradient = slopes(probe.input, lambda: probe.learn()[0])
        np.testing.assert_allclose((probe.input - after.input) / rate, gradient, atol=2e-2)


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_positional_words_and_weights_step_down_the_gradient(exact, loss):
    """Each of the two context words takes the whole step, which is twice its gradient."""
    rate = 1e-3
    network, chunk = make({"model": "positional", "loss": loss}, dim=3, neg=1, length=3)
    network.positions[:] *= 0.5  # Small weights leave the step as it is.
    widths = np.array([[0, 2], [0, 0], [0, 0]], np.uint16)
    words, dropout = np.array([3, 9, 20], np.int32), np.zeros(3, np.uint64)
    chunk = chunk._replace(words=words, widths=widths, dropout=dropout, rates=(rate, rate))
    probe = Reference(network, chunk._replace(rates=(0, 0)))
    learn(network, chunk)
    after = Reference(network, chunk)
    for name, scale in ("input", 2), ("positions", 2 * 16 * network.position_rate):
        gradient = slopes(before := getattr(probe, name), lambda: probe.learn()[0])
        assert abs(gradient).max() > 0.01
        moved = (before - getattr(after, name)) / rate / scale
        np.testing.assert_allclose(moved, gradient, atol=2e-3)


@pytest.mark.parametrize("method", [m for m in METHODS if m["model"] != "positional"], ids=str)
def test_the_hidden_vector_moves_down_its_gradient(exact, method):
    """Each part of a mean takes the whole step, so that the mean does."""
    rate = 1e-3
    network, chunk = make(method, dim=3, neg=1, length=1)
    if ngrams := network.ngrams:  # Rows that two bags share would move twice.
        count = len(WORDS)
        ngrams.offsets[:], ngrams.buckets[:count] = range(count + 1), range(count)
        ngrams.shares[: 2 * count] = [0.5, 1.5] * count
    widths = np.array([[0, 0], [1, 1], [0, 0]], np.uint16)
    chunk = chunk._replace(words=np.array([3, 9, 20], np.int32), widths=widths, rates=(rate, rate))
    before = Reference(network, chunk)
    learn(network, chunk)
    after = Reference(network, chunk)
    before.slide(0, 3), after.slide(0, 3)
    sources, _ = example = before.example(1)
    hidden, cells = before.hidden(sources)[None], before.cells(0, [example], 0)
    gradient = slopes(hidden, lambda: before.loss_and_errors(hidden, *cells)[0])
    moved = (after.hidden(sources) - hidden) / (2 if network.architecture == "sum" else 1)
    np.testing.assert_allclose(-moved / rate, gradient, atol=5e-3)


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_huge_scores_give_the_true_loss(isa, loss):
    network, chunk = make({"loss": loss}, rate=0)
    network.input[:] *= 300
    expected = Reference(network, chunk).learn()
    assert learn(network, chunk) == pytest.approx(expected, rel=0.01 if "bf16" in isa else 1e-4)
