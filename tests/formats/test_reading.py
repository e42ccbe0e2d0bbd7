"""word2vec and GloVe files as other tools write them, and as accidents leave them."""

import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import tracemalloc

import numpy as np
import pytest
import zstandard
from sample_models import assert_same_vectors, plain_model

from w2vcli.errors import W2VError
from w2vcli.formats import load, save

ROWS = "학교 0.5 -1.25 3.0\nthe 1e-05 2.0 0.0\n7 4.0 5.5 -6.0\n".encode()
TEXT = b"3 3\n" + ROWS
WORDS = ["학교", "the", "7"]
VECTORS = np.array([[0.5, -1.25, 3], [1e-5, 2, 0], [4, 5.5, -6]], np.float32)


def binary(words=WORDS, vectors=VECTORS, row_end=b"\n", header=None):
    rows = [w.encode() + b" " + v.tobytes() + row_end for w, v in zip(words, vectors, strict=True)]
    return (header or b"%d %d\n" % vectors.shape) + b"".join(rows)


def tar_of_text():
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(tarfile.TarInfo("vectors.txt"))
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, name="vectors", **options):
        (tmp_path / name).write_bytes(content)
        return load(tmp_path / name, **options)

    return read


SAME_VECTORS = {
    "text": TEXT,
    "trailing spaces": TEXT.replace(b"\n", b" \n"),
    "BOM": b"\xef\xbb\xbf" + TEXT,
    "CRLF": TEXT.replace(b"\n", b"\r\n"),
    "lone CR": TEXT.replace(b"\n", b"\r"),
    "tabs": TEXT.replace(b" ", b"\t"),
    "aligned columns": TEXT.replace(b" ", b"   "),
    "blank lines": b"\n" + TEXT.replace(b"\n", b"\n\n"),
    "no last line end": TEXT[:-1],
    "other spellings": TEXT.replace(b"0.5 ", b"+.5 ").replace(b"2.0", b"2").replace(b"e-", b"E-"),
    "glove": ROWS,
    "glove with BOM and CRLF": b"\xef\xbb\xbf" + ROWS.replace(b"\n", b"\r\n"),
    "binary": binary(),
    "binary without row ends": binary(row_end=b""),
    "gzip": gzip.compress(TEXT),
    "zstd": zstandard.compress(binary()),
    "bzip2": bz2.compress(ROWS),
    "xz": lzma.compress(binary(row_end=b"")),
}


@pytest.mark.parametrize("kind", SAME_VECTORS)
def test_the_content_tells_the_format_whatever_the_name(read, kind):
    for name in ("vectors", "vectors.bin", "vectors.txt"):
        model = read(SAME_VECTORS[kind], name)
        assert model.words == WORDS
        np.testing.assert_array_equal(model.vectors, VECTORS)
    assert read(SAME_VECTORS[kind], limit=2).words == WORDS[:2]
    assert read(SAME_VECTORS[kind], limit=9).words == WORDS


@pytest.mark.parametrize("row_end", [b"\n", b""])
def test_floats_may_hold_the_bytes_of_space_and_line_feed(read, row_end):
    vectors = np.frombuffer(b" \n ?\n\n\n?   >" * 3, np.float32).reshape(3, 3)
    np.testing.assert_array_equal(read(binary(WORDS, vectors, row_end)).vectors, vectors)


def test_gloves_header_does_not_count_its_unk_row(read):
    assert read(TEXT + b"<unk> 0.1 0.2 0.3\n").words == [*WORDS, "<unk>"]


@pytest.mark.parametrize("start", [ROWS, b"7 3\n" + ROWS])
def test_the_last_fields_are_the_vector_when_a_key_holds_spaces(read, start):
    keys = [". . .", "at name@example.com", "route 66", "web 2.0 apps"]
    model = read(start + "".join(f"{key} 0.1 0.2 0.3\n" for key in keys).encode())
    assert model.words == WORDS + keys
    np.testing.assert_array_equal(model.vectors[3:], np.float32([[0.1, 0.2, 0.3]] * 4))


