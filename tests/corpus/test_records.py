"""From each kind of file to its text."""

import bz2
import csv
import gzip
import io
import json
import os
import sys
import threading
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from w2vcli.corpus import blocks
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.records import read_records
from w2vcli.corpus.scan import scan_corpus
from w2vcli.corpus.sentences import Sentences
from w2vcli.corpus.sources import list_files
from w2vcli.errors import UsageError, W2VError

CAT, DOG = "고양이가 방에서 잔다", "강아지가 마당에서 논다"
BOTH = f"{CAT}\n{DOG}\n"
RATINGS = f"id\tdocument\tlabel\n101\t{CAT}\t1\n102\t{DOG}\t0\n"
TEXTS = st.lists(st.text(' ab학"\t,;\n\r', max_size=12), min_size=1, max_size=30)


def records_of(path, field=None, id_field=None, one_line=False, **options):
    reading = ReadOptions(field=field, **options)
    found = list(read_records([path], reading, id_field=id_field, one_line=one_line))
    text = b"".join(records.text for records in found).decode()
    return (text, [key for records in found for key in records.ids]) if id_field else text


@pytest.fixture
def read(tmp_path):
    def read(content, field=None, name="corpus", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return records_of(tmp_path / name, field, **options)

    return read


def counts(sources, share=(0, 1), **options):
    with scan_corpus(sources, ReadOptions(**options), share=share) as scan:
        return Counter(dict(item for batch in scan.ranked() for item in batch.items()))


def table(rows, **dialect):
    csv.writer(file := io.StringIO(newline=""), **dialect).writerows(rows)
    return file.getvalue()


def json_lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def parquet(columns, **options):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def in_format(kind, texts):
    rows = [{"id": f"r{number}", "text": text} for number, text in enumerate(texts)]
    cells = [["id", "text"], *(row.values() for row in rows)]
    if kind == "parquet":
        return parquet({"id": [row["id"] for row in rows], "text": texts}, row_group_size=7)
    return {
        "csv": lambda: table(cells),
        "csv, all quoted": lambda: table(cells, quoting=csv.QUOTE_ALL, delimiter=";"),
        "tsv": lambda: table(
            [[*row, number or "label"] for number, row in enumerate(cells)], delimiter="\t"
        ),
        "json lines": lambda: json_lines(*rows),
        "json": lambda: json.dumps(rows, indent=1),
    }[kind]().encode()


FORMATS = ["csv", "csv, all quoted", "tsv", "json lines", "json", "parquet"]


@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=25)
@given(texts=TEXTS, size=st.sampled_from([16, 100, 10_000]))
def test_each_row_gives_one_record_whatever_it_holds(tmp_path_factory, kind, texts, size):
    path = tmp_path_factory.getbasetemp() / "rows"
    if kind == "tsv":  # Lines that each have all their tabs are rows, whatever quotes they hold.
        texts = [text.replace("\t", "") if {*"\r\n"} & {*text} else text for text in texts]
    path.write_bytes(in_format(kind, texts))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", size)
        text, ids = records_of(path, "text", "id", one_line=True, threads=1)
        assert records_of(path, "text", one_line=True, threads=1) == text
    assert [line.split() for line in text.split("\n")[:-1]] == [text.split() for text in texts]
    assert ids == [f"r{number}" for number in range(len(texts))]


@pytest.mark.parametrize("kind", FORMATS)
def test_line_breaks_nulls_and_the_list_of_fields(read, kind):
    content = in_format(kind, [f"{CAT}\r\n{DOG}", None, "a"])
    assert read(content, "text") == f"{BOTH}\na\n"
    with pytest.raises(W2VError, match=r"corpus: .* fields id, text.*--field"):
        read(content)
    with pytest.raises(W2VError, match=r"no (field|column) 'body'.*id, text"):
        read(content, "body")


@pytest.mark.parametrize("kind", FORMATS)
def test_ranks_share_the_records(tmp_path, kind):
    texts = [f"w{number} and some more words" for number in range(6000)]
    content = parquet({"text": texts}) if kind == "parquet" else in_format(kind, texts)
    (tmp_path / "a").write_bytes(content)
    shares = [counts([tmp_path], (rank, 3), field="text") for rank in range(3)]
    assert sum(shares, Counter()) == Counter(" ".join(texts).split())
    assert max(share["and"] for share in shares) < 2700


