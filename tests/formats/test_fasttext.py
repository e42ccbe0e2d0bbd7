"""fastText's `.bin`, proved on Hangul against the real program."""

import shutil
import subprocess
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sample_models import WORDS, full_model, plain_model

from w2vcli import train
from w2vcli.errors import UsageError, W2VError
from w2vcli.formats import check_format, load, save
from w2vcli.formats.export import export
from w2vcli.model.weights import noise_by_count
from w2vcli.query.explain import explain
from w2vcli.query.predict import Predictor

CHANCES = {"a": 0.6, "b": 0.22, "c": 0.1, "d": 0.05, "e": 0.03}
UNSEEN = ["학교에서는", "선생남", "뷁", "naïveté", "x", "😀😀", "學校"]


@pytest.fixture
def fasttext(tmp_path):
    if not shutil.which("fasttext"):
        pytest.skip("the fasttext program is not on PATH")

    def run(arguments, stdin=""):
        command = ["fasttext", *arguments.split()]
        return subprocess.check_output(command, input=stdin.encode(), cwd=tmp_path).decode()

    return run


@pytest.fixture
def corpus(tmp_path):
    nouns, particles = ["학교", "선생님", "학생", "교실", "naïve"], ["", "가", "를", "에서"]
    lines = np.random.default_rng(0).choice([n + p for n in nouns for p in particles], (300, 8))
    (tmp_path / "ko.txt").write_bytes("".join(" ".join(line) + "\n" for line in lines).encode())


def assert_program_agrees(fasttext, name, model, words):
    lines = fasttext(f"print-word-vectors {name}", "\n".join(words)).splitlines()
    printed = np.float32([line.split()[1:] for line in lines])
    assert printed.any(axis=1).all()
    np.testing.assert_allclose(model[words], printed, rtol=1e-4, atol=1e-6)  # It prints 5 digits.


@pytest.mark.parametrize(
    "options",
    [
        "skipgram -minn 1 -maxn 4",
        "cbow -minn 3 -maxn 6 -loss hs",
        "skipgram -minn 0 -maxn 0 -loss softmax",
    ],
)
def test_we_read_what_the_program_trains(fasttext, corpus, tmp_path, options):
    fasttext(f"{options} -input ko.txt -output ft -dim 7 -bucket 31 -t 0.5 -thread 1 -verbose 0")
    model = load(tmp_path / "ft.bin")
    assert model.words == load(tmp_path / "ft.vec").words
    assert model.has_subwords == ("-maxn 0" not in options)
    words = model.words + UNSEEN * model.has_subwords
    assert_program_agrees(fasttext, "ft.bin", model, words)

    export(tmp_path / "ft.bin", tmp_path / "m.w2v")
    export(tmp_path / "m.w2v", tmp_path / "back.bin", format="fasttext")
    assert_program_agrees(fasttext, "back.bin", model, words)
    for part in ("args", "dict", "input", "output"):
        back = fasttext(f"dump back.bin {part}").replace("lrUpdateRate -2", "lrUpdateRate 100")
        assert back == fasttext(f"dump ft.bin {part}")


@pytest.mark.parametrize("subwords", ["none", "char"])
@pytest.mark.parametrize("matrix", ["input", "sum", "centered"])
def test_the_program_reads_what_we_write(fasttext, tmp_path, subwords, matrix):
    model = full_model(subwords, matrix)
    save(model, tmp_path / "m.bin", "fasttext")
    assert_program_agrees(fasttext, "m.bin", model, WORDS + UNSEEN * model.has_subwords)


@pytest.mark.parametrize("options", ["", "--model cbow --loss hierarchical"])
def test_the_program_reads_what_we_train(fasttext, corpus, w2v, tmp_path, options):
    train = f"train ko.txt --subwords char --dim 7 --threads 1 {options}".split()
    w2v(*train, "-o", "m.bin", "--format", "fasttext")
    w2v(*train, "-o", "m.w2v")
    model = load(tmp_path / "m.w2v")
    assert_program_agrees(fasttext, "m.bin", model, [*model.words, "학교에서는", "선생남"])
    nearest = fasttext("nn m.bin 3", "학교에서는").removeprefix("Query word? ").split()[:6:2]
    assert nearest == [word for word, _ in model.neighbours("학교에서는", 3)]


def test_prediction_uses_the_programs_own_noise(fasttext, tmp_path):
    """With no structure in the text, each word's probability is its frequency."""
    lines = np.random.default_rng(0).choice(list(CHANCES), (40, 500), p=list(CHANCES.values()))
    (tmp_path / "in").write_text("".join(" ".join(line) + "\n" for line in lines))
    fasttext("skipgram -input in -output ft -dim 8 -maxn 0 -t 1 -thread 1 -verbose 0")
    found = dict(Predictor(load(tmp_path / "ft.bin")).predict("b", 5))
    assert found == pytest.approx(CHANCES, abs=0.03)


def test_gensims_noise_is_not_taken_for_fasttexts(tmp_path):
    gensim = pytest.importorskip("gensim.models.fasttext")

    theirs = gensim.FastText([["a", "b"] * 9, ["rare"]], vector_size=4, bucket=10, workers=1)
    gensim.save_facebook_model(theirs, str(tmp_path / "g.bin"))
    model = load(tmp_path / "g.bin")
    np.testing.assert_allclose(model.weights.output, theirs.syn1neg)
    with pytest.raises(W2VError, match="noise"):
        Predictor(model)


