"""`train --distributed`: speed and quality by the number of ranks, and what a merge costs.

Jobs run in a network namespace that has only loopback. Run as a script, this file is one rank that
times its merges.
"""

import atexit
import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.harness import W2V, Bench, Run, print_race, print_table

_ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
_MPIEXEC = Path(sys.executable).with_name("mpiexec")
_TCP = {
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "MPIR_CVAR_NOLOCAL": "1",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
}


def run(bench: Bench) -> None:
    if not _MPIEXEC.exists() or subprocess.run([*_ISOLATED, "true"]).returncode:
        print("cluster: skipped; it needs the mpich wheel and `unshare -rn`")
        return
    runs = {
        "2 ranks": Run(_command(bench, 2)),
        "2 ranks over TCP": Run(_command(bench, 2), _TCP),
        "1 rank": Run(_command(bench, 1)),
    }
    print_race("Ranks of one thread, English, 5 epochs", bench.race(runs))

    rows = [[1, bench.basket_cells("ranks-1.bin")[-1], *["-"] * 4]]
    for ranks in (2, 8, 32):
        command = _command(bench, ranks, [sys.executable, "-m", __name__])
        spent = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))
        each = {name: total / spent["merges"] for name, total in spent.items()}
        costs = each["sent"] / 1e6, each["received"] / 1e6, each["seconds"] * 1e3
        basket = bench.basket_cells(f"ranks-{ranks}.bin")[-1]
        rows.append([ranks, basket, spent["merges"], *(f"{cost:.0f}" for cost in costs)])
    header = ["Ranks", "Basket", "Merges", "MB sent", "MB received", "CPU ms beside MPI"]
    print_table("Quality, and the mean cost of a merge to rank 0, English, 5 epochs", header, rows)


def _command(bench: Bench, ranks: int, program: Sequence[object] = (W2V,)) -> list[str]:
    options = ["--distributed", "--threads", 1, "--epochs", 5, "--quiet"]
    files = [bench.corpus("en"), "-o", bench.work / f"ranks-{ranks}.bin"]
    return list(map(str, [*_ISOLATED, _MPIEXEC, "-n", ranks, *program, "train", *files, *options]))


def _be_a_metered_rank() -> None:
    from w2vcli.cli.app import main
    from w2vcli.cluster.rounds import Rounds
    from w2vcli.cluster.world import World

    spent: defaultdict[str, float] = defaultdict(int)
    merge, exchange = Rounds._merge, World.exchange

    def metered_merge(rounds: Rounds, done: float) -> None:
        started = time.process_time()
        merge(rounds, done)
        spent["seconds"] += time.process_time() - started
        spent["merges"] += 1

    def metered_exchange(world: World, parts: Any, into: Any) -> Any:
        started = time.process_time()
        counts = exchange(world, parts, into)
        spent["seconds"] -= time.process_time() - started
        spent["sent"] += sum(part.nbytes for part in parts) - parts[world.rank].nbytes
        spent["received"] += int(counts.sum() - counts[world.rank]) * into[0, 0].nbytes
        return counts

    Rounds._merge, World.exchange = metered_merge, metered_exchange
    if os.environ["PMI_RANK"] == "0":
        atexit.register(lambda: print(json.dumps(spent)))
    main()


if __name__ == "__main__":
    _be_a_metered_rank()
