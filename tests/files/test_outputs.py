"""Outputs that lead to inputs, that another job holds, or that cannot be renamed over."""

import errno
import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import zstandard
from conftest import W2V

from w2vcli.errors import UsageError, W2VError
from w2vcli.files import check_outputs, open_input, open_output, reserve_outputs


def write(path, content=b"new"):
    with open_output(path) as file:
        file.write(content)


def test_outputs_are_compared_with_what_a_folder_leads_to(tmp_path):
    folder, real, other = tmp_path / "d", tmp_path / "real.txt", tmp_path / "other"
    folder.mkdir()
    other.mkdir()
    real.touch()
    (folder / "link").symlink_to(real)
    (folder / "more").symlink_to(other)
    (folder / "back").symlink_to(folder)
    (tmp_path / "hard").hardlink_to(real)
    for output in (real, tmp_path / "hard", other / "new"):
        with pytest.raises(UsageError, match="also an input"):
            check_outputs([output], [folder])
    check_outputs([tmp_path / "new"], [folder])


def test_a_loop_of_links_is_an_error(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for attempt in (write, lambda path: check_outputs([path])):
        with pytest.raises(W2VError, match="loop: cannot write: Too many levels"):
            attempt(tmp_path / "loop")


def test_a_second_job_is_refused_until_the_first_ends(tmp_path):
    path = tmp_path / "checkpoint"
    (tmp_path / "alias").symlink_to(path)
    with reserve_outputs([path]):
        write(path)
        with (
            pytest.raises(W2VError, match="another process"),
            reserve_outputs([tmp_path / "alias"]),
        ):
            pass
    with reserve_outputs([path]):
        pass
    assert {file.name for file in tmp_path.iterdir()} == {"checkpoint", "alias"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_chown", [True, False])
def test_owner_and_group_are_kept(tmp_path, monkeypatch, may_chown):
    (path := tmp_path / "out").write_bytes(b"the old content")
    os.chown(path, 1234, 5678)
    if not may_chown:
        monkeypatch.setattr(os, "fchown", failing(errno.EPERM))
    write(path)
    assert (path.stat().st_uid, path.stat().st_gid, path.read_bytes()) == (1234, 5678, b"new")
    assert list(tmp_path.iterdir()) == [path]


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_mount_point_is_written_in_place(tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("this user cannot mount")
    (tmp_path / "c.txt").write_text("a b a")
    (tmp_path / "host").write_text("the old content")
    (tmp_path / "mounted").touch()
    script = 'mount --bind host mounted && "$0" vocab c.txt --min-count 1 -o mounted'
    subprocess.run(["unshare", "-m", "sh", "-c", script, W2V], cwd=tmp_path, check=True)
    assert (tmp_path / "host").read_text() == "a 2\nb 1\n"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_finished_file_that_cannot_be_put_in_place_is_kept(tmp_path):
    path = tmp_path / "out"
    with pytest.raises(W2VError, match="kept as") as failure, open_output(path) as file:
        file.write(b"finished")
        path.mkdir()
    assert Path(str(failure.value).split("kept as ")[1]).read_bytes() == b"finished"


def test_compressed_bytes_do_not_depend_on_the_threads(tmp_path):
    for threads in (1, 3):
        with open_output(tmp_path / f"{threads}.zst", threads) as file:
            file.write(b"%d " * 10**5 % tuple(range(10**5)) * 20)
    assert (tmp_path / "1.zst").read_bytes() == (tmp_path / "3.zst").read_bytes()


def test_intact_files_are_not_called_damaged(tmp_path):
    (path := tmp_path / "shard").write_bytes(gzip.compress(b"text") + b"\n")
    with open_input(path) as file:
        assert file.read() == b"text"
    samples = [b"line %d of the text" % n for n in range(999)]
    compressor = zstandard.ZstdCompressor(dict_data=zstandard.train_dictionary(999, samples))
    path.write_bytes(compressor.compress(samples[0]))
    with pytest.raises(W2VError, match="needs the dictionary"), open_input(path) as file:
        file.read()
