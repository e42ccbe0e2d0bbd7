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
ALL_ENGLISH = ["Analogies", "MEN", "WS-353", "SimLex", "Rare words"]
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

    def scores(self, vectors: object, *sets: str, limit: int | None = None) -> list[float]:
        """The score on each set, named by its path under `data`."""
        command = [W2V, "eval", vectors, *(self.data / name for name in sets), "--json", "-q"]
        command += ["--limit", limit] if limit else []
        lines = subprocess.check_output(list(map(str, command)), cwd=self.work).splitlines()
        return [json.loads(line)["score"] for line in lines]

    def english_quality(self, vectors: object) -> list[str]:
        """Google analogies on the first 30,000 words, and MEN."""
        (analogies,) = self.scores(vectors, "eval/en/questions-words.txt", limit=30_000)
        (men,) = self.scores(vectors, "eval/en/men3000.txt")
        return [f"{analogies:.1%}", f"{men:.3f}"]

    def all_english(self, vectors: object) -> list[str]:
        """The scores that `ALL_ENGLISH` names."""
        sets = (f"eval/en/{name}" for name in ("wordsim353.tsv", "simlex999.txt", "rw2034.txt"))
        pairs = [f"{score:.3f}" for score in self.scores(vectors, *sets)]
        return self.english_quality(vectors) + pairs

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
    cells: Mapping[str, Sequence[object]] | None = None,
) -> None:
    """A row a contender, with its time as a multiple of the first one's, and `cells` after."""
    first = next(iter(timings.values())).seconds
    scores = cells or dict.fromkeys(timings, ())
    rows = [
        [name, f"{seconds:.2f}", f"{seconds / first:.1f}x", f"{peak:.0f}", runs, *scores[name]]
        for name, (seconds, peak, runs) in timings.items()
    ]
    print_table(title, ["", "Seconds", "Ratio", "Peak MB", "Runs", *columns], rows)
