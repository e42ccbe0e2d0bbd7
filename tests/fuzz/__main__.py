"""Fuzz the native parsers under AddressSanitizer. Needs Clang, Cython and atheris.

Each module `fuzz_NAME.py` here is a target, with `NATIVE` (the modules of cext/ that it runs),
`seeds()` (valid inputs to start from) and `check(data)` (which raises if something is wrong).
"""

import argparse
import os
import subprocess
import sys
import sysconfig
from functools import cache
from importlib import import_module
from pathlib import Path

import atheris

HERE = Path(__file__).resolve().parent
CEXT, WORK = HERE.parents[1] / "cext", HERE.parents[1] / "build" / "fuzz"
# As in cext/meson.build: Cython's own checks would hide what the sanitizer should find.
DIRECTIVES = "boundscheck=False,wraparound=False,cdivision=True,initializedcheck=False"


@cache
def build(name):
    source = WORK / f"{name}.c"
    (pyx,) = CEXT.glob(f"*/{name}.pyx")
    cython = [sys.executable, "-m", "cython", "-X", DIRECTIVES, "-I", CEXT / "simd", pyx]
    subprocess.run([*cython, "-o", source], check=True)
    flags = ["-O1", "-g", "-DNDEBUG", "-fPIC", "-shared", "-fsanitize=address,fuzzer-no-link"]
    includes = ["-I", pyx.parent, "-I", CEXT / "simd", "-I", sysconfig.get_path("include")]
    subprocess.run(["clang", *flags, *includes, source, "-o", WORK / f"{name}.so"], check=True)


def fuzz(name, seconds):
    """Whether the target survived. What it has explored is kept for the next run."""
    target = import_module(f"fuzz_{name}")
    corpus = WORK / f"{name}-corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    for module in target.NATIVE:
        build(module)
    command = [sys.executable, HERE / "sanitized.py", name, ",".join(target.NATIVE), corpus]
    options = [
        f"-max_total_time={seconds}",
        f"-artifact_prefix={name}-",
        "-timeout=20",
        "-detect_leaks=0",
    ]
    environment = os.environ | {
        "LD_PRELOAD": f"{atheris.path()}/asan_with_fuzzer.so",
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1",
        "PYTHONMALLOC": "malloc",  # Python's pools have no guard bytes between objects.
    }
    return subprocess.run([*command, *options], cwd=WORK, env=environment).returncode == 0


def main():
    names = sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.py"))
    parser = argparse.ArgumentParser(prog="python tests/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"some of {', '.join(names)}; default all")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    options = parser.parse_args()
    if failed := [name for name in options.targets or names if not fuzz(name, options.seconds)]:
        sys.exit(f"failed: {', '.join(failed)}; the inputs are in {WORK}")


main()
