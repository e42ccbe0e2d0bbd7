import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from w2vcli import native

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

W2V = str(Path(sys.executable).with_name("w2v"))
ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
"""Runs a command with no network but its own loopback, since MPI opens sockets."""


def can_isolate():
    return shutil.which("unshare") and not subprocess.run([*ISOLATED, "true"]).returncode


@pytest.fixture
def w2v(tmp_path):
    """Run the command in a scratch folder, and check its status and that it shows no traceback."""

    def run(*args, stdin=b"", status=0, env=None):
        done = subprocess.run(
            [W2V, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | (env or {}),
            timeout=300,
        )
        done.out = done.stdout.decode(errors="surrogateescape")
        done.err = done.stderr.decode(errors="surrogateescape")
        assert done.returncode == status, done.err
        assert "Traceback" not in done.err
        return done

    return run


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("W2V_DATA"):
        pytest.skip("set W2V_DATA to the folder of real corpora, evaluation sets and vector files")
    return Path(os.environ["W2V_DATA"]).resolve()


@pytest.fixture(params=native.instruction_sets())
def isa(request, monkeypatch):
    """Run a test once on each instruction set that this CPU has."""
    monkeypatch.setenv("W2V_ISA", request.param)
    forget_kernels()
    yield request.param
    forget_kernels()


def forget_kernels():
    for name in native.__all__:
        vars(native).pop(name, None)
