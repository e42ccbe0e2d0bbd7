"""Run benchmark topics: each is a module here with a function `run(bench)`."""

import argparse
import importlib
import os
import pkgutil
from pathlib import Path

from bench.harness import Bench
from w2vcli.resources import usable_cpus


def main() -> None:
    modules = {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}
    topics = sorted(modules - {"__main__", "harness", "inputs"})
    parser = argparse.ArgumentParser(prog="python -m bench")
    parser.add_argument("topics", nargs="*", help=f"some of {', '.join(topics)}; default all")
    parser.add_argument("--data", type=Path, default=os.environ.get("W2V_DATA"))
    parser.add_argument("--work", type=Path, default=Path("build/bench"))
    parser.add_argument("--threads", type=int, default=usable_cpus())
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=PATH")
    options = parser.parse_args()
    if options.data is None:
        parser.error("set W2V_DATA or --data to the folder with corpora/, eval/ and ner/")
    if unknown := set(options.topics) - set(topics):
        parser.error(f"no such topic: {', '.join(unknown)}")
    # These would hold the peers' BLAS to a slower kernel than the CPU's own.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    options.work.mkdir(parents=True, exist_ok=True)
    peers = {name: Path(path).resolve() for name, path in (p.split("=", 1) for p in options.peer)}
    bench = Bench(
        options.data.resolve(), options.work.resolve(), options.threads, options.repeats, peers
    )
    for topic in options.topics or topics:
        importlib.import_module(f"bench.{topic}").run(bench)


main()
