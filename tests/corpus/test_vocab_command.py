"""`w2v vocab`, and the files that `--vocab` reads."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import unicodedata

import pytest
import zstandard
from conftest import W2V

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.vocab_file import read_vocab
from w2vcli.errors import W2VError

LONG = "가" * 40
TEXT = f"학교 <unk> 이/JKS 학교\n</s> {LONG} ㅋㅋㅠㅠ 학교 b\nb [bold] B\n"
COUNTS = f"학교 3\nb 2\n</s> 1\n<unk> 1\nB 1\n[bold] 1\nㅋㅋㅠㅠ 1\n{LONG} 1\n이/JKS 1\n"


@pytest.fixture
def count(w2v, tmp_path):
    def run(content, *options, **expected):
        (tmp_path / "shard").write_bytes(content.encode() if isinstance(content, str) else content)
        return w2v("vocab", "shard", "--min-count", 1, *options, **expected)

    return run


def test_most_frequent_first_and_ties_in_byte_order(count):
    done = count(TEXT, env={"LC_ALL": "C"})
    assert (done.out, done.err) == (COUNTS, "")


def test_untidy_text_counts_like_clean_text(count):
    untidy = unicodedata.normalize("NFD", TEXT).replace("\n", "\r\n\r", 2).rstrip()
    for space in ("\t", "\xa0", "\u3000", "  \ufeff"):
        untidy = untidy.replace(" ", space, 1)
    assert count("\ufeff" + untidy).out == COUNTS


def test_options(count, tmp_path):
    assert count(TEXT, "--lowercase", "--max-vocab", 2).out == "b 3\n학교 3\n"
    assert json.loads(count(TEXT, "--min-count", 3, "--json").out) == {"word": "학교", "count": 3}
    assert count(TEXT, "-o", "v.txt.gz", "--memory", "1K").out == ""
    assert gzip.decompress((tmp_path / "v.txt.gz").read_bytes()).decode() == COUNTS


@pytest.mark.parametrize("encoding", ["cp949", "utf-16", "utf-16-be"])
def test_other_encodings_need_naming(count, encoding):
    assert count(TEXT.encode(encoding), "--encoding", encoding).out == COUNTS
    message = count(TEXT.encode(encoding), status=1).err
    assert "shard, line 1" in message
    assert "--encoding" in message


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_broken_bytes_stop_the_count_or_are_counted(count, encoding):
    content = TEXT.encode(encoding) + b"we\xffb \xb0 \n"
    message = count(content, "--encoding", encoding, status=1).err
    assert "shard, line 4" in message
    assert "--skip-invalid" in message
    done = count(content, "--encoding", encoding, "--skip-invalid")
    assert done.out == COUNTS
    assert "dropped 2 of 14 tokens" in done.err


@pytest.mark.parametrize(
    ("content", "options", "status", "message"),
    [
        (" \n\ufeff\n", [], 1, "shard: the corpus is empty"),
        (TEXT, ["--min-count", 4], 1, "no word occurs 4 times in its 12 tokens; lower --min-count"),
        ("학교 가는 길 1".encode("cp949"), ["--skip-invalid"], 1, "too many to skip"),
        (TEXT.encode("utf-16-le"), ["--encoding", "utf-16"], 1, "utf-16-le"),
        (TEXT, ["--encoding", "base64"], 2, "--encoding 'base64' is unknown"),
        (TEXT, ["absent"], 1, "absent: cannot read"),
        (TEXT, ["-o", "shard"], 2, "also an input"),
        (TEXT, ["-k", 3], 2, "only to --contrast"),
    ],
    ids=range(8),
)
def test_refusals(count, content, options, status, message):
    done = count(content, *options, status=status)
    assert message in done.err
    assert done.out == ""


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_called_one(w2v, tmp_path, kind):
    (tmp_path / "a").write_text(TEXT)
    archive = shutil.make_archive(tmp_path / "corpus", kind, tmp_path, "a")
    assert "archive; unpack it" in w2v("vocab", archive, status=1).err


def test_a_cut_shard_leaves_no_output(w2v, tmp_path):
    (tmp_path / "good").write_text(TEXT)
    (tmp_path / "cut.zst").write_bytes(zstandard.compress(TEXT.encode())[:-5])
    assert "cut.zst" in w2v("vocab", "good", "cut.zst", "-o", "v.txt", status=1).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.zst", "good"]


def test_stdin_and_fifos_that_one_writer_fills_in_turn(w2v, tmp_path):
    fifos = [f"fifo{number}" for number in range(5)]
    for name in fifos:
        os.mkfifo(tmp_path / name)
    script = 'for fifo in "$@"; do echo 학교 > "$fifo"; done'
    with subprocess.Popen(["sh", "-c", script, "sh", *fifos], cwd=tmp_path):
        done = w2v("vocab", "-", *fifos, stdin=gzip.compress(TEXT.encode()))
    assert done.out == "학교 8\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, None])
def test_a_silent_pipe_delays_neither_a_signal_nor_an_error(number):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([W2V, "vocab", "-"], bufsize=0, **pipes) as process:
        process.stdin.write((b"ok" if number else b"\xff") + b" word\n" * 90_000)
        if number:
            process.send_signal(number)
        assert process.wait(60) == (-number if number else 1)
        assert process.stderr.read().count(b"\n") <= 1


def test_contrast(count):
    text = "ice solid water\n" * 9 + "steam gas water\n" * 9
    rows = [row.split("\t") for row in count(text, "--contrast", "ice", "steam").out.splitlines()]
    assert [(row[0], float(row[3])) for row in rows] == [("solid", 10), ("gas", 0.1)]


def test_english_wikipedia(w2v, data):
    lines = w2v("vocab", data / "corpora/en-wiki.txt.zst", "--min-count", 1).out.splitlines()
    assert sum(int(line.split()[1]) for line in lines) == 17_005_233


def read(tmp_path, content, **options):
    path = tmp_path / "vocab"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    vocab = read_vocab(path, ReadOptions(**options))
    return vocab.words, None if vocab.counts is None else vocab.counts.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "학교 5000000000\n10 7\n, 7\n",
        "\ufeff학교\t5000000000\r\n\r\n10\t7\r\n,\t7",
        unicodedata.normalize("NFD", "10 7\r  학교\xa0 5,000,000,000 \r, 7.0\r"),
        'word,count\n학교,"5,000,000,000"\n10,7\n",",7\n,\n',
        "Counts of words\n\nword;count;\n학교;5000000000;\n10;7;\n,;7;\n",
        '"word" "count"\n"학교" 5000000000\n"10" 7\n"," 7\n',
        '학교, 5E+09\n10, 7\n",", 7\nTotal, 5000000014\n',
        "# words\n학교\t5 000 000 000\n10\t7\n,\t7\n",
        ',word,count\n0,학교,5000000000\n1,10,7\n2,",",7\n',
        "학교 4999999999\n10 7\n, 7\n학교 1\n",
    ],
)
def test_vocabularies_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == (["학교", "10", ","], [5_000_000_000, 7, 7])


def test_our_own_file_reads_back_whatever_the_corpus_encoding(tmp_path):
    text = '"a" 9\n#b 8\na,1 7\n" 6\n학교 5\n'
    assert read(tmp_path, text, encoding="cp949")[0] == text.split()[::2]


@pytest.mark.parametrize(
    "content",
    [
        "the\t0\nof\t1\ncat\t2\n",
        "cat 2\nthe 0\nof 1\n",
        "the,0\nof,5\ncat,9\n",
        "token,id\nthe,1\nof,2\ncat,3\n",
    ],
)
def test_ids_give_the_order_and_no_counts(tmp_path, content):
    assert read(tmp_path, content) == (["the", "of", "cat"], None)


def test_ids_from_one_are_told_from_counts_by_their_number(tmp_path):
    words = [f"w{number}" for number in range(1, 30)]
    assert read(tmp_path, "".join(f"{word} {word[1:]}\n" for word in words)) == (words, None)
    assert read(tmp_path, "a 1\nb 2\n") == (["b", "a"], [2, 1])


def test_a_list_of_words_and_lower_case(tmp_path):
    assert read(tmp_path, "b\nA\na\n", lowercase=True) == (["b", "a"], None)
    assert read(tmp_path, "b 3\nA 2\na 2\n", lowercase=True) == (["a", "b"], [4, 3])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "vocabulary is empty"),
        ("a 3\nb\nc 1\n", "line 2: expected a word and then its count"),
        ("a 1.234\nb 2\nc 1\n", "line 1: expected"),
        ("a n/a\nb 2\nc 1\n", "line 1: expected"),
        ("a,3,x\nb,2,y\n", "line 1: expected"),
        ("a\nb c\nd\n", "line 2: expected one word"),
        ("a -3\nb 2\nc 1\n", "line 1: expected"),
        ("a 3\nnew york 2\nc 1\n", "line 2: expected"),
        ("  30 the\n  20 of\n", "expected a word and then its count"),
        (f"a {2**62}\nb {2**62}\n", "must add up to"),
        ("a 1\n학교 2\n".encode("cp949"), "line 2: not valid UTF-8"),
    ],
)
def test_bad_vocabularies(tmp_path, content, message):
    with pytest.raises(W2VError, match=message):
        read(tmp_path, content)