NAN = VECTORS * np.float32([[1], [np.nan], [1]])
FAULTS = {
    "fewer rows": (b"4 3\n" + ROWS, "row 4: expected 4 rows, found 3"),
    "more rows": (b"2 3\n" + ROWS, "row 3: expected 2 rows, found 3"),
    "rows after unk": (TEXT + b"<unk> 1 2 3\nx 1 2 3\n", "row 4: expected 3 rows, found 5"),
    "short row": (TEXT.replace(b" 2.0", b""), r"row 2 \(line 3\).*expected 3 values, found 2"),
    "short first row": (ROWS.replace(b" 3.0", b""), "row 1 .*expected 3 values, found 2"),
    "long row": (TEXT.replace(b" 2.0", b" 2.0 1.5"), "row 2 .*expected 3 values, found 4"),
    "joined rows": (ROWS + ROWS.replace(b"\nthe", b"the"), "row 4 .*found 6; a line end"),
    "nan": (TEXT.replace(b"2.0", b"nan"), "row 2 .*3 finite numbers, found 'nan'"),
    "only nan": (b"2 3\na nan nan nan \nb nan nan nan \n", "row 1 .*found 'nan'"),
    "overflow": (TEXT.replace(b"2.0", b"1e39"), "row 2 .*found '1e39'"),
    "decimal commas": (TEXT.replace(b".", b","), "row 1 .*found '0,5'; use a decimal point"),
    "cut text": (TEXT[:-6], "row 3 .*expected 3 values, found 2"),
    "cut gzip": (gzip.compress(TEXT)[:-9], "cut short"),
    "binary, fewer rows": (binary(header=b"4 3\n"), "row 4: expected 4 rows, found 3"),
    "binary, more rows": (binary(header=b"2 3\n"), "row 3: expected 2 rows .*found more"),
    "binary, wrong size": (binary(header=b"3 2\n"), "row 2 .*rows do not have 2 values"),
    "binary, nan": (binary(vectors=NAN), "row 2 .*expected finite numbers, found nan"),
    "cut binary": (binary()[:-6], "row 3 .*expected 3 values, found 1"),
    "no rows": (b"0 3\n", "no vectors"),
    "no columns": (b"3 0\n", "header is probably damaged"),
    "empty": (b"", "empty"),
    "corpus": (b"it opened in 1990 and closed\nin 2001 for good\n", "not a vector file"),
    "UTF-16": (TEXT.decode().encode("utf-16"), "UTF-16"),
    "npy": (b"\x93NUMPY\1\0", "NumPy matrix"),
    "zip": (b"PK\3\4\x14\0", "archive"),
    "tar.gz": (gzip.compress(tar_of_text()), "archive"),
    "LFS pointer": (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_named_with_its_file_and_place(read, kind):
    content, message = FAULTS[kind]
    with pytest.raises(W2VError, match=f"faulty: .*{message}"):
        read(content, "faulty")


@pytest.mark.parametrize("row_end", [b"\n", b""])
@pytest.mark.parametrize("key", ["new york", "a b", "big cat", "서울 대학교", "los angeles"])
def test_a_binary_key_with_a_space_is_not_read_as_floats(read, key, row_end):
    model = plain_model(["first", key, "next", "last"], dim=50)
    with pytest.raises(W2VError, match=r"row [23] .*key holds a space"):
        read(binary(model.words, model.vectors, row_end))


@pytest.mark.parametrize("rows", [10**12, 2 * 10**9])
@pytest.mark.parametrize("body", [ROWS, binary()[4:]], ids=["text", "binary"])
def test_a_header_that_claims_too_much_allocates_nothing(read, rows, body):
    read(TEXT)  # The first read imports the readers.
    tracemalloc.start()
    with pytest.raises(W2VError, match=f"{rows:,} rows|expected {rows} rows, found 3"):
        read(b"%d 3\n" % rows + body)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 << 20


def test_a_matrix_larger_than_memory_is_refused_with_its_size(read):
    with pytest.raises(W2VError, match=r"needs about .* of memory.*--limit"):
        read(gzip.compress(b"2000000000 1000000\n" + ROWS))


@pytest.mark.parametrize(
    "content",
    [b"4 3\nthe 0.5 -1.25 3.0\n" + ROWS, binary(["the", *WORDS], VECTORS[[0, 0, 1, 2]])],
    ids=["text", "binary"],
)
def test_the_first_of_a_repeated_key_is_kept(w2v, tmp_path, content):
    done = w2v("export", "-", "-o", "kept.bin", stdin=content)
    assert "row 3 repeats the key 'the'" in done.err
    model = load(tmp_path / "kept.bin")
    assert model.words == ["the", "학교", "7"]
    np.testing.assert_array_equal(model.vectors, VECTORS[[0, 0, 2]])


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_gensim_pickle_is_explained(read, tmp_path, protocol):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors

    KeyedVectors(3).save(str(tmp_path / "ko.bin"), pickle_protocol=protocol)
    with pytest.raises(W2VError, match=r"pickle.*gensim.*save_word2vec_format"):
        load(tmp_path / "ko.bin")


def test_a_pickle_is_never_opened(read, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return (tmp_path / "opened").mkdir, ()

    with pytest.raises(W2VError, match="pickle"):
        read(pickle.dumps(MakesFolder()))
    assert not (tmp_path / "opened").exists()


def resizing_is_traced_as_a_copy():
    tracemalloc.start()
    np.empty(1 << 20, np.uint8).resize((1 << 20) + 1, refcheck=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak > 2 << 20


@pytest.mark.parametrize("suffix", ["", ".zst"])
@pytest.mark.parametrize("format", ["binary", "text", "glove", "w2v"])
def test_a_file_of_many_blocks_loads_with_one_copy_of_the_matrix(
    tmp_path, monkeypatch, format, suffix
):
    if format == "glove" and resizing_is_traced_as_a_copy():
        pytest.skip("this NumPy reports both sizes of an array that grows in place")
    monkeypatch.setattr("w2vcli.parallel.usable_cpus", lambda: 1)
    monkeypatch.setattr("w2vcli.formats.text._BLOCK_BYTES", 1 << 16)
    model, path = plain_model([f"말{row}" for row in range(6000)], 300), tmp_path / f"v{suffix}"
    save(model, path, format)
    tracemalloc.start()
    loaded = load(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_same_vectors(loaded, model)
    mapped = (format, suffix) == ("w2v", "")
    assert peak < (0.1 if mapped else 1.6) * model.vectors.nbytes


def test_a_fault_in_a_late_block_has_the_right_row(read):
    rows = b"".join(b"word%d %s\n\n" % (row, b"0.123456 " * 50) for row in range(5000))
    with pytest.raises(W2VError, match=r"row 5001 \(line 10001\), 'last': expected 50 values"):
        read(rows + b"last 0.5\n")
