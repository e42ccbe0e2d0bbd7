import math
import random
from collections import Counter
from itertools import pairwise

import pytest

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.phrases import find_and_join
from w2vcli.progress import silent
from w2vcli.text.pieces import cut_pieces, join_pieces
from w2vcli.text.settings import PhraseRule


def sample_lines(count=300):
    rng = random.Random(1)
    units = [f"w{n}" for n in range(60)] + ["new york", "new york times", "서울 시청", "끝 ."]
    return [" ".join(rng.choices(units, k=rng.randint(1, 30))) for _ in range(count)]


def reference(lines, rule):
    lines = [line.split() for line in lines]
    words = Counter(word for line in lines for word in line)
    pairs = Counter(pair for line in lines for pair in pairwise(line))

    def is_phrase(a, b):
        both, total = pairs[a, b], words.total()
        if rule.score == "npmi":
            score = math.log(both * total / words[a] / words[b]) / -math.log(both / total)
        else:
            score = (both - rule.min_count) / words[a] / words[b] * total
        return both >= rule.min_count and score > rule.threshold and "." not in (a, b)

    for line in lines:
        out = []
        for word in line:
            if out and "_" not in out[-1] and is_phrase(out[-1], word):
                out[-1] += "_" + word
            else:
                out.append(word)
        yield " ".join(out) + "\n"


@pytest.mark.parametrize(
    "rule",
    [PhraseRule("npmi", 0.5, 5), PhraseRule("npmi", 0.1, 1), PhraseRule("word2phrase", 1.0, 3)],
)
@pytest.mark.parametrize(("piece_size", "memory"), [(1 << 18, None), (64, 1 << 16)])
def test_phrases_equal_a_plain_count(rule, piece_size, memory):
    lines = sample_lines()
    text = "".join(line + "\n" for line in lines).encode()
    pieces = join_pieces(piece.strip(b" ") for piece in cut_pieces([text], piece_size))
    joined = find_and_join(pieces, rule, ReadOptions(memory=memory, threads=2), silent)
    expected = "".join(reference(lines, rule))
    assert "new_york" in expected
    assert b"".join(joined).decode() == expected


def test_phrases_from_a_pipe(w2v):
    text = "\n".join(sample_lines()).replace("new york", "New York")
    done = w2v("tokenize", "-", "--phrases", "--lowercase", stdin=text)
    assert {token for token in done.out.split() if "_" in token} == {"new_york", "서울_시청"}
    assert "found 3 phrases" in done.err  # The other, york times, always loses its york.


def test_text_too_short_for_phrases_passes_through(w2v):
    assert w2v("tokenize", "-", "--phrases", stdin="one\nnew york\n").out == "one\nnew york\n"
