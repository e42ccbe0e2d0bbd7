"""Next-item hit rates on shop sessions: train without each session's last item, and predict it."""

import json
import statistics
import subprocess
from collections import Counter, defaultdict
from itertools import pairwise

from bench.harness import W2V, Bench, print_table
from w2vcli.files import read_lines

_SESSIONS = "items/ecommerce.txt.zst"
_SETTINGS = {"defaults": [], "--unordered": ["--unordered"]}


def run(bench: Bench) -> None:
    from gensim.models import Word2Vec

    sessions = [line.split() for line in read_lines(bench.data / _SESSIONS)]
    past = [session[:-1] for session in sessions]
    (bench.work / "past.txt").write_text("".join(" ".join(items) + "\n" for items in past))
    rates: dict[str, list[float]] = defaultdict(list)
    for seed in range(1, bench.repeats + 1):
        for name, options in _SETTINGS.items():
            command = [W2V, "train", "past.txt", "--min-count", 1, "--seed", seed, "--threads", 1]
            command += [*options, "-q", "-o", "items.w2v", "-o", "items.bin"]
            subprocess.run(list(map(str, command)), cwd=bench.work, check=True)
            rates[f"w2v, {name}, .w2v"].append(_hit_rate(bench, "items.w2v"))
            rates[f"w2v, {name}, .bin"].append(_hit_rate(bench, "items.bin"))
        for name, skipgram in (("CBOW", 0), ("skip-gram", 1)):
            peer = Word2Vec(past, min_count=1, sg=skipgram, seed=seed, workers=1)
            peer.wv.save_word2vec_format(str(bench.work / "peer.bin"), binary=True)
            rates[f"gensim, {name}"].append(_hit_rate(bench, "peer.bin"))
    rates["counting successors"].append(_by_counting(sessions))
    rows = [
        [name, *(f"{summary(found):.3f}" for summary in (statistics.mean, min, max))]
        for name, found in rates.items()
    ]
    print_table("Next item, hit rate at 10", ["", "Mean", "Lowest", "Highest"], rows)


def _hit_rate(bench: Bench, vectors: str) -> float:
    command = [W2V, "eval", vectors, "--next", bench.data / _SESSIONS, "--json"]
    return float(json.loads(subprocess.check_output(command, cwd=bench.work))["score"])


def _by_counting(sessions: list[list[str]]) -> float:
    successors: dict[str, Counter[str]] = defaultdict(Counter)
    for session in sessions:
        for item, following in pairwise(session[:-1]):
            if following != item:
                successors[item][following] += 1
    return statistics.mean(
        last in dict(successors[before].most_common(10)) for *_, before, last in sessions
    )
