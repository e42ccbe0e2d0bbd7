"""Training through the command and the Python API."""

import json
import subprocess
import sys

import numpy as np
import pytest
import zstandard
from synthetic_korean import TOPICS, sentences

import w2vcli
from w2vcli.settings import resolve

LINES = sentences(3000)
TEXT = "\n".join(LINES) + "\n"
SCHOOL = " ".join(TOPICS[0]).split()
QUICK = ["--dim", 16, "--epochs", 3, "--threads", 1]


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "c.txt").write_text(TEXT)
    return tmp_path / "c.txt"


def knows_schools(model):
    return all(word in SCHOOL for word, _ in model.neighbours("학교", 3))


def test_from_a_compressed_corpus_to_neighbours(w2v, tmp_path):
    (tmp_path / "c.txt.zst").write_bytes(zstandard.compress(TEXT.encode()))
    assert w2v("train", "c.txt.zst", "--dim", 100, "--neg", 5).out == ""
    rows = [line.split("\t") for line in w2v("query", "vectors.bin", "학교").out.splitlines()]
    assert len(rows) == 10 and all(word in SCHOOL for _, word, _ in rows)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
@pytest.mark.parametrize(
    "method",
    [
        {},
        {"model": "cbow"},
        {"model": "cbow", "combine": "sum"},
        {"subwords": "jamo"},
        {"model": "positional"},
    ],
    ids=str,
)
def test_every_method_learns(corpus, tmp_path, method, loss, threads):
    log = tmp_path / "log"
    model = w2vcli.train(corpus, dim=24, epochs=12, loss=loss, threads=threads, log=log, **method)
    records = [json.loads(line) for line in log.read_text().splitlines()]
    assert [record["epoch"] for record in records] == list(range(1, 13))
    assert records[-1]["loss"] < records[0]["loss"]
    assert knows_schools(model)


@pytest.mark.parametrize("options", [{"window": 40, "neg": 25}, {"threads": 32}, {"dim": 300}])
def test_extreme_settings_stay_stable(tmp_path, options):
    (tmp_path / "long.txt").write_text(" ".join(LINES))
    model = w2vcli.train(tmp_path / "long.txt", epochs=2, sample=0, **options)
    assert 0 < np.linalg.norm(model.vectors, axis=1).max() < 20


@pytest.mark.parametrize("options", [{}, {"subwords": "char"}, {"lr": 0.1}], ids=str)
@pytest.mark.parametrize("line", ["ㅋ " * 4900 + "ㅎ", "ㅋ ㅎ " * 2000], ids=["run", "cycle"])
def test_repeated_words_stay_stable(line, options):
    model = w2vcli.train([line.split()], min_count=1, dim=32, epochs=5, sample=0, **options)
    assert 0 < np.linalg.norm(model.vectors, axis=1).max() < 20


def test_one_seed_and_one_thread_give_the_same_bytes(w2v, tmp_path):
    def run(*args, hash_seed, stdin=""):
        env = {"PYTHONHASHSEED": hash_seed}
        w2v("train", *args, *QUICK, "--subwords", "jamo", "-o", "m.w2v", stdin=stdin, env=env)
        return (tmp_path / "m.w2v").read_bytes()

    first = run("c.txt", hash_seed="1")
    vectors = w2vcli.load(tmp_path / "m.w2v").vectors.tobytes()
    assert run("c.txt", "--memory", "1K", hash_seed="2") == first
    assert vectors in run("-", "--validate", "c.txt", hash_seed="3", stdin=TEXT)
    assert vectors not in run("c.txt", "--seed", 2, hash_seed="1")


def test_the_plan_is_logged_and_stored_without_folders(corpus, tmp_path, caplog):
    caplog.set_level("INFO")
    first = w2vcli.train(corpus, dim=8, epochs=2, threads=1)
    tokens = len(TEXT.split())
    assert f"{len(first)} words, {tokens:,} tokens, 2 epochs, 1 thread, about" in caplog.text
    w2vcli.save(first, tmp_path / "first.w2v")
    made = w2vcli.train(corpus, init=tmp_path / "first.w2v", epochs=1).provenance
    assert (made.corpus.names, made.corpus.tokens) == (["c.txt"], tokens)
    assert (made.parent.name, made.parent.provenance) == ("first.w2v", first.provenance)
    assert [record["epoch"] for record in first.provenance.losses] == [1, 2]
    assert str(tmp_path) not in repr(made)


@pytest.mark.parametrize("method", [{}, {"model": "cbow"}, {"loss": "hierarchical"}], ids=str)
def test_words_that_only_stand_alone_get_no_vector(tmp_path, method):
    (tmp_path / "c.txt").write_text(TEXT + "혼자\n홀로\n" * 9)
    model = w2vcli.train(tmp_path / "c.txt", dim=8, epochs=2, **method)
    assert {model.words[row] for row in np.flatnonzero(~model.trained())} == {"혼자", "홀로"}