@pytest.mark.parametrize("kind", ["csv", "json lines", "json"])
def test_memory_stays_bounded_through_a_compressed_pipe(tmp_path, kind):
    packed = zstandard.compress(in_format(kind, ["word " * 800] * 4000))
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[packed], daemon=True).start()
    tracemalloc.start()
    size = sum(
        len(each.text) for each in read_records([pipe], ReadOptions(field="text", threads=1))
    )
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size == 4000 * 4001
    assert peak < size / 2


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("\ufeff" + RATINGS.replace("\n", "\r\n"), {}),
        (RATINGS.replace("\t", ";").replace("\n", "\r").rstrip(), {}),
        ("Reviews\n\n" + RATINGS.replace("\t", ", ") + "\n", {}),
        (f"id,document\n1,{CAT}\n\ufeffid,document\n2,{DOG}\n", {}),
        (f"document\n{BOTH}", {}),
        (RATINGS.encode("cp949"), {"encoding": "cp949"}),
        (gzip.compress(RATINGS.encode("utf-16")), {"encoding": "utf-16"}),
    ],
)
def test_tables_as_people_save_them(read, content, options):
    assert [*map(str.strip, read(content, "document", **options).splitlines())] == [CAT, DOG]


def test_a_number_counts_columns(read):
    assert read(RATINGS, "2") == read(RATINGS.split("\n", 1)[1], "2") == BOTH
    assert read(parquet({"id": [1, 2], "text": [CAT, DOG]}), "2") == BOTH


@pytest.mark.parametrize("rows_before", [0, 500])
def test_quotation_marks_in_a_tsv_may_be_text(read, rows_before):
    texts = ["so so"] * rows_before + ['"opens', "stays", 'closes"', '"wow" he said', 'a 5" disk']
    rows = "".join(f"{number}\t{text}\t1\n" for number, text in enumerate(texts))
    assert read("id\ttext\tlabel\n" + rows, "text").splitlines() == texts


def test_a_ragged_row_is_named_or_leaves_an_empty_record(read, caplog):
    content = 'id,text\n1,"a\nb"\n2,c,d\n3,e\n'
    with pytest.raises(W2VError, match=r"line 4: expected 2 columns, found 3.*--skip-invalid"):
        read(content, "text")
    assert read(content, "text", one_line=True, skip_invalid=True) == "a b\n\ne\n"
    assert read(content, "text", id_field="id", skip_invalid=True) == ("a\nb\ne\n", ["1", "3"])
    assert "dropped 1 of 3 lines" in caplog.text


@pytest.mark.parametrize("kind", ["csv", "json lines", "json"])
def test_broken_bytes_in_a_field(read, kind):
    content = in_format(kind, ["a b", "c X d"]).replace(b"X", b"x\xffx")
    with pytest.raises(W2VError, match=r"line \d+: not valid utf-8"):
        read(content, "text")
    assert read(content, "text", skip_invalid=True).split() == list("abcd")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ratings.txt", RATINGS),
        ("a", f"name,description\nx,{CAT}\ny,{DOG}\nz,a b\nw,c d\n"),
        ("a", "".join(f"{number}\t{CAT}\n" for number in range(5))),
        ("a.csv", f"{CAT},{DOG}\n{DOG},{CAT}\n"),
        ("a.csv", f"text\n{BOTH}"),
        ("a", json.dumps({"data": [{"text": CAT}] * 5000}, indent=1)),
    ],
)
def test_a_structured_file_needs_a_field_or_plain(read, name, content):
    with pytest.raises(W2VError, match=r"with the fields .*--field.*--plain"):
        read(content, name=name)
    assert read(content, name=name, plain=True).strip() == content.strip()


@pytest.mark.parametrize(
    "content",
    [
        "Hello, world\nYes, I came\nNo, I did not\nWell, then\nSo, so\n",
        "Chapter one, 1\nIt was late, 10\nHe paid, 20\n",
        "안녕,반가워\n오늘 날씨 좋다,그치\n",
        "the\tcat\tsat\non\tthe\tmat\na\tdog\tran\nto\tthe\tpark\nand\tthen\thome\n",
        "the cat\tsat on\na mat\tby the\ndoor of\tour old\nhouse in\tthe town\nof york\tone day\n",
        "in\t1990\twe\tmet\nand\tleft\nby\t5\ttrains\n",
        "the , cat , sat\n" * 6,
        "11\t12\t13\n21\t22\t23\n31\t32\t33\n41\t42\t43\n",
        "7 2\n10 11 12\n",
        "[1] See below\n[2] and above\n",
        '["Yes"] he said\n',
        "PAR1 is a receptor\n",
        "<doc> is a tag\n{ a brace }\n",
        "text\nis all that this holds\n",
    ],
)
def test_text_is_not_taken_for_a_table(read, content):
    assert read(content) == content
    with pytest.raises(W2VError, match="--id-field"):
        read(content, id_field="id")


