"""How much of a process's work more cores cannot share, measured on any Linux machine.

The process is told that it has `cores` cores, and is held to one. All of its runnable threads then
advance at the same rate, as they would on a core each, and other load changes nothing, since only
CPU time is counted. Contention for memory and caches is not seen.
"""

import os
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bench.harness import Bench, print_table
from bench.inputs import derived

_COPIES = 10
_CORES = 64
_SAMPLE_SECONDS = 0.004
_START = """
import atexit, os, sys, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
import gil_sampler
before = time.process_time()
gil_sampler.start()

@atexit.register
def report():
    under_gil = before + gil_sampler.stop() * (time.process_time() - before)
    with open("gil-seconds", "w") as file:
        print(under_gil, file=file)

import w2vcli.resources
w2vcli.resources.usable_cpus = lambda: {cores}
"""


class Shares(NamedTuple):
    """Seconds of CPU time."""

    work: float
    under_gil: float
    serial: float
    """As in Amdahl's law: what, on one core beside perfectly shared work, idles as many cores.

    A stage that keeps only a few threads busy counts in part. Start-up is in `under_gil` too.
    """
    projected: float
    """The wall time on `cores` cores, if only the GIL and idle threads held it back."""

    def cells(self) -> list[str]:
        shares = (f"{part:.2f} ({part / self.work:.1%})" for part in (self.under_gil, self.serial))
        return [f"{self.work:.1f}", *shares, f"{self.projected:.2f}"]


COLUMNS = ["CPU seconds", "Under the GIL", "Serial", "Projected seconds"]


def run(bench: Bench) -> None:
    text = bench.corpus("en")
    corpora = {
        "one plain file": [derived(bench, "en10.txt", lambda: [text.read_bytes()] * _COPIES)],
        f"{_COPIES} zstd shards": [next(bench.data.glob("corpora/en-*"))] * _COPIES,
    }
    options = ["--min-count", 5 * _COPIES, "--threads", _CORES, "-q", "-o", "shares.bin"]
    rows = (
        [name, *of_command(bench, _CORES, "train", *files, *options).cells()]
        for name, files in corpora.items()
    )
    print_table(
        f"`w2v train` on {_COPIES} times en.txt, with {_CORES} threads", ["", *COLUMNS], rows
    )


def of_command(bench: Bench, cores: int, *args: object) -> Shares:
    """Of `w2v ARGS`."""
    arguments = ["w2v", *map(str, args)]
    return of_code(bench, cores, f"sys.argv = {arguments}\nfrom w2vcli.cli.app import main\nmain()")


def of_code(bench: Bench, cores: int, code: str) -> Shares:
    _build_sampler(bench.work)
    command = [sys.executable, "-c", _START.format(cores=cores) + code]
    work = projected = 0.0
    with subprocess.Popen(command, cwd=bench.work, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            time.sleep(_SAMPLE_SECONDS)
            with suppress(OSError):
                spent = _cpu_seconds(process.pid) - work
                running = max(_runnable_threads(process.pid), 1)
                work += spent
                projected += spent / min(running, cores)
    if process.returncode:
        sys.exit(f"{code} failed")
    under_gil = float((bench.work / "gil-seconds").read_text())
    serial = (projected - work / cores) / (1 - 1 / cores)
    return Shares(work, under_gil, serial, max(projected, under_gil))


def _cpu_seconds(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid gives.


def _runnable_threads(pid: int) -> int:
    count = 0
    for thread in os.scandir(f"/proc/{pid}/task"):
        with suppress(OSError), open(f"{thread.path}/stat", "rb", buffering=0) as status:  # noqa: PTH123
            count += b") R " in status.read(64)
    return count


def _build_sampler(folder: Path) -> None:
    source, module = Path(__file__).with_name("gil_sampler.pyx"), folder / "gil_sampler.so"
    if not module.exists():
        generated, headers = module.with_suffix(".c"), sysconfig.get_path("include")
        subprocess.check_call([sys.executable, "-m", "cython", "-3", source, "-o", generated])
        subprocess.check_call(["cc", "-shared", "-fPIC", "-I", headers, generated, "-o", module])
