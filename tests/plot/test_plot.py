import json
import subprocess
import sys
import unicodedata
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from sample_models import full_model

from w2vcli.errors import UsageError, W2VError
from w2vcli.formats import save
from w2vcli.model import Model
from w2vcli.vocab import Vocab

pytest.importorskip("matplotlib")

from matplotlib import font_manager
from matplotlib.figure import Figure

from w2vcli.plot.canvas import Picture
from w2vcli.plot.fonts import Fonts
from w2vcli.plot.loss import plot_losses, read_log
from w2vcli.plot.pairs import read_pairs
from w2vcli.plot.scene import MAX_LABELS, compose_scene
from w2vcli.plot.words import plot_words

LOG = '{"epoch": 1, "loss": 3}\n{"epoch": 2, "loss": 2.5, "validation_loss": 2.75}\n'


def model_of(words, dim=10):
    words = list(words)
    vectors = np.random.default_rng(0).standard_normal((len(words), dim), np.float32)
    return Model(Vocab(words), vectors)


@pytest.fixture
def model(tmp_path):
    model = model_of(f"word{row}" for row in range(200))
    save(model, tmp_path / "v.bin")
    return model


@pytest.fixture
def drawn(monkeypatch):
    """The figures that were saved."""
    figures, savefig = [], Figure.savefig

    def record(figure, *args, **options):
        figures.append(figure)
        savefig(figure, *args, **options)

    monkeypatch.setattr(Figure, "savefig", record)
    return figures


def test_the_command_draws_words_arrows_and_losses(w2v, model, tmp_path):
    (tmp_path / "log").write_text(LOG)
    w2v("plot", "v.bin", "word1", "word2 - word3", "-o", "near.png")
    w2v("plot", "--log", "log", "-o", "loss.svg")
    piped = w2v("plot", "v.bin", "--pairs", "-", "-o", "-", "--format", "svg", stdin="word1 word2")
    assert (tmp_path / "near.png").read_bytes().startswith(b"\x89PNG")
    assert "held out" in (tmp_path / "loss.svg").read_text()
    assert ElementTree.fromstring(piped.stdout).tag.endswith("svg")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("v.bin -o a.png", 2, "words or --pairs"),
        ("v.bin --log v.bin -o a.png", 2, "takes no VECTORS"),
        ("v.bin word1 -o a.jpg", 2, ".png or .svg"),
        ("v.bin word1 -o v.bin --format png", 2, "also an input"),
        ("v.bin word1 -o no/a.png", 1, "cannot write"),
        ("v.bin wrod1 -o a.png", 1, "word1"),
        ("v.bin word1 --font v.bin -o a.png -k 0", 1, "not a font"),
    ],
)
def test_refusals_leave_no_file(w2v, model, tmp_path, arguments, status, message):
    assert message in w2v("plot", *arguments.split(), status=status).err
    assert [path.name for path in tmp_path.iterdir()] == ["v.bin"]