def test_real_prose_is_text_wherever_it_starts(read, data):
    for name in ("ko-reviews", "ko-wiki"):
        with zstandard.open(data / f"corpora/{name}.txt.zst", "rb") as file:
            lines = file.read(400_000).splitlines(keepends=True)
        for start in [row for row, line in enumerate(lines[:-9]) if b"," in line][:100]:
            for length in (2, 8):
                assert read(b"".join(lines[start : start + length]))


def test_real_tables(data):
    korsts = records_of(data / "sentences/korsts-test.tsv", "sentence2", one_line=True)
    lines = (data / "sentences/korsts-test.tsv").read_text("utf-8").split("\n")[1:]
    assert korsts.split("\n")[:-1] == [line.split("\t")[6] for line in lines if line]


def test_each_line_of_plain_text_is_a_record(read):
    assert read("\ufeffa\r\n\r\nb\rc", one_line=True) == "a\n\nb\nc\n"
    assert read("") == read("", "text") == ""


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    ("document", "field"),
    [
        ({"v": [1], "data": [{"paragraphs": [{"context": CAT}, {"context": DOG}]}]},
         "data.paragraphs.context"),
        ({"a.b": [{"item": CAT}, {"item": DOG}]}, "a.b.item"),
        ({"texts": [CAT, DOG]}, "texts"),
        ({"id": {"0": 1, "1": 2}, "text": {"0": CAT, "1": DOG}}, "text"),
        ([{"tokens": CAT.split()}, {"tokens": DOG.split()}], "tokens"),
        ([{"sentences": [CAT.split(), DOG.split()]}], "sentences"),
        ([CAT.split(), DOG.split()], None),
    ],
)  # fmt: skip
def test_json_documents(read, document, field, indent):
    assert read(json.dumps(document, indent=indent), field) == BOTH


def test_an_id_may_follow_its_texts_and_lie_above_them(read):
    books = {"books": [{"pages": [{"text": CAT}, {"text": DOG}], "meta": {"id": 7}}]}
    for content in (json.dumps(books), json_lines(books, {"books": []})):
        assert read(content, "books.pages.text", id_field="books.meta.id") == (BOTH, ["7", "7"])


def test_a_json_record_without_the_field_is_not_passed_over(read):
    content = json.dumps([{"a": {"text": CAT}}, {"b": 1}])
    with pytest.raises(W2VError, match=r"record 2: no field 'a.text' among \(b\)"):
        read(content, "a.text")
    assert read(content, "a.text", skip_invalid=True) == f"{CAT}\n\n"


def test_json_lines_whose_first_record_is_long(read):
    content = json_lines({"text": "word " * 20_000}, {"text": CAT}, {"body": DOG})
    with pytest.raises(W2VError, match="record 3: no field 'text'"):
        read(content, "text")


def test_damaged_json(read):
    with pytest.raises(W2VError, match="line 1: not a JSON object"):
        read(b"# A note\n" + in_format("json lines", [CAT]), "text", name="a.jsonl")
    with pytest.raises(W2VError, match="not valid JSON after record 1"):
        read(in_format("json", [CAT, DOG])[:-9], "text")


@pytest.mark.parametrize(
    "write", [json_lines, lambda *rows: parquet({"x": [r["x"] for r in rows]})]
)
def test_lists_of_tokens_of_ids_and_of_sentences(read, write):
    assert read(write({"x": CAT.split()}, {"x": []}, {"x": None}), "x") == f"{CAT}\n\n\n"
    assert read(write({"x": [1, 20]}, {"x": [3]}), "x") == "1 20\n3\n"
    assert read(write({"x": [CAT, DOG]}, {"x": []}), "x") == f"{BOTH}\n"
    assert read(write({"x": [{"y": CAT}]}, {"x": [{"y": DOG}]}), "x.y") == BOTH


def test_parquet_that_cannot_be_read(read, monkeypatch):
    content = parquet({"text": [CAT, "a\0b"]})
    with pytest.raises(W2VError, match="rows 1 to 2 hold NUL"):
        read(content, "text")
    with pytest.raises(W2VError, match="damaged Parquet"):
        read(content[:-9], "text")
    with pytest.raises(W2VError, match="give the file itself"):
        read(bz2.compress(content), "text")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(W2VError, match=r"pip install .*\[parquet\]"):
        read(content, "text")


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n", "a PDF"),
        (b'\x08\0\0\0\0\0\0\0{"a": 1}', "a .w2v model"),
        (b"1 2\na " + np.float32([1, 2]).tobytes(), "a file of word vectors"),
        (b"1 2\na 0.5 -1.25\n", "a file of word vectors"),
        (b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", "an office document"),
    ],
)
def test_other_files_are_named_as_what_they_are(read, content, kind):
    with pytest.raises(W2VError, match=f"corpus: this is {kind}"):
        read(content, skip_invalid=True)


