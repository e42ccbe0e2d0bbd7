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
