"""Downloading the standard sets, from a server of the test's own."""

import hashlib
import json
import socket
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from sample_models import plain_model

from w2vcli import W2VError, save
from w2vcli.evaluate.suite import SUITES, Download, fetch_suite

CONTENT = b"a b 1\n"


@pytest.fixture
def point_at(tmp_path, monkeypatch):
    monkeypatch.setenv("W2V_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda port: monkeypatch.setenv("W2V_SUITE_URL", f"http://127.0.0.1:{port}")


@pytest.fixture
def served(tmp_path, point_at, monkeypatch):
    """The folder that the server shows. The suite `tiny` is its file `set.txt`."""
    folder = tmp_path / "served"
    folder.mkdir()
    download = Download("set.txt", "set.txt", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(SUITES, "tiny", [download])
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        point_at(server.server_port)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder
        server.shutdown()


def test_a_file_is_fetched_once_and_again_if_damaged(served):
    (served / "set.txt").write_bytes(CONTENT)
    (path,) = fetch_suite("tiny")
    path.write_bytes(b"damaged")
    assert fetch_suite("tiny") == [path]
    (served / "set.txt").unlink()
    assert fetch_suite("tiny") == [path]
    assert path.read_bytes() == CONTENT


def test_a_missing_or_wrong_file_leaves_nothing(served, tmp_path):
    with pytest.raises(W2VError, match="404"):
        fetch_suite("tiny")
    (served / "set.txt").write_bytes(b"<html>Please sign in</html>")
    with pytest.raises(W2VError, match="wrong checksum"):
        fetch_suite("tiny")
    assert not list((tmp_path / "cache").iterdir())


def test_without_a_network_the_remedy_is_named(w2v, point_at):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(deaf.getsockname()[1])
        error = w2v("eval", "v.bin", "--suite", "ko", "--quiet", status=1).err
    assert "the network is missing" in error
    assert error.endswith("cache/ws353_korean.csv\n")


@pytest.mark.parametrize("language", ["en", "ko"])
def test_the_checksums_are_those_of_the_published_sets(w2v, data, served, tmp_path, language):
    for name, path, _ in SUITES[language]:
        (served / path).parent.mkdir(parents=True, exist_ok=True)
        (served / path).symlink_to(data / "eval" / language / name)
    save(plain_model(), tmp_path / "v.w2v")
    lines = w2v("eval", "v.w2v", "--suite", language, "--json").out.splitlines()
    assert [json.loads(line)["name"] for line in lines] == [file.name for file in SUITES[language]]