def test_without_matplotlib_the_error_says_what_to_install(tmp_path):
    code = "import sys; sys.modules['matplotlib'] = None; import w2vcli.cli.app as a; a.main()"
    command = [sys.executable, "-c", code, "plot", "v.bin", "word", "-o", tmp_path / "a.png"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert 'pip install ".[plot]"' in done.stderr


@pytest.mark.parametrize("spread", [1, 0], ids=["scattered", "one point"])
def test_labels_never_overlap(model, drawn, tmp_path, spread):
    model.vectors[:] = model.vectors * spread + 1
    plot_words(compose_scene(model, ["word0"], k=60), Picture(tmp_path / "a.png"))
    (axes,) = drawn[0].axes
    boxes = [label.get_window_extent() for label in axes.texts]
    assert len(boxes) == 61
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(axes.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_words_stay_text(drawn, tmp_path):
    words = ["$x$", r"$\bad{$", "a--b<&>", "esc\x1b", "caf\udce9", "x" * 500]
    plot_words(compose_scene(model_of(words), words[:1]), Picture(tmp_path / "a.svg", title="$^$"))
    labels = drawn[0].axes[0].texts
    expected = {*words[:3], r"esc\x1b", r"caf\xe9", "x" * 59 + "…"}
    assert {label.get_text() for label in labels} == expected
    assert not any(label.get_parse_math() for label in labels)
    ElementTree.parse(tmp_path / "a.svg")


@pytest.mark.filterwarnings("error:Glyph")
def test_hangul_gets_a_font_that_covers_it(drawn, tmp_path):
    try:
        Fonts(["학교"], [], None)
    except W2VError:
        pytest.skip("no font with Hangul is installed")
    model = model_of(unicodedata.normalize("NFD", word) for word in ("학교", "선생님"))
    plot_words(compose_scene(model, ["학교"]), Picture(tmp_path / "a.png"))
    assert [label.get_text() for label in drawn[0].axes[0].texts] == ["학교", "선생님"]


def test_without_a_font_no_boxes_are_drawn(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.raises(W2VError, match=r"교 학.*fonts-nanum"):
        Fonts(["학교"], [], None)
    assert Fonts(["school"], ["a학"], None).label("a학") == r"a\ud559"


def test_equal_runs_give_equal_bytes(model, tmp_path):
    for name in ("a.svg", "b.svg"):
        plot_words(compose_scene(model, ["word1"]), Picture(tmp_path / name))
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


@pytest.mark.parametrize(("words", "dim"), [(1, 5), (2, 5), (6, 1)])
def test_tiny_models_are_drawn(drawn, tmp_path, words, dim):
    plot_words(compose_scene(model_of("abcdef"[:words], dim), ["a"]), Picture(tmp_path / "a.png"))
    assert np.isfinite([label.get_position() for label in drawn[0].axes[0].texts]).all()


def test_equal_offsets_give_parallel_arrows():
    model = model_of("aAbBcC")
    model.vectors[:] /= np.linalg.norm(model.vectors[:, 1:], axis=1, keepdims=True)
    model.vectors[1::2] = model.vectors[::2]
    model.vectors[:, 0] = [-1, 1] * 3
    scene = compose_scene(model, pairs=[("a", "A"), ("b", "B"), ("c", "C"), ("a", "unknown")])
    points = scene.project()
    offsets = [points[head] - points[tail] for tail, head in scene.arrows]
    np.testing.assert_allclose(offsets, [offsets[0]] * 3, atol=1e-5)
    assert scene.agreement() == pytest.approx(1)


def test_each_sense_has_its_own_neighbours():
    vectors = np.float32([[3, 1, 0], [1, 0, 0.1], [0, 1, 0.1], [4, 0, 0], [0, 4, 0]])
    model = Model(Vocab(["bank", "money", "river", "bank#1", "bank#2"]), vectors)
    groups = {mark.text: mark.group for mark in compose_scene(model, ["bank"], k=1).marks}
    assert groups == {"bank": -1, "bank#1 75%": 0, "money": 0, "bank#2 25%": 1, "river": 1}


def test_zero_vectors_and_too_many_words_are_refused():
    model = model_of(map(str, range(MAX_LABELS + 1)))
    with pytest.raises(UsageError, match="lower -k"):
        compose_scene(model, ["0"], k=MAX_LABELS)
    model.vectors[0] = 0
    with pytest.raises(W2VError, match="all zeros"):
        compose_scene(model, ["0"])


@pytest.mark.parametrize(
    "text",
    [
        "한국 서울\nfrance paris",
        "\ufeff한국,서울\r\n\r\nfrance, paris\r\n",
        'Capitals\n"한국";"서울"\nfrance;paris\n;\n',
        "# comment\n한국\t서울\t7,5\nfrance\tparis\t8\n",
        ": capitals\n한국 서울 france paris\n",
    ],
)
def test_pairs_as_people_save_them(tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    assert read_pairs(tmp_path / "pairs") == [("한국", "서울"), ("france", "paris")]


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_pairs, "a b\nc d\ne\n", "line 3"),
        (read_pairs, "a\nb\n", "holds no pairs"),
        (read_log, "", "holds no epochs"),
        (read_log, "epoch,loss\n", "line 1"),
        (read_log, LOG + '{"epoch": 3, "loss": NaN}\n', "line 3"),
        (read_log, LOG + '{"epoch": 3, "loss": "low"}\n', "line 3"),
    ],
)
def test_bad_lines_are_named(tmp_path, read, text, message):
    (tmp_path / "file").write_text(text)
    with pytest.raises(W2VError, match=message):
        read(tmp_path / "file")


def test_loss_curves_hold_the_logged_values(drawn, tmp_path):
    # A second run follows the first, and is still being written.
    (tmp_path / "log").write_text(LOG + json.dumps({"epoch": 1, "loss": 4}) + '\n{"epo')
    epochs = read_log(tmp_path / "log")
    plot_losses({"_$a$": epochs, "b": epochs[:1]}, Picture(tmp_path / "a.png"))
    (axes,) = drawn[0].axes
    np.testing.assert_equal(
        [line.get_ydata() for line in axes.lines], [[3, 2.5, np.nan, 4], [2.75], [3]]
    )
    names = [text.get_text() for text in axes.get_legend().get_texts()]
    assert names == ["_$a$, training", "_$a$, held out", "b, training"]
    assert axes.get_legend().get_window_extent().x0 >= axes.get_window_extent().x1


def test_a_word_made_from_subwords_is_marked(drawn, tmp_path):
    scene = compose_scene(full_model("char"), ["thee", "the"], [("naïve", "naive")], k=0)
    plot_words(scene, Picture(tmp_path / "out.svg"))
    assert [text.get_text() for text in drawn[0].axes[0].texts] == [
        "naïve",
        "naive*",
        "thee*",
        "the",
    ]
    assert "made from subwords" in drawn[0].texts[0].get_text()


def test_scaling_recovers_distances_that_fit_a_plane():
    from w2vcli.plot.scene import _fit_distances

    def distances(points):
        return np.linalg.norm(points[:, None] - points, axis=2)

    true, noise = np.random.default_rng(0).standard_normal((2, 20, 2))
    fitted = _fit_distances(true + noise / 5, distances(true))
    assert distances(fitted) == pytest.approx(distances(true), abs=1e-3)
