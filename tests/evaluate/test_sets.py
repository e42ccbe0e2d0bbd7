"""Reading evaluation sets as people save them."""

import gzip
import logging

import pytest

from w2vcli import W2VError
from w2vcli.evaluate.sets import read_set

PAIRS = [("사랑", "love", 6.5), ("tiger", "cat", 7.0), ("e-mail", "c++", 0.25), ("10", "ten", 9.0)]
QUESTIONS = [["아테네", "그리스", "방콕", "태국"], ["man", "woman", "king", "queen"]]


def lines(layout, decimal="."):
    return "".join(
        layout.format(a, b, f"{rating:g}".replace(".", decimal), n=n)
        for n, (a, b, rating) in enumerate(PAIRS, 1)
    )


CLEAN = lines("{}\t{}\t{}\n")
PAIR_FILES = {
    "tabs": CLEAN,
    "commas": lines("{},{},{}\n"),
    "commas and spaces": lines("{}, {}, {}\n"),
    "spaces": lines("{}  {} {} \n"),
    "semicolons and decimal commas": lines("{};{};{}\n", ","),
    "tabs and decimal commas": lines("{}\t{}\t{}\n", ","),
    "spaces and decimal commas": lines("{} {} {}\n", ","),
    "quoted decimal commas": lines('"{}","{}","{}"\n', ","),
    "BOM and CRLF": "\ufeff" + lines("{}\t{}\t{}\r\n"),
    "lone CR": lines("{}\t{}\t{}\r"),
    "blank lines and no last LF": lines("\n\n{}\t{}\t{}"),
    "header": "Word 1\tWord 2\tHuman (mean)\n" + CLEAN,
    "title and header": "Ratings of 2024\n\nword1,word2,score\n" + lines("{},{},{}\n"),
    "comments": "# From a survey\n# a\tb\tmean\n" + CLEAN,
    "sections": lines(": part {n}\n{} {} {}\n"),
    "spreadsheet padding": ",,,,\n" + lines("{},{},{},,\n"),
    "index column": ",word1,word2,score\n" + lines("{n},{},{},{}\n"),
    "named among numbers": "a\tb\tPOS\tcount\tSimLex999\n" + lines("{}\t{}\tN\t{n}\t{}\n"),
}


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / "set").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_set(tmp_path / "set", **options)

    return run


def triples(found):
    return [(*pair.words, pair.rating) for pair in found.pairs]


@pytest.mark.parametrize("layout", PAIR_FILES)
def test_pairs_in_any_layout(read, caplog, layout):
    assert triples(read(PAIR_FILES[layout])) == PAIRS
    assert all(record.levelno < logging.WARNING for record in caplog.records)


def test_compressed_and_in_other_encodings(read):
    assert triples(read(gzip.compress(CLEAN.encode()))) == PAIRS
    for encoding in ("cp949", "utf-16"):
        assert triples(read(CLEAN.encode(encoding), encoding=encoding)) == PAIRS
        with pytest.raises(W2VError, match=r"line 1: .*--encoding"):
            read(CLEAN.encode(encoding))


@pytest.mark.parametrize("mark", [": ", ":", "# "])
@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_analogies_in_any_layout(read, mark, separator):
    first, second = map(separator.join, QUESTIONS)
    found = read(f"\ufeff{mark}수도\r\n{first}\r\n\r\n{mark}family\r\n{second}")
    assert (found.questions, found.sections) == (QUESTIONS, ["수도", "family"])


@pytest.mark.parametrize("damaged", ["a\tb", "a\tb\tnan", "a\t\t3", "a\tb\t#N/A", "a\tb\tc\t3"])
@pytest.mark.parametrize("line", [1, 3])
def test_an_unreadable_line_is_reported(read, caplog, damaged, line):
    caplog.set_level(logging.INFO, "w2vcli")
    content = CLEAN.splitlines()
    content.insert(line - 1, damaged)
    assert triples(read("\n".join(content))) == PAIRS
    assert f"line {line}:" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no items"),
        ("one\ntwo\n", "not an evaluation set"),
        (lines("{},{},{}\n", ","), "line 1: '6,5' is one number or two"),
    ],
)
def test_refusals_name_the_cause(read, content, cause):
    with pytest.raises(W2VError, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("name", "items"),
    {
        "en/men3000.txt": 3000,
        "en/msr-analogies.txt": 8000,
        "en/mturk771.txt": 771,
        "en/questions-phrases.txt": 3218,
        "en/questions-words.txt": 19544,
        "en/rw2034.txt": 2034,
        "en/scws-ratings.txt": 2003,
        "en/simlex999.txt": 999,
        "en/simverb3500.txt": 3500,
        "en/wordsim353.tsv": 353,
        "en/ws353-rel.txt": 252,
        "en/ws353-sim.txt": 203,
        "ko/kor_analogy_semantic.txt": 420,
        "ko/kor_analogy_syntactic.txt": 840,
        "ko/kor_ws353.csv": 323,
        "ko/word_analogy_korean.txt": 10000,
        "ko/ws353_korean.csv": 353,
    }.items(),
)
def test_published_sets_are_read_whole(data, caplog, name, items):
    assert len(read_set(data / "eval" / name).sections) == items
    assert not caplog.records


