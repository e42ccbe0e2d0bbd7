"""What we write reads back bit for bit, here and in other programs, or is refused."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sample_models import assert_same_vectors, full_model, plain_model

from w2vcli.errors import UsageError, W2VError
from w2vcli.formats import format_for, keyed, load, output_files, save, text
from w2vcli.model import Model
from w2vcli.vocab import Vocab

READABLE = ["binary", "text", "glove", "w2v"]
FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False)
TOKENS = st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf", "Zs"]), min_size=1)
PIECES = [
    b" ",
    b"\t",
    b"\r",
    b"\n",
    b"\0",
    b"\xff",
    b"\xea\xb0",
    b"\xef\xbb\xbf",
    b"a",
    b"1",
    b".5",
]
ODD_KEYS = st.lists(st.sampled_from(PIECES), max_size=6).map(
    lambda pieces: b"".join(pieces).decode(errors="surrogateescape")
)


@st.composite
def models(draw, keys):
    words = draw(st.lists(keys, min_size=1, max_size=6, unique=True))
    shape = len(words), draw(st.sampled_from([1, 2, 3, 17]))
    return Model(Vocab(words), draw(arrays(np.float32, shape, elements=FLOATS)))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trip") / "vectors"


@pytest.mark.parametrize("format", READABLE)
@given(model=models(TOKENS))
def test_any_words_and_floats_come_back(path, format, model):
    save(model, path, format)
    assert_same_vectors(load(path), model)


@pytest.mark.parametrize("format", READABLE)
@given(model=models(ODD_KEYS))
def test_odd_keys_come_back_or_are_refused(path, format, model):
    try:
        save(model, path, format)
    except W2VError as error:
        assert format != "w2v"
        assert "would not read back" in str(error)
    else:
        assert_same_vectors(load(path), model)


@pytest.mark.parametrize("format", READABLE)
def test_blank_looking_and_broken_keys_are_kept_byte_for_byte(w2v, tmp_path, format):
    keys = [key.encode() for key in ["a", "\xa0", "\u3000", "\u2028", "a\xa0b", "a\u3000", "\x85"]]
    keys += [b"\xed\x95", b"\xed\x96", b"\xff", "\ufffd".encode(), "가".encode()]
    keys += ["\u1100\u1161".encode()]  # The same syllable, decomposed.
    content = b"13 2\n" + b"".join(b"%s %d.5 1.0\n" % (key, row) for row, key in enumerate(keys))
    w2v("export", "-", "-o", "kept", "--format", format, stdin=content)
    save(load(tmp_path / "kept"), tmp_path / "back.txt")
    assert (tmp_path / "back.txt").read_bytes() == content


def test_text_has_the_shortest_digits_that_give_the_float_back():
    random = np.random.default_rng(0)
    edges = np.concatenate([np.arange(256) << 23, np.float32(10.0 ** np.r_[-45:39]).view(np.int32)])
    bits = np.concatenate([random.integers(0, 2**32, 30_000), edges - 1, edges, edges + 1])
    usual = random.standard_normal(30_000, np.float32)
    values = np.concatenate([bits.astype(np.uint32).view(np.float32), usual, usual.round(3)])
    values = values[np.isfinite(values)]
    printed = bytes(keyed.print_rows(None, values[None]))
    assert list(map(float, printed.split())) == [float(str(value)) for value in values]
    assert text.scan(b"key " + printed, len(values)).vectors.tobytes() == values.tobytes()


def test_the_layout_of_each_format(path):
    model = Model(Vocab(["가"]), np.float32([[0.1, -0.0, 250, 1e-4, 1.5e-5, 3e38]]))
    row = "가 0.1 -0.0 250.0 0.0001 1.5e-05 3e+38\n".encode()
    raw = "1 6\n가 ".encode() + model.vectors.astype("<f4").tobytes() + b"\n"
    for format, content in {"text": b"1 6\n" + row, "glove": row, "binary": raw}.items():
        save(model, path, format)
        assert path.read_bytes() == content


@given(st.integers(0, 0x7F7FFFFE), st.integers(6, 140), st.sampled_from("ef"))
def test_digits_next_to_a_tie_round_to_the_nearer_float(bits, digits, style):
    """Reading a double first would round these twice."""
    low, high = np.uint32([bits, bits + 1]).view(np.float32)
    with localcontext(prec=400):
        tie = (Decimal(float(low)) + Decimal(float(high))) / 2
        nudge = Decimal(float(high - low)).scaleb(-digits)
        line = " ".join(format(number, style) for number in (tie - nudge, tie, tie + nudge))
    even = high if bits % 2 else low
    assert text.scan(f"key {line}".encode(), 3).vectors.tolist() == [[low, even, high]]


@pytest.mark.parametrize(
    ("name", "format"),
    [("v.bin", "binary"), ("v.vec", "text"), ("v.txt.gz", "text"), ("v.txt", "glove")],
)
def test_gensim_reads_what_we_write(tmp_path, name, format):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

    model = full_model()
    save(model, tmp_path / name, format)
    theirs = KeyedVectors.load_word2vec_format(
        str(tmp_path / name), binary=format == "binary", no_header=format == "glove"
    )
    assert theirs.index_to_key == model.words
    np.testing.assert_array_equal(theirs.vectors, model.vectors)


def test_a_key_with_a_space_is_refused_as_binary_and_kept_as_text(w2v, tmp_path):
    content = "2 2\nthe 0.5 1.0\nnew york 0.25 2.0\n"
    done = w2v("export", "-", "-o", "v.bin", stdin=content, status=1)
    assert "row 2: the key 'new york' holds a space" in done.err
    assert not list(tmp_path.iterdir())
    assert w2v("export", "-", "-o", "-", stdin=content).out == content


@pytest.mark.parametrize("format", [*READABLE, "fasttext", "npy", "projector"])
def test_nan_is_never_written(tmp_path, format):
    model = full_model()
    model.vectors[2, 1] = np.nan
    with pytest.raises(W2VError, match="'선생님' is not finite"):
        save(model, tmp_path / "v", format)
    assert not list(tmp_path.iterdir())


def test_npy_is_a_matrix_and_a_word_list(tmp_path):
    model = full_model()
    save(model, tmp_path / "v.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "v.npy"), model.vectors)
    assert (tmp_path / "v.words.txt").read_bytes().decode().splitlines() == model.words


def test_the_projector_sees_no_header_and_no_blank_label(tmp_path):
    model = plain_model(["a\tb", "\u3000", "", "\ufeff", "a\xa0", "학교"])
    save(model, tmp_path / "v.tsv")
    labels = (tmp_path / "v.words.tsv").read_bytes().decode().split("\n")
    assert labels == [r"a\u0009b", r"\u3000", '""', r"\ufeff", "a\xa0", "학교", ""]
    matrix = np.loadtxt(tmp_path / "v.tsv", np.float32, delimiter="\t")
    np.testing.assert_array_equal(matrix, model.vectors)


def test_the_suffix_picks_the_format():
    names = ["v.bin", "V.TXT", "v.vec.zst", "v.w2v", "v.npy", "v.tsv.gz", "-"]
    expected = ["binary", "text", "text", "w2v", "npy", "projector", "text"]
    assert list(map(format_for, names)) == expected
    assert list(map(str, output_files("a/v.1.tsv.gz"))) == ["a/v.1.tsv.gz", "a/v.1.words.tsv.gz"]
    with pytest.raises(UsageError, match="--format"):
        format_for("vectors.gz")
