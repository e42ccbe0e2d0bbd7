"""Long jobs: whatever stops one, nothing is lost, and resuming gives the same bytes."""

import json
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import zstandard
from conftest import W2V
from synthetic_korean import sentences

import w2vcli
from w2vcli.train.job import run_job
from w2vcli.train.outputs import Outputs
from w2vcli.train.team import Alone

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
    first_size = w2vcli.load(tmp_path / "k.w2v").checkpoint["chunk_size"]
    w2v(*args, "--threads", 6)
    state = w2vcli.load(tmp_path / "k.w2v").checkpoint
    assert state["chunk_size"] == first_size and len(state["position"]["records"]) == 12


def test_resuming_another_run_names_the_difference(w2v, tmp_path):
    w2v(*job(*RESUME, "-o", "v.w2v", epochs=1))
    assert "--window 5, not 3" in w2v(*job(*RESUME, "--window", "3", epochs=1), status=1).err
    assert "--epochs 1, not 2" in w2v(*job(*RESUME, epochs=2), status=1).err
    assert "not a checkpoint" in w2v(*job("--checkpoint", "v.w2v", "--resume"), status=1).err
    (tmp_path / "c.txt").write_text("\n".join(sentences(12_000)[::-1]))
    assert "another corpus" in w2v(*job(*RESUME, epochs=1), status=1).err


def test_divergence_spares_earlier_files(w2v, tmp_path):
    args = job("--checkpoint", "k.w2v", "--checkpoint-every", "0", "-o", "v.bin", epochs=1)
    w2v(*args)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert "diverged" in w2v(*args, "--lr", "1e30", status=1).err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_checkpoint_or_log_that_cannot_be_written_costs_only_the_status(w2v, tmp_path):
    args = job("--checkpoint", "k.w2v", "--checkpoint-every", "0", "-o", "v.bin", epochs=3)
    w2v(*args)
    checkpoint, vectors = ((tmp_path / name).read_bytes() for name in ("k.w2v", "v.bin"))
    (tmp_path / "v.bin").unlink()
    done = subprocess.run(
        [W2V, *args, "--log", "/dev/full"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(vectors),) * 2),
    )
    error = done.stderr.splitlines()[-1]
    assert done.returncode == 1 and "k.w2v: cannot write" in error and "/dev/full" in error
    assert (tmp_path / "v.bin").read_bytes() == vectors
    assert (tmp_path / "k.w2v").read_bytes() == checkpoint


def test_a_compressed_log_holds_every_epoch(tmp_path):
    w2vcli.train(tmp_path / "c.txt", dim=4, epochs=3, log=tmp_path / "loss.jsonl.zst")
    with zstandard.open(tmp_path / "loss.jsonl.zst", "rt") as lines:
        assert [json.loads(line)["epoch"] for line in lines] == [1, 2, 3]


@pytest.mark.parametrize("method", [{}, {"subwords": "jamo"}, {"model": "glove"}], ids=str)
def test_a_finished_checkpoint_has_the_vectors_of_the_output(tmp_path, method):
    model = w2vcli.train(tmp_path / "c.txt", dim=8, epochs=1, checkpoint=tmp_path / "k", **method)
    np.testing.assert_array_equal(w2vcli.load(tmp_path / "k").vectors, model.vectors)
    assert model.checkpoint is None and model.weights.squared_gradients is None


def test_only_force_lets_a_checkpoint_replace_another_kind_of_file(tmp_path):
    options = {"dim": 4, "epochs": 1}
    w2vcli.save(w2vcli.train(tmp_path / "c.txt", **options), tmp_path / "model.w2v")
    (tmp_path / "notes.txt").write_text("mine")
    for path in (tmp_path / "model.w2v", tmp_path / "notes.txt"):
        before = path.read_bytes()
        with pytest.raises(w2vcli.W2VError, match="not a checkpoint"):
            w2vcli.train(tmp_path / "c.txt", checkpoint=path, **options)
        assert path.read_bytes() == before
        w2vcli.train(tmp_path / "c.txt", checkpoint=path, force=True, **options)
        assert w2vcli.load(path).checkpoint


@pytest.mark.parametrize("name", ["k.w2v", "vectors.bin"])
def test_a_second_job_on_the_same_file_is_refused_at_its_start(w2v, tmp_path, name):
    def start_another(status):
        if not refusals:
            refusals.append(w2v(*job(*RESUME), status=1).err)

    refusals = []
    options = {"dim": 4, "epochs": 1, "checkpoint": tmp_path / name, "progress": start_another}
    w2vcli.train(tmp_path / "c.txt", **options)
    assert f"{name}: another process" in refusals[0] and "training" not in refusals[0]


def test_a_trimmed_checkpoint_is_refused(tmp_path):
    options = {"dim": 4, "epochs": 1, "checkpoint": tmp_path / "k.w2v", "resume": True}
    w2vcli.train(tmp_path / "c.txt", **options)
    w2vcli.save(w2vcli.load(tmp_path / "k.w2v", limit=1), tmp_path / "k.w2v")
    with pytest.raises(w2vcli.W2VError, match="trimmed"):
        w2vcli.train(tmp_path / "c.txt", **options)


def test_a_model_whose_folder_has_gone_is_kept_elsewhere(tmp_path):
    def remove_folder(status):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)

    (tmp_path / "out").mkdir()
    options, outputs = {"dim": 4, "epochs": 1, "tmp_dir": tmp_path}, [tmp_path / "out/v.bin"]
    model, failures = run_job(
        [tmp_path / "c.txt"], options, Outputs(outputs), Alone(), remove_folder
    )
    (spare,) = tmp_path.glob("w2v-finished-*/v.bin")
    assert "cannot write" in failures.messages[0] and str(spare) in failures.messages[1]
    np.testing.assert_array_equal(w2vcli.load(spare).vectors, model.vectors)