@pytest.mark.parametrize("english_words", [0, 12])
def test_skipping_does_not_hide_a_shard_in_another_encoding(tmp_path, english_words):
    text = f"{CAT} {'the ' * english_words}\n" * 200
    for name in "abcd":
        (tmp_path / name).write_bytes(text.encode("cp949" if name == "c" else "utf-8"))
    with pytest.raises(W2VError, match=r"/c: found .* too many to skip.*--encoding"):
        counts([tmp_path], skip_invalid=True)
    with pytest.raises(W2VError, match=r"/c: found .* too many to skip"):
        records_of(tmp_path, skip_invalid=True)


def test_a_file_reached_twice_counts_once_unless_typed_twice(tmp_path):
    (folder := tmp_path / "d").mkdir()
    (file := folder / "x.txt").write_text("a\n")
    (folder / "y.txt").symlink_to(file)
    (tmp_path / "hard").hardlink_to(file)
    for sources in ([folder], [folder, file], [file, folder], [file, tmp_path / "hard"]):
        assert list_files(sources) == [file]
    assert counts([file, file]) == counts([folder, f"{folder}/"]) == {"a": 2}


def test_sentences_of_words_or_of_ids(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 8)
    sentences = [["a", "학교"], [], (w for w in "ab"), [1, 20], np.array([20]), [np.int64(1), "a"]]
    assert counts([Sentences(sentences)]) == {"a": 3, "1": 2, "20": 2, "b": 1, "학교": 1}
    for bad in ("a b", ["a b"], ["a\u3000b"], ["a\nb"], [1.5], [None], 7):
        with pytest.raises(UsageError, match="sentence 4 is not a list"):
            counts([Sentences([["word"]] * 3 + [bad])])


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.text("a학😀'\"\\,[]", min_size=1), max_size=30), min_size=1, max_size=5)
)
def test_lists_of_tokens_in_cells_are_their_tokens(tmp_path_factory, lists):
    path = tmp_path_factory.mktemp("lists") / "tokens.csv"
    lines = "".join(" ".join(tokens) + "\n" for tokens in lists)
    for printed in (repr, json.dumps, lambda tokens: str(np.array(tokens, object))):
        path.write_text(table([("id", "tokens"), *enumerate(map(printed, lists))]), "utf-8")
        assert records_of(path, "tokens") == lines
    assert records_of(path, "tokens", "id", True) == (lines, list(map(str, range(len(lists)))))


@pytest.mark.parametrize("phrase", ["New York", "New\xa0York"])
@pytest.mark.parametrize(
    "write",
    [
        lambda lists: json_lines(*({"x": tokens} for tokens in lists)),
        lambda lists: json.dumps([{"x": tokens} for tokens in lists]),
        lambda lists: parquet({"x": lists}),
        lambda lists: table([("id", "x"), *enumerate(lists)]),
    ],
)
def test_a_token_with_a_space_is_never_split(read, write, phrase):
    content = write([["a", " ", "b"], ["in", phrase, "now"], ["c"]])
    with pytest.raises(W2VError, match=r" 2: 'New.+York' has a space.*join a phrase with _"):
        read(content, "x")
    assert read(content, "x", skip_invalid=True).split() == ["a", "b", "c"]


def test_only_a_column_of_lists_is_read_as_lists(read):
    assert read('id,items\n1,"[7, 8]"\n2,\n3,[9]\n', "items") == "7 8\n\n9\n"
    assert read("id,text\n1,['a']\n2,[b] c\n", "text") == "['a']\n[b] c\n"


def test_lines_of_printed_lists_are_their_tokens(read):
    assert read("".join(f"{line.split()}\r\n" for line in (CAT, DOG))) == BOTH
    assert read("""["it's", 'a']\n[]\n['b']""") == "it's a\n\nb\n"
    assert read("['a'] is a list\n") == "['a'] is a list\n"
    with pytest.raises(W2VError, match=r"line 2.*--encoding"):
        read("['a']\n['학교']\n".encode("cp949"))


def test_a_header_makes_a_table_of_lines_with_bars(read):
    piped = RATINGS.replace("\t", "|")
    assert read(piped, "document") == BOTH
    with pytest.raises(W2VError, match="id, document, label"):
        read(piped)
    tagged = "yes|INTJ\nthe|DET cat|NOUN sat|VERB\na|DET dog|NOUN\n" * 3
    assert read(tagged) == tagged


@pytest.mark.parametrize("top", ['<?xml version="1.0"?>', "<!DOCTYPE html>", "<html lang=ko>"])
def test_markup_is_no_plain_text(read, top):
    with pytest.raises(W2VError, match=r"XML or HTML.*--plain"):
        read(f"{top}\n<p>{CAT}</p>\n")
    assert read(f"{top}\n", plain=True) == f"{top}\n"
