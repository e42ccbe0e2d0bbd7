"""What `w2v tokenize` reads."""

import gzip
import json
import sys
import tracemalloc
import unicodedata

import pytest
import zstandard

from w2vcli.corpus import blocks as reading
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.tokenizing import tokenize
from w2vcli.errors import W2VError
from w2vcli.text.settings import TextSettings

TEXT = "학교에 갔다. 선생님이 웃었다!\nHello, World ㅋㅋㅠㅠ\n"
TOKENS = "학교에 갔다 선생님이 웃었다\nHello World ㅋㅋㅠㅠ\n"


@pytest.fixture
def run(tmp_path):
    def run(data, options=None, field=None, **settings):
        (tmp_path / "raw").write_bytes(data.encode() if isinstance(data, str) else data)
        output, read = tmp_path / "out.txt", ReadOptions(field=field, **options or {})
        tokenize([tmp_path / "raw"], output, TextSettings(**settings), read)
        return output.read_text(encoding="utf-8")

    return run


def records(*texts, **options):
    return "".join(json.dumps({"id": 1, "Text": text}, **options) + "\n" for text in texts)


@pytest.mark.parametrize(
    "data",
    [
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\n \n\n"),
        TEXT.rstrip(),
        TEXT.replace("World", "\x1b[1;32mWorld\x1b[0m"),
        *(TEXT.replace(" ", space) for space in "\t\xa0\u3000"),
        unicodedata.normalize("NFD", TEXT),
        gzip.compress(TEXT.encode(), mtime=0),
        zstandard.compress(TEXT.encode()),
    ],
)
def test_awkward_text_gives_the_clean_result(run, data):
    assert run(data) == TOKENS


@pytest.mark.parametrize("encoding", ["cp949", "utf-16", "utf-16-be"])
def test_other_encodings(run, encoding):
    assert run(TEXT.encode(encoding), {"encoding": encoding}) == TOKENS
    assert run(records(TEXT).encode(encoding), {"encoding": encoding}, field="Text") == TOKENS
    with pytest.raises(W2VError, match=r"raw, line 1: .*--encoding"):
        run(TEXT.encode(encoding))


def test_broken_bytes(run, caplog):
    data = TEXT.encode().replace(b"\n", b"\r\n") * 10_000 + b"good ba\xffd \0 too\n"
    with pytest.raises(W2VError, match=r"raw, line 20001: .*--skip-invalid"):
        run(data)
    assert run(data, {"skip_invalid": True}) == TOKENS * 10_000 + "good too\n"
    assert "dropped 2 of 70,004 tokens" in caplog.text


@pytest.mark.parametrize("data", ["", "\n \n", "?!\n"])
def test_text_without_words_is_an_error(run, tmp_path, data):
    with pytest.raises(W2VError, match="holds no words"):
        run(data)
    assert not (tmp_path / "out.txt").exists()


def test_files_and_stdin_keep_their_order_and_their_lines(w2v, tmp_path):
    lines = [f"line {n} 학교" for n in range(100_000)]
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/a").write_text("\n".join(lines[:90_000]), encoding="utf-8")
    (tmp_path / "raw/b").write_text("")
    rest = "\n".join(lines[90_000:])
    done = w2v("tokenize", "raw", "-", "--threads", 4, stdin=rest, env={"LC_ALL": "C"})
    assert done.out.splitlines() == lines


def test_an_endless_line_takes_bounded_memory(tmp_path):
    (tmp_path / "raw").write_bytes(b"one, two " * 5_000_000)
    tracemalloc.start()
    tokenize([tmp_path / "raw"], tmp_path / "out.txt", TextSettings(), ReadOptions(threads=2))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 25 << 20
    assert (tmp_path / "out.txt").read_bytes() == (b"one two " * 5_000_000)[:-1] + b"\n"


@pytest.mark.parametrize(
    "data",
    [
        records(*TEXT.splitlines()),
        records(TEXT.replace(" ", "\u2028"), None, "", ensure_ascii=False),
        records(TEXT.splitlines()),
        records(unicodedata.normalize("NFD", TEXT.replace("\n", "\r\n"))),
        "\ufeff" + records(*TEXT.splitlines()).replace("\n", "\r\n\r\n"),
        records(*TEXT.splitlines()).replace("\n", "\r").rstrip(),
    ],
)
def test_json_lines(run, data):
    assert run(data, {"lowercase": True}, field="Text") == TOKENS.lower()


def test_a_nested_field(run):
    assert run(records({"body": TEXT}), field="Text.body") == TOKENS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"Text": "cut', "not a JSON object"),
        ('[{"Text": "a"}]', "not a JSON object"),
        ("[" * 100_000, "not a JSON object"),
        ('{"body": "a"}', r"no field 'Text' among \(body\)"),
        ('{"Text": 3}', "holds no text"),
        (r'{"Text": "\ud83d"}', "half of a surrogate pair"),
    ],
    ids=range(6),
)
def test_a_bad_record(run, caplog, line, cause):
    data = records(TEXT) + line
    with pytest.raises(W2VError, match=f"raw, line 2: .*{cause}.*--skip-invalid"):
        run(data, field="Text")
    assert run(data, {"skip_invalid": True}, field="Text") == TOKENS
    assert "dropped 1 " in caplog.text


def test_json_needs_its_field(run):
    with pytest.raises(W2VError, match="--field"):
        run(records(TEXT))


def test_a_huge_record_is_refused(run, monkeypatch):
    monkeypatch.setattr(reading, "MAX_RECORD_BYTES", 1 << 20)
    with pytest.raises(W2VError, match="line 2: a record is over"):
        run(records("a", "word " * 1_000_000), field="Text")


@pytest.mark.parametrize(
    "options",
    [
        "--pos",
        "--shard-size 1M",
        "--shard-size 100 -o out",
        "--phrase-threshold 0.3",
        "--phrases --phrase-threshold 100",
        "--phrases --phrase-threshold nan",
    ],
)
def test_wrong_usage(w2v, options):
    assert w2v("tokenize", "-", *options.split(), stdin=TEXT, status=2).out == ""


def test_a_missing_extra_gives_the_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "mecab_ko", None)
    with pytest.raises(W2VError, match=r'pip install "\.\[ko\]"'):
        run(TEXT, tokenizer="mecab")
