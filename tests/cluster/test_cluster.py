"""Real ranks. Each job runs in a network namespace of its own, which has only loopback.

`W2V_MPIEXEC` names another MPI's launcher, and `MPI4PY_LIBMPI` its library.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import zstandard
from conftest import ISOLATED, can_isolate
from synthetic_korean import TOPICS, sentences

import w2vcli
from w2vcli.evaluate.scoring import evaluate
from w2vcli.files import open_input

W2V = Path(sys.executable).with_name("w2v")
MPIEXEC = Path(os.environ.get("W2V_MPIEXEC") or W2V.with_name("mpiexec"))
TCP = {
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "MPIR_CVAR_NOLOCAL": "1",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
}
LINES = sentences(3000)
TEXT = "\n".join(LINES) + "\n"
QUICK = ["--dim", 16, "--epochs", 3]
LONG = ["--dim", 16, "--epochs", 60, "--checkpoint", "c.w2v", "--checkpoint-every", 0, "--resume"]


@pytest.fixture(scope="module", autouse=True)
def can_launch():
    pytest.importorskip("mpi4py", reason="the extra `mpi` is not installed")
    if not MPIEXEC.exists():
        pytest.skip("the mpich wheel is not installed")
    if not can_isolate():
        pytest.skip("cannot make a network namespace with `unshare -rn` and `ip`")


@pytest.fixture
def start(tmp_path):
    (tmp_path / "c.txt").write_text(TEXT)
    jobs = []

    def launch(ranks, *args, env=None):
        """With `ranks` None, there is no launcher."""
        launcher = [MPIEXEC, "-n", ranks] if ranks else []
        command = [*ISOLATED, *launcher, W2V, "train", "--distributed", "--threads", 1, *args]
        pipes = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, "stdout": subprocess.PIPE}
        environment = os.environ | (env or {})
        jobs.append(
            subprocess.Popen(
                list(map(str, command)), cwd=tmp_path, env=environment, text=True, **pipes
            )
        )
        return jobs[-1]

    yield launch
    for job in jobs:
        job.kill()


def finish(job, status=0):
    """The job's stderr. A `status` of None stands for any failure."""
    out, err = job.communicate(timeout=300)
    assert job.returncode != 0 if status is None else job.returncode == status, out + err
    assert "Traceback" not in err
    return err


def ranks_at_first_checkpoint(job, folder):
    while not (folder / "c.w2v").exists():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.005)
    family = psutil.Process(job.pid).children(recursive=True)
    names = ("PMI_RANK", "OMPI_COMM_WORLD_RANK")
    ranks = {member.environ().get(name): member for member in family for name in names}
    return [ranks["0"], ranks["1"]]


def knows_schools(path):
    found = w2vcli.load(path).neighbours("학교", 3)
    return all(word in " ".join(TOPICS[0]).split() for word, _ in found)


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def listing(path):
    vocab = w2vcli.load(path).vocab
    return "".join(f"{w} {count}\n" for w, count in zip(vocab.words, vocab.counts, strict=True))


@pytest.mark.parametrize(
    ("env", "method"),
    [
        ({}, []),
        (TCP, ["--model", "cbow", "--threads", 2]),
        ({}, ["--model", "cbow", "--loss", "hierarchical"]),
        (TCP, ["--loss", "hierarchical", "--subwords", "jamo"]),
        ({}, ["--model", "positional", "--threads", 1]),
    ],
    ids=["memory-skipgram", "tcp-cbow", "memory-cbow-tree", "tcp-tree-subwords", "positional"],
)
def test_ranks_learn_what_one_process_does(start, w2v, tmp_path, env, method):
    args = ["c.txt", "--dim", 16, "--epochs", 10, "--validate", "c.txt", *method]
    err = finish(start(3, *args, "-o", "v.w2v", "--log", "three.log", env=env))
    assert err.count("wrote") == err.count("epoch 1:") == 1
    w2v("train", *args, "--log", "one.log")
    one, three = records(tmp_path / "one.log"), records(tmp_path / "three.log")
    assert len(three) == len(one)
    assert three[-1]["validation_loss"] == pytest.approx(one[-1]["validation_loss"], rel=0.03)
    assert knows_schools(tmp_path / "v.w2v")


def test_vocabulary_is_exact_with_few_and_unequal_shards(start, w2v, tmp_path):
    # Each of these reaches --min-count only in all shares together, and they tie at the cut.
    rare = " ".join(f"w{number}" for number in range(40_000))
    big = "".join(f"{rare}\n{line}\n" for line in LINES[:5])
    (tmp_path / "shards").mkdir()
    (tmp_path / "shards/big.zst").write_bytes(zstandard.compress(big.encode()))
    (tmp_path / "shards/empty.txt").touch()
    (tmp_path / "shards/small.txt").write_text("\n".join(LINES[:50]))
    args = ["shards", "--max-vocab", 30_000]
    finish(start(4, *args, *QUICK, "-o", "v.w2v"))
    assert listing(tmp_path / "v.w2v") == w2v("vocab", *args).out