RATED = [
    ("cat", "dog", 9),
    ("car", "bus", 8),
    ("king", "queen", 6),
    ("dog", "bus", 7),
    ("a", "b", 1),
]


def rated(layout):
    return "".join(
        layout.format(*row, n=n, year=2010 + n % 2) + "\n" for n, row in enumerate(RATED)
    )


@pytest.mark.parametrize(
    "content",
    [
        rated("{n},{0},{1},{2}"),
        rated("{0}\t{1}\t{n}\t{2}"),
        rated("{0};{1};{year};{2}"),
        rated("{2} {0} {1}"),
        rated("{0}\t{1}\tV\t{2}\tNONE"),
        "Word1,Word2,1,2,Average Score\n" + rated("{0},{1},3,{n},{2}"),
        "word1\tword2\tSimLex999\tSimAssoc333\tSD(SimLex)\n" + rated("{0}\t{1}\t{2}\t1\t0.5"),
        "단어1,단어2,평가자,평균\n" + rated("{0},{1},3,{2}"),
    ],
)
def test_the_rating_is_no_row_number_year_or_single_rater(read, content):
    assert triples(read(content)) == RATED


@pytest.mark.parametrize(
    "content",
    [
        rated("{n},{0},{1}"),
        rated("{0},{1},{n}"),
        rated("{0},{1},{year}"),
        rated("{0}\t{1}\t{2}\t3.5"),
        "a,b,rating1,rating2\n" + rated("{0},{1},{2},3"),
        "id,item,score\n" + rated("{n},1{2},{2}"),
        "title,body,label\n" + rated("{0} is a word,and {1} is one too,{2}"),
    ],
)
def test_two_readings_are_refused(read, content):
    with pytest.raises(W2VError, match=r"cannot tell.*--columns"):
        read(content)


def test_columns_by_name_or_number(read):
    content = "x,first,second,one,two\n" + rated("q,{1},{0},3,{2}")
    for columns in ("second,first,two", "3,2,5", [3, "first", 5]):
        assert triples(read(content, columns=columns)) == RATED
    with pytest.raises(W2VError, match=r"no column 'three'.*x, first"):
        read(content, columns="first,second,three")


def test_numeric_ids_are_words(read):
    assert triples(read("1,101,9\n2,102,3\n3,101,4\n"))[0] == ("1", "101", 9)


def test_numbered_analogies_with_a_column_of_sections(read):
    found = read(
        ",type,word1,word2,word3,target\n0,place,{}\n1,family,{}\n".format(
            *map(",".join, QUESTIONS)
        )
    )
    assert (found.questions, found.sections) == (QUESTIONS, ["place", "family"])


def test_sentence_pairs_among_other_columns(read):
    header = "genre\tyear\tid\tscore\tsentence1\tsentence2\n"
    found = read(header + rated('news\t{year}\t00{n}\t{2}\t"A {0} sat.\tThe {1} ran."'))
    assert found.kind == "sentence-pairs"
    assert triples(found) == [(f'"A {a} sat.', f'The {b} ran."', r) for a, b, r in RATED]


@pytest.mark.parametrize(
    ("header", "layout"),
    [
        ("id\tdocument\tlabel\n", "{n}\t{text}\t{label}"),
        ("", "{text}\t{label}"),
        ("", '{label}.0,"{text}"'),
        ("", "{n}_x\t{label}\t{text}"),
        ("", "__label__{label} {text}"),
    ],
)
def test_labelled_texts_in_any_layout(read, header, layout):
    wanted = [(f"{mark}a film, number {n}", str(n % 2)) for n, mark in enumerate(["", "#", ""] * 2)]
    rows = (layout.format(n=n, text=text, label=label) for n, (text, label) in enumerate(wanted))
    assert read(header + "\n".join(rows)).examples == wanted


def test_the_shared_sentence_sets_are_read_whole(data, caplog):
    for name in ("korsts-test.tsv", "stsb-en-test.csv"):
        found = read_set(data / "sentences" / name)
        assert (found.kind, len(found.pairs), found.pairs[0].rating) == (
            "sentence-pairs",
            1379,
            2.5,
        )
    assert len(read_set(data / "labelled/nsmc-test.tsv.zst").examples) == 10_000
    assert not caplog.records


def test_columns_where_headings_are_numbers(read):
    content = "a,b,1,2,3,mean\n" + rated("{0},{1},{2},0,0,{2}")
    for columns in ("1,2,6", "1,2,3", "a,b,1", "a,b,03"):
        assert triples(read(content, columns=columns)) == RATED
    with pytest.raises(W2VError, match="number and another's heading"):
        read(content, columns="a,b,3")