def test_the_api_takes_sentences_and_equals_the_command(w2v, tmp_path):
    w2v("train", "c.txt", *QUICK, "-o", "v.bin", "-o", "v.txt.gz")
    model = w2vcli.train((line.split() for line in LINES), dim=16, epochs=3, threads=1)
    for name in ("v.bin", "v.txt.gz"):
        assert w2vcli.load(tmp_path / name).words == model.words
        np.testing.assert_array_equal(w2vcli.load(tmp_path / name).vectors, model.vectors)
    with pytest.raises(w2vcli.UsageError, match="sentence 2"):
        w2vcli.train([["a", "b"], ["new york", "b"]])


@pytest.mark.parametrize(
    "options", [{"dim": "8"}, {"threads": 1.5}, {"lowercase": "no"}, {"vocab": ["a"]}], ids=str
)
def test_the_api_names_an_option_of_the_wrong_type(corpus, options):
    with pytest.raises(w2vcli.UsageError, match=f"^{next(iter(options))} is"):
        w2vcli.train(corpus, **options)


def test_the_api_takes_paths_sizes_and_numpy_numbers(corpus, tmp_path):
    (tmp_path / "stop").write_text("에서\n")
    options = {"stop_words": tmp_path / "stop", "memory": "64M", "dim": np.int64(4)}
    w2vcli.save(w2vcli.train(corpus, model="svd", **options), tmp_path / "m.w2v")
    assert w2vcli.load(tmp_path / "m.w2v").settings["stop_words"] == "stop"


def test_a_preset_is_a_layer_under_the_given_options():
    classic = resolve({"preset": "classic", "window": 8}, 30_000)
    assert (classic.epochs, classic.lr, classic.sample, classic.window) == (5, 0.025, 1e-3, 8)
    assert resolve({"preset": "classic", "loss": "hierarchical"}).neg == 0
    assert resolve({"preset": "fast"}) == resolve({})
    with pytest.raises(w2vcli.UsageError, match="--preset best has no use with --model glove"):
        resolve({"preset": "best", "model": "glove"})


def test_help_loads_neither_numpy_nor_a_kernel():
    code = "from w2vcli.cli.app import main; main()"
    done = subprocess.run(
        [sys.executable, "-P", "-X", "importtime", "-c", code, "--help"],
        capture_output=True,
        text=True,
    )
    assert "explain" in done.stdout and "w2vcli.cli.train" not in done.stdout
    assert "numpy" not in done.stderr and "w2vcli.native." not in done.stderr


def test_words_late_in_an_endless_line_are_trained(tmp_path):
    (tmp_path / "line.txt").write_text(" ".join(LINES) + " 늦은 낱말" * 300)
    model = w2vcli.train(tmp_path / "line.txt", dim=16, epochs=5, sample=0)
    assert model.neighbours("늦은", 1)[0].word == "낱말"


def test_validation_loss_is_logged_and_is_higher_on_scrambled_text(corpus, tmp_path):
    words = np.random.default_rng(0).permutation(TEXT.split()).reshape(-1, 8)
    (tmp_path / "scrambled").write_text("\n".join(map(" ".join, words)))
    losses = []
    for held_out in (corpus, tmp_path / "scrambled"):
        w2vcli.train(corpus, dim=16, epochs=4, validate=held_out, log=tmp_path / "log")
        last = json.loads((tmp_path / "log").read_text().splitlines()[-1])
        losses.append(last["validation_loss"])
    assert losses[0] == pytest.approx(last["loss"], rel=0.05)
    assert losses[1] > losses[0] * 1.05


def test_a_vocabulary_file_fixes_the_rows(w2v, tmp_path):
    (tmp_path / "words").write_text("학교 5000000000\n없는말 9\n학생 7\n에서 6\n")
    assert (
        "not in the corpus"
        in w2v(
            "train", "c.txt", *QUICK, "--matrix", "centered", "--vocab", "words", "-o", "m.w2v"
        ).err
    )
    model = w2vcli.load(tmp_path / "m.w2v")
    assert model.words == ["학교", "없는말", "학생", "에서"]
    assert model.vocab.counts[0] == 5_000_000_000
    assert model.vectors.any(axis=1).tolist() == [True, False, True, True]
    np.testing.assert_allclose(model.vectors.sum(axis=0), 0, atol=1e-5)
    w2v("export", "m.w2v", "--matrix", "centered", "-o", "again.bin")
    np.testing.assert_array_equal(w2vcli.load(tmp_path / "again.bin").vectors, model.vectors)


