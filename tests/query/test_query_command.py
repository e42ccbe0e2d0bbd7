"""`w2v query` with arguments, in pipes and on a terminal."""

import json
import os
import pty
import select
import subprocess
import unicodedata
from contextlib import contextmanager

import numpy as np
import pytest
from conftest import W2V

from w2vcli import Model, save, train
from w2vcli.vocab import Vocab

ODD_WORDS = ["e-mail", "c++", "-", "+", "[bold]", "\x1b[2Jwipe", "caf\udce9"]
WORDS = ["왕", "남자", "여자", "학교", "king", *ODD_WORDS, "zero", *(f"w{n}" for n in range(300))]
PATIENCE_SECONDS = 60


@pytest.fixture(autouse=True)
def model(tmp_path):
    vectors = np.random.default_rng(0).standard_normal((len(WORDS), 8), np.float32)
    vectors[WORDS.index("zero")] = 0
    model = Model(Vocab(WORDS), vectors)
    save(model, tmp_path / "v.bin")
    return model


def rows(done):
    return [line.split("\t") for line in done.out.splitlines()]


def expected(model, *queries, **options):
    return [
        [query, word, f"{score:.6f}"]
        for query in queries
        for word, score in model.neighbours(query, **options)
    ]


def read_until(descriptor, text, then=""):
    seen = b""
    while text.encode() not in seen or then.encode() not in seen.partition(text.encode())[2]:
        assert select.select([descriptor], [], [], PATIENCE_SECONDS)[0], seen
        more = os.read(descriptor, 1 << 16)
        assert more, seen
        seen += more
    return seen.decode()


@contextmanager
def running(tmp_path, *args, **streams):
    env = os.environ | {"XDG_STATE_HOME": str(tmp_path), "TERM": "xterm", "LC_ALL": "C"}
    with subprocess.Popen([W2V, "query", "v.bin", *args], cwd=tmp_path, env=env, **streams) as job:
        try:
            yield job
        finally:
            job.kill()


@contextmanager
def on_terminal(tmp_path, *args):
    terminal, device = pty.openpty()
    with running(tmp_path, *args, stdin=device, stdout=device, stderr=device) as job:
        yield job, terminal
    os.close(terminal)
    os.close(device)


def test_words_and_expressions_in_the_c_locale(w2v, model):
    queries = ["학교", "왕 - 남자 + 여자", unicodedata.normalize("NFD", "학교"), *ODD_WORDS[:4]]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = w2v("query", "v.bin", *queries, "-k", 2, env=ascii_only)
    assert rows(done) == expected(model, *queries, k=2)
    assert not done.err


@pytest.mark.parametrize(("option", "value"), [("method", "mul"), ("metric", "dot"), ("limit", 5)])
def test_scoring_options(w2v, model, option, value):
    done = w2v("query", "v.bin", "왕 - 남자 + 여자", "-k", 2, f"--{option}", value)
    assert rows(done) == expected(model, "왕 - 남자 + 여자", k=2, **{option: value})


def test_unknown_words_do_not_stop_the_others(w2v, model):
    done = w2v("query", "v.bin", "학꾜 + kign", "왕", "-k", 1, "--quiet", status=1)
    assert rows(done) == expected(model, "왕", k=1)
    first, second = done.err.splitlines()
    assert "'학꾜'" in first and first.endswith("학교")
    assert "'kign'" in second and second.endswith("king")


def test_a_word_beyond_the_limit(w2v):
    assert "--limit keeps the first 5" in w2v("query", "v.bin", "w9", "--limit", 5, status=1).err


def test_json_holds_every_word_exactly_and_no_nan(w2v):
    done = w2v("query", "v.bin", "zero", "king", "-k", 1000, "--json")
    records = [json.loads(line) for line in done.stdout.decode().splitlines()]
    assert {record["word"] for record in records} == set(WORDS) - {"zero", "king"}
    assert all(record["query"] == "king" and abs(record["score"]) < 1 for record in records)
    assert "all zeros" in done.err


def test_a_pipe_gets_bytes_as_they_are_but_no_escape(w2v):
    output = w2v("query", "v.bin", "왕", "-k", 1000).stdout
    assert b"\tcaf\xe9\t" in output
    assert b"\t\\x1b[2Jwipe\t" in output


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("\ufeff왕\r\n\r\n 학교\t\r\n", "utf-8"), ("왕\r학교", "cp949"), ("왕\n학교\n", "utf-16")],
)
def test_lists_as_people_save_them(w2v, model, text, encoding):
    done = w2v("query", "v.bin", "-k", 1, "--encoding", encoding, stdin=text.encode(encoding))
    assert rows(done) == expected(model, "왕", "학교", k=1)


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_a_list_in_an_unnamed_encoding(w2v, encoding):
    assert "--encoding" in w2v("query", "v.bin", stdin="학교\n".encode(encoding), status=1).err


def test_several_batches_keep_their_order(w2v):
    queries = WORDS[-300:] * 15
    done = w2v("query", "v.bin", "-k", 1, stdin="\n".join(queries))
    assert [row[0] for row in rows(done)] == queries


def test_pairs(w2v, model):
    pairs = [["왕", "남자"], ["왕 - 남자", "여자"]]
    scored = [[a, b, f"{model.similarity(a, b):.6f}"] for a, b in pairs]
    assert rows(w2v("query", "v.bin", "--pair", *pairs[0], *pairs[1])) == scored
    done = w2v("query", "v.bin", "--pair", stdin="왕 남자\n왕\n왕 - 남자\t여자\n", status=1)
    assert rows(done) == scored
    assert "'왕' is not a pair" in done.err


