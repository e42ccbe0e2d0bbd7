"""Small corpora, and their co-occurrences counted the plain way."""

import numpy as np

from w2vcli.corpus.encoded import LINE_END, EncodedCorpus
from w2vcli.vocab import Vocab


def encode(lines, size):
    """A corpus of lines of ids, whose words are w0, w1 and so on."""
    ids = np.array([word for line in lines for word in (*line, LINE_END)], np.int32)
    vocab = Vocab([f"w{row}" for row in range(size)], np.bincount(ids[ids >= 0], minlength=size))
    return EncodedCorpus.from_ids(vocab, np.array_split(ids, 3))


def zipf_lines(size, count, longest=20, seed=0):
    rng = np.random.default_rng(seed)
    odds = 1 / np.arange(1, size + 1)
    lengths = rng.integers(1, longest + 1, count)
    return [rng.choice(size, length, p=odds / odds.sum()).tolist() for length in lengths]


def topic_text(topics=4, words=15, lines=2000):
    """Each line draws most of its words from one topic, which a word's first letter names."""
    rng = np.random.default_rng(0)
    own = rng.integers(topics, size=(lines, 1))
    letters = np.where(rng.random((lines, 12)) < 0.8, own, rng.integers(topics, size=(lines, 12)))
    return "".join(
        " ".join(f"{chr(97 + letter)}{rng.integers(words)}" for letter in line) + "\n"
        for line in letters
    )


def share_of_neighbours_in_topic(model):
    answers = model.neighbours_batch(model.words, 5)
    pairs = zip(model.words, answers, strict=True)
    return np.mean([other[0] == word[0] for word, found in pairs for other, _ in found])


def plain_counts(lines, size, weights):
    counts = np.zeros((size, size))
    for line in lines:
        for distance, weight in enumerate(weights, 1):
            for left, right in zip(line, line[distance:], strict=False):
                counts[left, right] += weight
                counts[right, left] += weight
    return counts


def dense(bands, size):
    matrix = np.zeros((size, size))
    for rows, starts, columns, values in bands:
        np.add.at(matrix, (rows.repeat(np.diff(starts)), columns), values)
    assert np.count_nonzero(matrix) == sum(len(band[2]) for band in bands)
    return matrix
