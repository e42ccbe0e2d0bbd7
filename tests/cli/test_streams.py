"""Standard streams that are closed, full or appended to, and readers that leave early."""

import os
import pty
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import W2V
from synthetic_korean import sentences

import w2vcli
from w2vcli.corpus.options import ReadOptions
from w2vcli.formats.registry import formats_for
from w2vcli.train.outputs import Failures, Outputs

TRAIN = "train c.txt --dim 8 --epochs 2"
needs_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")


@pytest.fixture
def shell(tmp_path):
    """Run `w2v ARGS` in a shell, with stdout a pipe whose reader has gone."""
    (tmp_path / "c.txt").write_text("\n".join(sentences(300)))
    (tmp_path / "v.txt").write_text("2 2\n학교 1 0\n병원 0 1\n")

    def run(args, status=0):
        reader, writer = os.pipe()
        os.close(reader)
        command = ["sh", "-c", f'exec "$0" {args}', W2V]
        done = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr
        return done.stderr.decode()

    return run


@pytest.mark.parametrize(
    "args",
    [
        "-o - -o m.bin",
        "--log - -o m.bin",
        "--log /dev/stdout -o m.bin",
        "--validate c.txt -o m.bin 2>&1",
        "-o m.bin <&- >&- 2>&-",
        pytest.param("--validate c.txt -o m.bin 2>/dev/full", marks=needs_full),
    ],
)
def test_a_dead_stream_does_not_cost_the_model(shell, tmp_path, args):
    shell(f"{TRAIN} {args}")
    assert w2vcli.load(tmp_path / "m.bin").dim == 8


@needs_full
def test_a_dead_stream_does_not_hide_an_error(shell):
    assert "No space" in shell(f"{TRAIN} --log - -o /dev/full --format text", status=1)
    shell("query missing.bin a 2>&1", status=1)


@pytest.mark.parametrize(
    "args",
    ["query v.txt <&-", "query v.txt 학교 >&-", pytest.param("-h >/dev/full", marks=needs_full)],
)
def test_a_stream_that_is_needed_and_unusable_is_an_error(shell, args):
    assert shell(args, status=1).startswith("w2v: error: ")


def test_a_named_descriptor_is_appended_to(shell, tmp_path):
    (tmp_path / "all").write_text("before\n")
    shell("export v.txt -o /dev/stdout --format glove --limit 1 >>all")
    assert (tmp_path / "all").read_text().split()[:2] == ["before", "학교"]


def test_a_vector_file_cannot_drive_a_terminal(tmp_path):
    (tmp_path / "v.txt").write_text("1 2\n\x1b[2J학교 1 0\n")
    screen, terminal = pty.openpty()
    subprocess.run([W2V, "export", tmp_path / "v.txt", "-o", "-"], stdout=terminal, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb") as shown:
        assert [shown.readline(), shown.readline()][1].decode().startswith("\\x1b[2J학교 1")


@pytest.mark.parametrize("command", [["tokenize"], ["embed", "v.txt"]])
def test_no_bar_is_drawn_over_data_on_a_terminal(tmp_path, command):
    (tmp_path / "v.txt").write_text("2 2\n학교 1 0\n병원 0 1\n")
    (tmp_path / "c.txt").write_text("학교\n")
    screen, terminal = pty.openpty()
    streams = {"stdout": terminal, "stderr": terminal, "env": os.environ | {"TERM": "xterm"}}
    subprocess.run([W2V, *command, "c.txt"], cwd=tmp_path, check=True, **streams)
    os.close(terminal)
    with os.fdopen(screen, "rb") as shown:
        assert shown.readline().decode().startswith(("학교", "1\t"))


def test_help_shows_no_python_types_and_breaks_no_choice(w2v):
    shown = w2v("train", "-h", env={"COLUMNS": "80"}).out
    assert not re.search(r"<(bool|str|int|float|list)", shown)
    assert re.search("binary,.*projector,", shown, re.DOTALL)


def test_an_output_that_fails_does_not_cost_the_others(shell, tmp_path):
    outputs = Outputs([tmp_path / "gone/a.bin", tmp_path / "b.bin"])
    outputs.save(w2vcli.load(tmp_path / "v.txt"), failures := Failures(), ReadOptions())
    assert "a.bin: cannot write" in failures.messages[0]
    assert w2vcli.load(tmp_path / "b.bin").words == ["학교", "병원"]


def test_a_format_is_only_for_the_outputs_that_it_suits():
    assert formats_for(["m.w2v", "m.bin", "m.vec"], "fasttext") == ["w2v", "fasttext", "text"]
    assert formats_for(["-", "m.w2v"], "binary") == ["binary", "w2v"]
    assert formats_for(["m.txt"], "binary") == ["binary"]
    with pytest.raises(w2vcli.UsageError, match="suits none"):
        formats_for(["m.w2v", "m.bin"], "glove")


def test_words_in_arguments_are_utf8_in_an_ascii_locale(shell, w2v):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert w2v("explain", "v.txt", "학교", "--context", "병원", env=env).out.startswith("병원\t")
    assert w2v("vocab", "c.txt", "--contrast", "학교", "병원", env=env).out


@pytest.mark.parametrize(
    "args", ["tokenize raw >raw/out", "vocab raw 2>>raw/log", "query v.txt 학교 >>v.txt"]
)
def test_a_command_does_not_read_its_own_output(shell, tmp_path, args):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/a.txt").write_text("some text")
    shell(args, status=2)
    assert (tmp_path / "v.txt").read_text().count("\n") == 3


def test_stdout_by_name_may_be_a_file(shell, tmp_path):
    shell("tokenize c.txt -o /dev/stdout >tokens")
    assert (tmp_path / "tokens").read_text().count("\n") == 300


@pytest.mark.parametrize("module", ["w2vcli", "typer", "numpy"])
def test_ctrl_c_during_an_import_kills_quietly(module):
    script = (
        "import signal, sys, _w2v_start\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"sys.addaudithook(lambda e, a: e == 'import' and a[0] == {module!r} "
        "and signal.raise_signal(signal.SIGINT))\n"
        "_w2v_start.main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "info", "v.bin"], capture_output=True)
    assert (done.returncode, done.stderr) == (-signal.SIGINT, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
@pytest.mark.parametrize("megabytes", [100, 320])
def test_a_tight_ulimit_gives_an_error_and_no_hang(shell, tmp_path, megabytes):
    command = f'ulimit -v {megabytes}000; exec "$0" train c.txt --model svd --dim 4 -o m.txt.zst'
    done = subprocess.run(["sh", "-c", command, W2V], cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode == 1 and b"Traceback" not in done.stderr
    assert b"memory" in done.stderr.lower()