def test_odd_one_out(w2v, model):
    word, score = model.odd_one_out(WORDS[:4])
    answer = [[" ".join(WORDS[:4]), word, f"{score:.6f}"]]
    assert rows(w2v("query", "v.bin", "--odd-one-out", *WORDS[:4])) == answer
    assert rows(w2v("query", "v.bin", "--odd-one-out", " ".join(WORDS[:4]))) == answer


def test_vectors_of_words_and_sentences(w2v, model):
    word, sentence = rows(w2v("query", "v.bin", "--vector", "왕", "왕 없는말 학교"))
    assert (word[0], sentence[0]) == ("왕", "왕 없는말 학교")
    np.testing.assert_array_equal(np.float32(word[1:]), model["왕"])
    np.testing.assert_allclose(np.float32(sentence[1:]), model[["왕", "학교"]].mean(0), atol=1e-7)


def test_every_line_gets_a_vector(w2v, model):
    lines = ["", "없는말", "King, e-mail", "", "없는 말", "zero", "왕"]
    done = w2v("query", "v.bin", "--vector", stdin="\r\n".join(lines), status=1)
    assert [row[0] for row in rows(done)] == lines
    vectors = np.float32([row[1:] for row in rows(done)])
    np.testing.assert_array_equal(vectors, model.embed(lines, weighting="mean"))
    assert vectors.any(axis=1).tolist() == [False, False, True, False, False, False, True]
    assert "'없는 말' has no known word" in done.err


def test_all_words_down_to_a_least_score(w2v, model):
    words = [word for word in WORDS if word != "zero"]
    done = w2v("query", "v.bin", "--all", "-k", 3, "--min-score", 0.8, "--json")
    found = [(row["query"], row["word"]) for row in map(json.loads, done.out.splitlines())]
    answers = zip(words, model.neighbours_batch(words, 3), strict=True)
    assert found == [(query, w) for query, near in answers for w, score in near if score >= 0.8]
    assert len(words) < len(found) < 3 * len(words)


@pytest.mark.parametrize(
    "args",
    [
        ["v.bin", "왕", "--all"],
        ["v.bin", "왕", "--min-score", "nan"],
        ["v.bin", "왕", "--pair", "--vector"],
        ["v.bin", "왕", "--pair"],
        ["v.bin", "왕", "--method", "mul", "--metric", "dot"],
        ["v.bin", "왕", "-k", 0],
        ["v.bin", "--encoding", "hex"],
        ["-"],
    ],
)
def test_wrong_usage(w2v, args):
    assert not w2v("query", *args, status=2).out


def test_a_pipe_that_pauses_is_answered(tmp_path):
    with running(tmp_path, "-k1", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as job:
        first, second = "왕\n학".encode()[:-1], "학교\n".encode()[2:]
        job.stdin.write(first)
        assert read_until(job.stdout.fileno(), "\n").startswith("왕\t")
        job.stdin.write(second)
        assert read_until(job.stdout.fileno(), "\n").startswith("학교\t")
        job.stdin.close()
        assert job.wait(PATIENCE_SECONDS) == 0


def test_head_ends_the_command_quietly(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(tmp_path, "-k300", *WORDS[-300:], **pipes) as job:
        job.stdout.readline()
        job.stdout.close()
        assert (job.stderr.read(), job.wait(PATIENCE_SECONDS)) == (b"", 0)


def test_a_terminal_shows_words_as_text(tmp_path, model):
    with on_terminal(tmp_path, "king", "--limit=12", "-k11") as (_, terminal):
        screen = read_until(terminal, f"{model.neighbours('king', 11, limit=12)[-1].score:.6f}")
    assert all(text in screen for text in ("score", "[bold]", r"\x1b[2Jwipe", r"caf\xe9"))
    assert "\x1b[2J" not in screen


def test_the_prompt_edits_completes_and_remembers(tmp_path, model):
    def answer(keys, text):
        os.write(terminal, keys.encode())
        read_until(terminal, text, then="w2v> ")

    backspace, up, end_of_input = "\x7f", "\x1b[A", "\x04"
    school, king = (f"{model.neighbours(word)[0].score:.6f}" for word in ("학교", "king"))
    with on_terminal(tmp_path, "-k1") as (job, terminal):
        read_until(terminal, "w2v> ")
        answer("학꾜\n", "close spellings: 학교")
        answer("ki\t\n", king)
        answer("help\n", "which is now 1")
        answer('"help"\n', "'help' is not in the vocabulary")
        answer("-k many\n", "-k takes a number")
        answer("king -k 2\n", f"{model.neighbours('king')[1].score:.6f}")
        answer(f"학생{backspace}교\n", school)
        os.write(terminal, end_of_input.encode())
        assert job.wait(PATIENCE_SECONDS) == 0
    with on_terminal(tmp_path, "-k1") as (_, terminal):
        read_until(terminal, "w2v> ")
        answer(f"{up}\n", school)


def test_a_word_that_only_stood_alone_is_said_to_rest_on_subwords(w2v, tmp_path):
    lines = [["school", "teacher", "schools"], ["schooled"]] * 20
    save(train(lines, subwords="char", dim=8, epochs=1), tmp_path / "m.w2v")
    done = w2v("query", "m.w2v", "schooled", "teacher", "-k", "1", "--json")
    assert done.err == "w2v: never trained, so made from subwords: schooled\n"
    alone, learnt = map(json.loads, done.out.splitlines())
    assert (alone["read_as"][0]["how"], "read_as" in learnt) == ("untrained", False)