def test_init_goes_on_from_the_programs_model(fasttext, corpus, tmp_path):
    fasttext("skipgram -input ko.txt -output ft -dim 7 -bucket 31 -thread 1 -verbose 0")
    model = train(tmp_path / "ko.txt", init=tmp_path / "ft.bin", epochs=1, lr=1e-9, threads=1)
    np.testing.assert_allclose(model[UNSEEN], load(tmp_path / "ft.bin")[UNSEEN], atol=1e-5)


@pytest.mark.parametrize("subwords", ["none", "char"])
def test_adjusted_rows_are_not_taken_for_trained_ones(tmp_path, subwords):
    model = full_model(subwords, "centered")
    save(model, tmp_path / "m.bin", "fasttext")
    loaded = load(tmp_path / "m.bin")
    with pytest.raises(W2VError, match="full model"):
        Predictor(loaded)
    with pytest.raises(W2VError, match="full model"):
        train([WORDS], init=tmp_path / "m.bin")
    [step] = explain(loaded, "학교", ["the"], [], 0.1)
    np.testing.assert_allclose([step.centre, step.other], model[["학교", "the"]], atol=1e-5)
    save(loaded, tmp_path / "again.bin", "fasttext")
    np.testing.assert_allclose(load(tmp_path / "again.bin").vectors, model.vectors, atol=1e-5)


@pytest.mark.parametrize("power", [0.5, 0.75, 0.3])
def test_trained_rows_predict_as_they_did_or_not_at_all(tmp_path, power):
    model = full_model("char")
    noise = noise_by_count(model.vocab.counts, power)
    model = replace(model, weights=replace(model.weights, noise=noise))
    save(model, tmp_path / "m.bin", "fasttext")
    if power == 0.3:
        with pytest.raises(W2VError, match="noise"):
            Predictor(load(tmp_path / "m.bin"))
    else:
        found = Predictor(load(tmp_path / "m.bin")).predict("the")
        assert dict(found) == pytest.approx(dict(Predictor(model).predict("the")), rel=1e-4)


def test_gensim_can_go_on_from_a_word_of_count_0_and_sample_0(tmp_path):
    load_facebook_model = pytest.importorskip("gensim.models.fasttext").load_facebook_model

    model = full_model("char", sample=0.0)
    model.vocab.counts[-1] = 0
    save(model, tmp_path / "m.bin", "fasttext")
    theirs = load_facebook_model(str(tmp_path / "m.bin"))
    assert (theirs.sample, theirs.wv.index_to_key[-1]) == (0, WORDS[-1])


def test_only_the_vectors_and_the_ngrams_are_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("w2vcli.parallel.usable_cpus", lambda: 1)
    model = full_model("char", words=[f"w{n}" for n in range(3000)], dim=1000)
    save(model, tmp_path / "m.bin", "fasttext")
    tracemalloc.start()
    loaded = load(tmp_path / "m.bin")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.4 * model.vectors.nbytes
    np.testing.assert_equal(loaded.weights.arrays(), model.weights.arrays())


def test_classifiers_are_refused_by_name(fasttext, tmp_path):
    (tmp_path / "in").write_text("".join(f"__label__{n % 2} w{n}\n" for n in range(300)))
    fasttext("supervised -input in -output ft -dim 2 -epoch 1 -thread 1 -verbose 0")
    fasttext("quantize -input in -output ft -cutoff 256 -verbose 0")
    for name, kind in {"ft.bin": "supervised", "ft.ftz": "quantised"}.items():
        with pytest.raises(W2VError, match=kind):
            load(tmp_path / name)


def test_gensim_reads_what_we_write(tmp_path):
    load_facebook_vectors = pytest.importorskip("gensim.models.fasttext").load_facebook_vectors

    model, words = full_model("char", "centered"), WORDS[:3] + UNSEEN
    save(model, tmp_path / "m.bin", "fasttext")
    theirs = load_facebook_vectors(str(tmp_path / "m.bin"))
    np.testing.assert_allclose(theirs[words], model[words], atol=1e-5)


@pytest.mark.parametrize("options", [{}, {"normalize": True}, {"limit": 4}])
def test_a_round_trip_keeps_every_direction(tmp_path, options):
    model = full_model("char", "centered")
    save(model, tmp_path / "m.w2v")
    export(tmp_path / "m.w2v", tmp_path / "m.bin.gz", format="fasttext", **options)
    loaded = load(tmp_path / "m.bin.gz")
    assert loaded.words == WORDS[: options.get("limit")]
    for word in loaded.words + UNSEEN:
        assert loaded.similarity(word, model[word]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (full_model("jamo"), "no jamo n-grams"),
        (full_model("char", "output"), "--matrix output"),
        (full_model(model="glove"), "only full skip-gram and CBOW"),
        (plain_model(), "plain vectors"),
    ],
)
def test_a_model_that_fasttext_cannot_represent_is_refused(tmp_path, model, cause):
    with pytest.raises(UsageError, match=cause):
        save(model, tmp_path / "m.bin", "fasttext")
    assert not list(tmp_path.iterdir())
    with pytest.raises(UsageError, match="cannot hold"):
        check_format("fasttext", model.settings)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    save(full_model("char"), tmp_path / "m.bin", "fasttext")
    content = (tmp_path / "m.bin").read_bytes()
    for size in range(4, len(content), 13):
        (tmp_path / "cut.bin").write_bytes(content[:size])
        with pytest.raises(W2VError, match=r"cut.bin: .*cut short"):
            load(tmp_path / "cut.bin")