def test_ranks_with_no_text_and_a_list_of_words(start, tmp_path):
    (tmp_path / "tiny.txt").write_text("a b c a b a\n")
    (tmp_path / "words.txt").write_text("a\nb\nc\n")
    finish(start(3, "tiny.txt", "--vocab", "words.txt", "-o", "v.w2v"))
    assert listing(tmp_path / "v.w2v") == "a 3\nb 2\nc 1\n"


def test_going_on_from_a_model(start, w2v, tmp_path):
    w2v("train", "c.txt", "--dim", 16, "-o", "old.w2v")
    (tmp_path / "new.txt").write_text(TEXT.replace("병원", "의원"))
    err = finish(start(2, "new.txt", "--init", "old.w2v", "--epochs", 1, "-o", "v.w2v"))
    assert err.count("new words join") == 1
    assert "의원" in w2vcli.load(tmp_path / "v.w2v").words and knows_schools(tmp_path / "v.w2v")


@pytest.mark.parametrize(
    "args",
    [["--model", "glove"], ["--model", "svd"], ["--loss", "softmax"], ["--senses", 2]],
    ids=str,
)
def test_other_methods_are_refused_by_name(start, args):
    assert f"{args[0]} {args[1]} cannot" in finish(start(1, "c.txt", *args), status=2)


def test_an_error_that_all_ranks_meet_is_shown_once(start):
    assert finish(start(2, "-"), status=2).count("cannot share a pipe") == 1


def test_ranks_that_differ_are_refused(start):
    other = [":", "-n", 1, W2V, "train", "--distributed", "c.txt", "c.txt"]
    assert "ranks 0 and 1 have different files" in finish(start(1, "c.txt", *other), status=1)


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_of_another_mpi_is_an_error(start, tmp_path, variable):
    assert "started 4 ranks" in finish(start(None, "c.txt", env={variable: "4"}), status=1)
    assert not (tmp_path / "vectors.bin").exists()


def test_a_cut_shard_on_another_rank_ends_the_job(start, tmp_path):
    (tmp_path / "cut.zst").write_bytes(zstandard.compress(TEXT.encode())[:-100])
    err = finish(start(2, "c.txt", "cut.zst", *QUICK), status=1)
    assert "rank 1 on" in err and "cut.zst" in err
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"c.txt", "cut.zst"}


def test_after_signals_to_a_rank_and_the_launcher_resuming_gives_the_same_bytes(start, tmp_path):
    finish(start(2, "c.txt", *LONG[:4], "-o", "whole.bin"))
    job = start(2, "c.txt", *LONG, "-o", "v.bin")
    ranks_at_first_checkpoint(job, tmp_path)[1].send_signal(signal.SIGTERM)
    assert "checkpoint is saved" in finish(job, status=143)
    assert not (tmp_path / "v.bin").exists()
    job = start(2, "c.txt", *LONG, "-o", "v.bin", "--log", "v.log")
    while not (tmp_path / "v.log").exists():
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.005)
    job.send_signal(signal.SIGUSR1)
    assert "checkpoint is saved" in finish(job, status=143)
    finish(start(2, "c.txt", *LONG, "-o", "v.bin"))
    assert (tmp_path / "v.bin").read_bytes() == (tmp_path / "whole.bin").read_bytes()


def test_after_a_kill_another_number_of_ranks_resumes(start, w2v, tmp_path):
    job = start(2, "c.txt", *LONG, "-o", "v.bin", env=TCP)
    ranks = ranks_at_first_checkpoint(job, tmp_path)
    ranks[1].kill()
    finish(job, status=None)
    assert not (tmp_path / "v.bin").exists()
    assert "--distributed" in w2v("train", "c.txt", *LONG, status=1).err
    finish(start(3, "c.txt", *LONG, "--checkpoint-every", 99, "-o", "v.bin", "--log", "v.log"))
    assert [record["epoch"] for record in records(tmp_path / "v.log")] == list(range(1, 61))
    assert knows_schools(tmp_path / "v.bin")


def test_eight_ranks_score_like_one_process_on_real_text(start, data, tmp_path):
    corpus = tmp_path / "part.txt"
    with open_input(data / "corpora/en-wiki.txt.zst") as file:
        corpus.write_bytes(file.read(40_000_000) + file.readline())
    job = start(8, corpus, "--epochs", 5, "-o", "v.w2v")
    one = w2vcli.train(corpus, epochs=5, threads=1)
    finish(job)
    eight = w2vcli.load(tmp_path / "v.w2v")
    for name, limit in (("questions-words.txt", 30_000), ("men3000.txt", None)):
        scores = [evaluate(m, data / "eval/en" / name, limit=limit).score for m in (one, eight)]
        assert scores[1] > scores[0] - 0.015
