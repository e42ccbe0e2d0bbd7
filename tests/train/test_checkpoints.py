"""Long jobs: whatever stops one, nothing is lost, and resuming gives the same bytes."""

import resource
import signal
import subprocess
import time

import pytest
from conftest import W2V
from synthetic_korean import sentences

import w2vcli

RESUME = ["--checkpoint", "k.w2v", "--resume"]


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "c.txt").write_text("\n".join(sentences(12_000)))


def job(*more, epochs=12):
    return ["train", "c.txt", "--threads", "1", "--epochs", str(epochs), "--sample", "0", *more]


def start_and_wait_for(name, args, folder):
    process = subprocess.Popen([W2V, *args], cwd=folder, stderr=subprocess.PIPE, text=True)
    while not (folder / name).exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    return process


@pytest.mark.parametrize(
    ("stop", "status", "method"),
    [
        (signal.SIGKILL, -9, ["--dim", "300"]),
        (signal.SIGINT, -2, ["--subwords", "jamo"]),
        (signal.SIGTERM, -15, ["--model", "cbow", "--loss", "hierarchical", "--dim", "400"]),
    ],
)
def test_a_stopped_run_resumes_to_the_same_bytes(w2v, tmp_path, stop, status, method):
    w2v(*job(*method, "-o", "whole.w2v", "--log", "whole.log"))
    args = job(*method, "-o", "v.w2v", "--log", "v.log", *RESUME)
    if stop == signal.SIGKILL:
        process = start_and_wait_for("k.w2v", [*args, "--checkpoint-every", "0"], tmp_path)
    else:
        process = start_and_wait_for("v.log", args, tmp_path)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status and not (tmp_path / "v.w2v").exists()
    position = w2vcli.load(tmp_path / "k.w2v").checkpoint["position"]
    assert (0, 0) < (position["epoch"], position["chunks"]) < (12, 0)

    assert "--resume" in w2v(*args[:-1], status=1).err
    for _ in range(2):  # The second time, the checkpoint is of a finished run.
        w2v(*args)
        assert (tmp_path / "v.w2v").read_bytes() == (tmp_path / "whole.w2v").read_bytes()
        assert (tmp_path / "v.log").read_bytes() == (tmp_path / "whole.log").read_bytes()
    assert not list(tmp_path.glob(".*"))


def test_glove_resumes_to_the_same_bytes(tmp_path):
    def stop_midway(status):
        if status.stage == "Training" and status.done > status.total / 3:
            signal.raise_signal(signal.SIGINT)

    options = {"model": "glove", "dim": 8, "threads": 1, "epochs": 9}
    resume = {"checkpoint": tmp_path / "k.w2v", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        w2vcli.train(tmp_path / "c.txt", progress=stop_midway, **options, **resume)
    resumed = w2vcli.train(tmp_path / "c.txt", **options, **resume)
    assert (resumed.vectors == w2vcli.train(tmp_path / "c.txt", **options).vectors).all()


def test_a_run_resumes_with_other_threads(w2v, tmp_path):
    args = job("--dim", "300", "-o", "v.w2v", "--log", "v.log", *RESUME)
    process = start_and_wait_for("k.w2v", [*args, "--checkpoint-every", "0"], tmp_path)
    process.kill()
    process.communicate()
    w2v(*args, "--threads", 6)
    state = w2vcli.load(tmp_path / "k.w2v").checkpoint
    assert state["chunks"] == 64 and len(state["position"]["records"]) == 12


def test_resuming_another_run_names_the_difference(w2v, tmp_path):
    w2v(*job(*RESUME, "-o", "v.w2v", epochs=1))
    assert "--window 5, not 3" in w2v(*job(*RESUME, "--window", "3", epochs=1), status=1).err
    assert "--epochs 1, not 2" in w2v(*job(*RESUME, epochs=2), status=1).err
    assert "not a checkpoint" in w2v(*job("--checkpoint", "v.w2v", "--resume"), status=1).err
    (tmp_path / "c.txt").write_text("\n".join(sentences(12_000)[::-1]))
    assert "another corpus" in w2v(*job(*RESUME, epochs=1), status=1).err


def test_divergence_and_a_full_disk_spare_earlier_files(w2v, tmp_path):
    args = job("--checkpoint", "k.w2v", "--checkpoint-every", "0", "-o", "v.bin", epochs=1)
    w2v(*args)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert "diverged" in w2v(*args, "--lr", "1e30", status=1).err
    done = subprocess.run(
        [W2V, *args, "--seed", "2"],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert done.returncode == 1 and b"k.w2v: cannot write" in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_trimmed_checkpoint_is_refused(tmp_path):
    options = {"dim": 4, "epochs": 1, "checkpoint": tmp_path / "k.w2v", "resume": True}
    w2vcli.train(tmp_path / "c.txt", **options)
    w2vcli.save(w2vcli.load(tmp_path / "k.w2v", limit=1), tmp_path / "k.w2v")
    with pytest.raises(w2vcli.W2VError, match="trimmed"):
        w2vcli.train(tmp_path / "c.txt", **options)