def test_an_absent_word_gets_only_what_its_ngrams_learnt(corpus, tmp_path):
    (tmp_path / "words").write_text("학교\n학생\n에서\n학교들\nqqq\n")
    model = w2vcli.train(corpus, vocab=tmp_path / "words", subwords="char", dim=8, epochs=1)
    assert model.vectors.any(axis=1).tolist() == [True, True, True, True, False]


def test_the_lengths_of_ngrams_suit_the_script():
    def lengths(line, **given):
        model = w2vcli.train([line.split()] * 50, subwords="char", dim=4, epochs=1, **given)
        return model.settings["minn"], model.settings["maxn"]

    assert lengths("학교 에 간다 ok") == (1, 4)
    assert lengths("we go to school") == lengths("мы идём в школу") == (4, 5)
    assert lengths("we go to school", minn=2) == (2, 4)


def test_small_corpora_get_more_epochs_and_less_subsampling():
    large, small = resolve({}, 10**9), resolve({}, 30_000)
    assert small.epochs > large.epochs and small.sample > 10 * large.sample
    assert resolve({"epochs": 2, "sample": 0}, 30_000).epochs == 2


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("--lr 1e30", 1, "diverged"),
        ("--lr 30 --loss hierarchical", 1, "diverged"),
        ("--lr 1e30 --loss softmax --model cbow", 1, "diverged"),
        ("--lr nan", 2, "--lr is nan"),
        ("--dim 0", 2, "--dim is 0"),
        ("--dim 1000000000", 2, "TiB of memory"),
        ("--dim 100000 --subwords char --buckets 1000000000", 1, "needs about"),
        ("--loss hierarchical --neg 5", 2, "--neg has no use"),
        ("--loss hierarchical --matrix sum", 2, "needs output vectors"),
        ("--model glove --sample 0.1", 2, "--sample has no use"),
        ("--model svd --checkpoint k", 2, "--checkpoint has no use"),
        ("--minn 2", 2, "--minn has no use"),
        ("--resume", 2, "needs --checkpoint"),
        ("--min-count 999999", 1, "--min-count"),
        ("--max-vocab 1", 2, "--max-vocab"),
        ("-o c.txt", 2, "also an input"),
        ("-o no/v.bin", 1, "cannot write"),
        ("-o v.bin --log v.bin", 2, "two outputs"),
        ("-o /dev/fd/77 --format text --min-count 999999", 1, "cannot write"),
        ("-o - --log -", 2, "two outputs"),
        (". --checkpoint k.w2v --resume", 2, "input of the next run"),
        ("--validate absent --min-count 999999", 1, "absent: cannot read"),
        ("-o v.dat", 2, "--format"),
        ("--subwords jamo --format fasttext", 2, "fastText"),
    ],
)
def test_refusals_leave_no_file(w2v, tmp_path, args, status, message):
    assert message in w2v("train", "c.txt", *args.split(), status=status).err
    assert [path.name for path in tmp_path.iterdir()] == ["c.txt"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "empty"), ("a " * 99, "only one word"), ("a\nb\n" * 99, "no line keeps two words")],
)
def test_nothing_to_learn_is_an_error(w2v, tmp_path, text, message):
    assert message in w2v("train", "-", "--checkpoint", "k", stdin=text, status=1).err
    assert [path.name for path in tmp_path.iterdir()] == ["c.txt"]


def test_the_implied_output_is_replaced_only_by_force(w2v, tmp_path):
    (tmp_path / "vectors.bin").write_text("mine")
    assert "--force" in w2v("train", "c.txt", *QUICK, status=2).err
    assert (tmp_path / "vectors.bin").read_text() == "mine"
    assert w2v("train", "c.txt", *QUICK, "--force", "--quiet").err == ""
    assert w2vcli.load(tmp_path / "vectors.bin").dim == 16


def test_vectors_made_in_place_of_the_weights_are_the_same(w2v, corpus, tmp_path):
    w2v("train", "c.txt", *QUICK, "--matrix", "centered", "-o", "v.npy")
    full = w2vcli.train(corpus, dim=16, epochs=3, threads=1, matrix="centered")
    np.testing.assert_array_equal(np.load(tmp_path / "v.npy"), full.vectors)


def test_real_text_at_the_defaults(data):
    from w2vcli.evaluate.scoring import evaluate

    model = w2vcli.train(data / "corpora/en-wiki.txt.zst", threads=1)
    assert evaluate(model, data / "eval/en/questions-words.txt", limit=30_000).score >= 0.42
    assert evaluate(model, data / "eval/en/men3000.txt").score >= 0.67
