"""The table reader takes the plain reading of a file, or refuses it."""

import csv
import io
import random

import pytest

from w2vcli import W2VError
from w2vcli.files.tables import NotATableError, Table

HEADER = ["id", "document", "label"]
ROWS = [["1", "좋다, 정말", "1"], ["2", "so; so", "0"], ["3", "bad", "0"]]


def table(text, *columns, **options):
    return Table(io.StringIO(text, newline=""), "t", columns, **options)


def cells(text, *columns, **options):
    return [row.cells for row in table(text, *columns, **options)]


def written(rows, **dialect):
    file = io.StringIO(newline="")
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize("separator", "\t;,")
@pytest.mark.parametrize("columns", [(), ("document",), ("2",)])
@pytest.mark.parametrize("top", ["", "\ufeff", "Reviews of 2024\n\n", "Reviews{0}{0}\n{0}{0}\n"])
def test_separator_titles_and_header(separator, columns, top):
    text = top.format(separator) + written([HEADER, *ROWS], delimiter=separator)
    found = table(text, *columns)
    assert (found.header, found.column("document", "--field")) == (HEADER, 1)
    assert found.column("2", "--field") == 1
    assert [row.cells for row in found] == ROWS


@pytest.mark.parametrize("separator", "\t;,")
@pytest.mark.parametrize("seed", range(20))
def test_whatever_csv_writes_reads_back(separator, seed):
    draw = random.Random(seed)
    letters = ["a", "b c", '"', ",", ";", "\n", "\r\n", "한"]
    rows = [[str(n), "".join(draw.choices(letters, k=draw.randrange(6))), "1"] for n in range(300)]
    text = written([HEADER, *rows], delimiter=separator)
    assert cells(text) == cells(text, "document") == rows


@pytest.mark.parametrize("clean_rows", [0, 500])
def test_quotation_marks_that_are_text(clean_rows):
    texts = [('"Go', 'home"'), ("a", '"open'), ("b", 'shut"'), ('"Hi," he said', '"never shut')]
    rows = [["0", "a", "b"]] * clean_rows + [[str(n), *pair] for n, pair in enumerate(texts)]
    assert cells("id\tone\ttwo\n" + "".join("\t".join(row) + "\n" for row in rows)) == rows


def test_a_first_record_is_no_header():
    assert cells(written(ROWS)) == ROWS
    assert cells("cat\tdog\tnan\ncar\tbus\t8\nman\tboy\t7\n")[0] == ["cat", "dog", "nan"]
    assert len(cells("man,woman,king,queen\nbig,bigger,old,older\n")) == 2


@pytest.mark.parametrize("header", ["word\t0\t1", "\t0\t1", "0\t1\t2"])
def test_the_header_of_a_data_frame(header):
    assert cells(f"{header}\ncat\t1.0\t0.5\n") == [["cat", "1.0", "0.5"]]


def test_a_lone_column_keeps_its_commas_and_empty_cells():
    assert cells('text\na, b\n\n"c\nd"\n', "text") == [["a, b"], [""], ["c\nd"]]


def test_joined_files_repeat_their_header():
    assert cells(("\ufeff" + written([HEADER, *ROWS])) * 2) == ROWS * 2


def test_line_numbers_count_the_lines_inside_a_cell():
    with pytest.raises(W2VError, match="t, line 4: expected 2 columns, found 3"):
        cells('id,text\n1,"a\nb"\n2,c,d\n3,e\n')


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("a,b;c\nd,e;f\n", "1", "commas and semicolons"),
        ("headline,story\nA cat.,It sat.\nA dog.,It ran.\n", "2", "header or a record"),
        ("id,text\n1,a\n", "body", "no column 'body'; give --field one of: id, text"),
        ("id,text,text\n1,a,b\n", "text", "several columns.*one of: 2, 3"),
        ("word,0,1\ncat,0.5,0.25\n", "1", "number and another's heading"),
    ],
)
def test_two_readings_are_refused(text, column, cause):
    with pytest.raises(W2VError, match=cause):
        table(text, column).column(column, "--field")


@pytest.mark.parametrize("text", ["", "one\ntwo\n", "a cat, a dog\nno more\nat all\n"])
def test_prose_is_no_table(text):
    with pytest.raises(NotATableError):
        table(text)


@pytest.mark.parametrize("damaged", ["#VALUE!", "7.5 (approx)", "Infinity", "~7"])
def test_a_damaged_first_record_is_no_header(damaged):
    assert len(cells(f"cat,dog,{damaged}\ncar,bus,8\nman,boy,7\n")) == 3


def test_a_record_that_holds_the_wanted_name_is_no_header():
    with pytest.raises(W2VError, match="no column 'text'"):
        table("id,Text\n1,a\n2,text\n3,c\n", "text").column("text", "--field")


def test_a_header_under_a_row_that_groups_the_columns():
    assert cells(written([["key", "data", "data"], HEADER, *ROWS])) == ROWS
