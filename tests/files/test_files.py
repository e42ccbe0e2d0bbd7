import bz2
import gzip
import lzma
import os
import random
import resource
import signal
import subprocess
import sys
import threading

import pytest
import zstandard

from w2vcli.errors import UsageError, W2VError
from w2vcli.files import check_outputs, open_input, open_output, plain_suffix

TEXT = " ".join(map(str, random.Random(0).choices(range(500), k=5000))).encode()
CODECS = {
    ".zst": zstandard.ZstdCompressor(write_checksum=True).compress,
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}
each_codec = pytest.mark.parametrize("suffix", CODECS)


def read(path, content=None):
    if content is not None:
        path.write_bytes(content)
    with open_input(path) as file:
        return file.read()


@each_codec
def test_every_frame_is_read_whatever_the_name(tmp_path, suffix):
    compress = CODECS[suffix]
    frames = compress(TEXT) + compress(b"") + compress(b" end") + bytes(512)
    assert read(tmp_path / "shard.txt", frames) == TEXT + b" end"


def test_zstd_with_a_skippable_frame_first(tmp_path):
    skippable = b"\x50\x2a\x4d\x18" + (4).to_bytes(4, "little") + b"meta"
    assert read(tmp_path / "shard", skippable + CODECS[".zst"](TEXT)) == TEXT


def test_zstd_with_the_longest_window(tmp_path):
    parameters = zstandard.ZstdCompressionParameters(window_log=31, strategy=1)
    stream = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    content = stream.compress(TEXT) + stream.flush()
    assert zstandard.get_frame_parameters(content).window_size == 1 << 31
    assert read(tmp_path / "shard", content) == TEXT


@pytest.mark.parametrize("text", [b"", b"B", b"BZh9 is a word", TEXT], ids=len)
def test_plain_text_is_left_alone(tmp_path, text):
    assert read(tmp_path / "shard", text) == text


@each_codec
def test_a_cut_anywhere_names_the_shard(tmp_path, suffix):
    frame = CODECS[suffix](TEXT[:40])
    for size in {*range(1, 2 * len(frame))} - {len(frame)}:
        with pytest.raises(W2VError, match=f"shard{suffix}: .* cut short"):
            read(tmp_path / f"shard{suffix}", (frame * 2)[:size])


@each_codec
def test_damage_and_trailing_rubbish_name_the_shard(tmp_path, suffix):
    frame = CODECS[suffix](TEXT)
    flipped = [
        frame[:at] + bytes([frame[at] ^ 0x10]) + frame[at + 1 :] for at in range(99, 4000, 300)
    ]
    for content in [*flipped, frame + b"some more text"]:
        with pytest.raises(W2VError, match=r"shard: .*(damaged|cut short)"):
            read(tmp_path / "shard", content)


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_fifo_that_trickles(tmp_path, compress):
    os.mkfifo(tmp_path / "fifo")

    def trickle():
        with (tmp_path / "fifo").open("wb", buffering=0) as fifo:
            for byte in compress(TEXT[:200]):
                fifo.write(bytes([byte]))

    threading.Thread(target=trickle, daemon=True).start()
    assert read(tmp_path / "fifo") == TEXT[:200]


def test_a_missing_input(tmp_path):
    with pytest.raises(W2VError, match="absent: cannot read: No such file"):
        read(tmp_path / "absent")


@each_codec
def test_output_is_compressed_by_suffix(tmp_path, suffix):
    path = tmp_path / f"out.txt{suffix}"
    with open_output(path) as file:
        file.write(TEXT)
    assert path.stat().st_size < len(TEXT) / 2
    assert read(path) == TEXT
    assert plain_suffix(path) == ".txt"


def test_a_failure_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), open_output(path) as file:
        file.write(b"new")
        file.flush()
        assert path.read_bytes() == b"old"
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    with open_output(link) as file:
        file.write(b"new")
        assert all(path.stat().st_mode & 0o777 == 0o600 for path in tmp_path.iterdir())
    assert link.is_symlink()
    assert real.read_bytes() == b"new"
    assert real.stat().st_mode & 0o777 == 0o600


def test_what_killed_runs_leave_does_not_pile_up(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    script = (
        "import os, sys; from w2vcli.files import open_output\n"
        "with open_output(sys.argv[1]) as file:\n"
        "    file.write(bytes(99999)); os.kill(os.getpid(), 9)"
    )
    for _ in range(2):
        assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"old"
    with open_output(path) as file:
        file.write(b"new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"new"


def test_a_second_writer_is_refused(tmp_path):
    with open_output(tmp_path / "out") as file:
        file.write(b"first")
        with pytest.raises(W2VError, match="another process"), open_output(tmp_path / "out"):
            pass
    assert (tmp_path / "out").read_bytes() == b"first"


@pytest.mark.parametrize("suffix", ["", *CODECS])
def test_a_full_disk_keeps_the_old_file(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    path.write_bytes(b"old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(W2VError, match=f"out{suffix}: cannot write"), open_output(path) as file:
            file.write(TEXT)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"old"


def test_bad_outputs_are_refused_up_front(tmp_path):
    corpus = tmp_path / "corpus"
    corpus.touch()
    (tmp_path / "alias").symlink_to(corpus)
    for output, inputs in [
        (corpus, [corpus]),
        (tmp_path / "alias", [corpus]),
        (corpus, [tmp_path]),
    ]:
        with pytest.raises(UsageError, match="also an input"):
            check_outputs([output], inputs)
    with pytest.raises(UsageError, match="two outputs"):
        check_outputs([corpus, tmp_path / "alias"])
    with pytest.raises(W2VError, match="it is a folder"):
        check_outputs([tmp_path])
    with pytest.raises(W2VError, match="cannot write: No such file"):
        check_outputs([tmp_path / "absent" / "out"])
    check_outputs([tmp_path / "new", "-", os.devnull], [corpus])
    assert {path.name for path in tmp_path.iterdir()} == {"corpus", "alias"}
