"""Timing whole processes side by side, and printing the result as a Markdown table."""

import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

W2V = Path(sys.executable).with_name("w2v")
ANALOGIES = {"Google": "questions-words.txt", "MSR": "msr-analogies.txt"}
PAIRS = {
    "MEN": "men3000.txt",
    "WS-353": "wordsim353.tsv",
    "SimLex": "simlex999.txt",
    "SimVerb": "simverb3500.txt",
    "RW": "rw2034.txt",
    "MTurk": "mturk771.txt",
}
BASKET = [*ANALOGIES, *PAIRS, "Basket"]
_SLOW_SECONDS = 30
# A child starts with its parent's peak memory, so a small process stands between.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Run(NamedTuple):
    """One contender: a command, or a line for the shell."""

    command: Sequence[object] | str
    env: Mapping[str, str] = {}


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    runs: int


@dataclass(frozen=True)
class Bench:
    data: Path
    """Holds corpora/, eval/ and ner/."""
    work: Path
    """Commands run here, and prepared inputs are kept here."""
    threads: int
    repeats: int
    peers: Mapping[str, Path]
    """Other tools by name; a topic skips a peer that was not given."""

    def corpus(self, language: str) -> Path:
        """The shards of `en` or `ko` as one plain file, which every peer can read."""
        from w2vcli.files import open_input, open_output

        plain = self.work / f"{language}.txt"
        if not plain.exists():
            with open_output(plain) as joined:
                for shard in sorted(self.data.glob(f"corpora/{language}-*")):
                    with open_input(shard) as text:
                        joined.writelines(text)
        return plain

    def race(self, runs: Mapping[str, Run]) -> dict[str, Timing]:
        """Medians over interleaved repeats, so that noise hits all alike. Slow runs go once."""
        samples: dict[str, list[tuple[float, float]]] = {name: [] for name in runs}
        for _ in range(self.repeats):
            for name, taken in samples.items():
                if not taken or taken[0][0] < _SLOW_SECONDS:
                    taken.append(self._time(runs[name]))
        return {
            name: Timing(*map(statistics.median, zip(*taken, strict=True)), runs=len(taken))
            for name, taken in samples.items()
        }

    def scores(self, vectors: object, *sets: object, option: str = "-q") -> list[float]:
        """The score on each set, named by its path under `data`."""
        command = [W2V, "eval", vectors, *(self.data / str(name) for name in sets), "--json"]
        output = subprocess.check_output(list(map(str, [*command, "-q", option])), cwd=self.work)
        return [json.loads(line)["score"] for line in output.splitlines()]

    def basket(self, vectors: object, folder: object = "eval/en") -> list[float]:
        """The scores that `BASKET` names: eight English sets, then their mean."""
        analogies, pairs = ([f"{folder}/{n}" for n in of.values()] for of in (ANALOGIES, PAIRS))
        scores = self.scores(vectors, *analogies, option="--limit=30000")
        scores += self.scores(vectors, *pairs, option="--no-subwords")
        return [*scores, statistics.mean(scores)]

    def basket_cells(self, vectors: object) -> list[str]:
        return cells(self.basket(vectors))

    def _time(self, run: Run) -> tuple[float, float]:
        command = ["sh", "-c", run.command] if isinstance(run.command, str) else run.command
        done = subprocess.run(
            [sys.executable, "-S", "-c", _STOPWATCH, *map(str, command)],
            cwd=self.work,
            env=os.environ | dict(run.env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            sys.exit(f"{run.command} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
        seconds, kilobytes = map(float, done.stdout.split())
        return seconds, kilobytes / 1024


def cells(scores: Iterable[float]) -> list[str]:
    return [f"{score:.3f}" for score in scores]


def w2v(*args: object, **env: str) -> Run:
    return Run([W2V, *args], env)


def python(code: str) -> Run:
    return Run([sys.executable, "-c", code])


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def print_race(
    title: str,
    timings: Mapping[str, Timing],
    columns: Sequence[str] = (),
    after: Mapping[str, Sequence[object]] | None = None,
) -> None:
    """A row a contender, with its time as a multiple of the first's, then its cells `after`."""
    first = next(iter(timings.values())).seconds
    scores = after or dict.fromkeys(timings, ())
    rows = [
        [name, f"{seconds:.2f}", f"{seconds / first:.1f}x", f"{peak:.0f}", runs, *scores[name]]
        for name, (seconds, peak, runs) in timings.items()
    ]
    print_table(title, ["", "Seconds", "Ratio", "Peak MB", "Runs", *columns], rows)
