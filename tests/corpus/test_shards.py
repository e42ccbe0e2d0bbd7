"""Shards appear whole or not at all, and a stopped job leaves nothing behind."""

import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import zstandard
from conftest import W2V

from w2vcli.corpus.shards import stored_pipeline, write_shards
from w2vcli.corpus.sources import list_files
from w2vcli.errors import W2VError
from w2vcli.files import open_input
from w2vcli.text.pipeline import Pipeline

TEXT = "".join(f"line {n} of the text\n" for n in range(2000)).encode()


def read(path):
    with open_input(path) as stream:
        return stream.read()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def running(tmp_path):
    """Start a job that has begun its first shard and is waiting for more input."""
    jobs = []

    def start(*options):
        job = subprocess.Popen(
            [W2V, "tokenize", "-", "-o", "out", "--threads", "2", "-q", *options],
            cwd=tmp_path,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        jobs.append(job)
        job.stdin.write((b"word" + b" " * 1000 + b"\n") * 3000)
        job.stdin.flush()
        wait_until(lambda: any(tmp_path.glob("out/.*/.*")))
        return job

    yield start
    for job in jobs:
        with job:
            job.kill()


def test_shards_end_with_lines_and_train_can_read_their_folder(w2v, tmp_path):
    w2v("tokenize", "-", "-o", "deep/out", "--shard-size", "4K", stdin=TEXT)
    shards = [read(path) for path in sorted((tmp_path / "deep/out").iterdir())]
    assert b"".join(shards) == TEXT
    assert all(4096 <= len(shard) < 4096 + 30 and shard.endswith(b"\n") for shard in shards[:-1])
    assert w2v("vocab", "deep/out").out == "line 2000\nof 2000\ntext 2000\nthe 2000\n"


def test_a_second_run_replaces_the_shards_and_nothing_else(w2v, tmp_path):
    w2v("tokenize", "-", "-o", "out", "--shard-size", "4K", stdin=TEXT)
    (tmp_path / "out/part-00000.txt.zst").write_bytes(b"mine")
    w2v("tokenize", "-", "-o", "out", stdin="new text")
    assert sorted(contents(tmp_path / "out")) == [
        "part-00000.txt.zst",
        "w2v-00001-of-00001.txt.zst",
    ]
    assert read(tmp_path / "out/w2v-00001-of-00001.txt.zst") == b"new text\n"


def test_a_cut_input_changes_nothing(w2v, tmp_path):
    (tmp_path / "good").write_bytes(TEXT * 100)
    (tmp_path / "cut.zst").write_bytes(zstandard.compress(TEXT)[:-9])
    w2v("tokenize", "-", "-o", "out", stdin="old text")
    before = contents(tmp_path / "out")
    for folder in ("out", "new/out"):
        done = w2v("tokenize", "good", "cut.zst", "-o", folder, "--shard-size", "1M", status=1)
        assert "cut.zst" in done.err
    assert contents(tmp_path / "out") == before
    assert not (tmp_path / "new").exists()


def test_a_full_disk_changes_nothing(tmp_path):
    done = subprocess.run(
        [W2V, "tokenize", "-", "-o", tmp_path / "out"],
        input=TEXT,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, b"cannot write" in done.stderr) == (1, True)
    assert not (tmp_path / "out").exists()


def test_an_output_that_is_an_input_or_a_strange_file_is_refused(w2v, tmp_path):
    w2v("tokenize", "-", "-o", "out", stdin=TEXT)
    before = contents(tmp_path / "out")
    shard = "out/w2v-00001-of-00001.txt.zst"
    for source, output in [("out", "out"), (shard, "out"), (shard, shard), ("out", "out/inner")]:
        assert "input" in w2v("tokenize", source, "-o", output, status=2).err
    assert contents(tmp_path / "out") == before
    (tmp_path / "notes").write_text("mine")
    assert "is a file" in w2v("tokenize", "out", "-o", "notes", status=2).err


def test_one_compressed_file(w2v, tmp_path):
    w2v("tokenize", "-", "-o", "corpus.txt.gz", stdin=TEXT)
    assert read(tmp_path / "corpus.txt.gz") == TEXT


def test_head_ends_it_quietly(tmp_path):
    (tmp_path / "raw").write_bytes(TEXT * 100)
    done = subprocess.run(
        f"'{W2V}' tokenize raw | head -1", shell=True, cwd=tmp_path, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"line 0 of the text\n", b"")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_shards(running, w2v, tmp_path, number):
    pytest.importorskip("mecab_ko")
    job = running("--tokenizer", "mecab")
    job.send_signal(number)
    assert job.wait() == -number
    assert job.stderr.read() == b""
    if number == signal.SIGKILL:
        assert not list(tmp_path.glob("out/w2v-*"))
        w2v("tokenize", "-", "-o", "out", stdin=TEXT)
        assert list(contents(tmp_path / "out")) == ["w2v-00001-of-00001.txt.zst"]
    else:
        assert not (tmp_path / "out").exists()


def test_two_jobs_cannot_share_a_folder(running, w2v):
    job = running()
    assert "another process" in w2v("tokenize", "-", "-o", "out", stdin=TEXT, status=1).err
    job.communicate()
    assert job.returncode == 0


def write(folder, word, count):
    write_shards([word * 1024 + b"\n"] * count, folder, 1024, [], Pipeline, 1)


def text_of(folder):
    return b"".join(map(read, list_files([folder])))


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_kill_at_any_step_of_the_swap_leaves_one_whole_set(tmp_path, monkeypatch, count):
    folder, states = tmp_path / "out", []
    write(folder, b"a", 3)

    def copying_first(step):
        def run(*arguments):
            states.append(shutil.copytree(folder, tmp_path / f"{len(states)}"))
            return step(*arguments)

        return run

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", copying_first(Path.rename))
        patch.setattr(Path, "unlink", copying_first(Path.unlink))
        write(folder, b"b", count)
    old, new = (b"a" * 1024 + b"\n") * 3, (b"b" * 1024 + b"\n") * count
    assert {text_of(state) for state in states} == {old, new}
    for state in states:
        assert stored_pipeline(list_files([state])[-1]) == Pipeline()
        write(state, b"c", 1)
        assert list(contents(state)) == ["w2v-00001-of-00001.txt.zst"]


def test_a_folder_gives_its_shards_alone_and_all_of_them(tmp_path):
    write(tmp_path, b"a", 3)
    (tmp_path / "README").write_text("notes")
    shards = sorted(tmp_path.glob("w2v-*"))
    assert list_files([tmp_path]) == shards
    shutil.copy(shards[0], stray := tmp_path / "w2v-00009-of-00009.txt.zst")
    with pytest.raises(W2VError, match="two sets"):
        list_files([tmp_path])
    stray.unlink()
    shards[2].unlink()
    with pytest.raises(W2VError, match=r"w2v-00003-of-00003\.txt\.zst is missing"):
        list_files([tmp_path])


def test_shards_of_the_first_version_store_no_pipeline(tmp_path):
    (shard := tmp_path / "w2v-00001-of-00001.txt.zst").write_bytes(zstandard.compress(TEXT))
    assert (text_of(tmp_path), stored_pipeline(shard)) == (TEXT, None)
