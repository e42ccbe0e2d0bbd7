"""MediaWiki dumps, and wikiextractor's output."""

import bz2
import re
import time
from xml.sax.saxutils import escape

import pytest

from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.records import read_records
from w2vcli.errors import W2VError
from w2vcli.native.wikitext import prose_of

SITE = '<siteinfo><namespaces><namespace key="14">분류</namespace></namespaces></siteinfo>'


def page(number, text, title="T", namespace=0, more=""):
    return (
        f"<page><title>{title}</title><ns>{namespace}</ns><id>{number}</id>{more}"
        f"<revision><id>99</id><text>{escape(text)}</text></revision></page>\n"
    )


def dump(*pages):
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/">{SITE}\n{"".join(pages)}</mediawiki>'


def read(path, content=None, **options):
    if content:
        path.write_bytes(bz2.compress(content.encode()))
    found = list(read_records([path], ReadOptions(), **options))
    return b"".join(each.text for each in found).decode(), [k for e in found for k in e.ids or []]


@pytest.mark.parametrize(
    ("markup", "prose"),
    [
        ("'''A''' [[cat]]s and [[Dog (pet)|''dogs'']]", "A cats and dogs"),
        ("a{{box\n|x={{{1|{{b}}}}}\n|y=[[c]]|}} d", "a d"),
        ('a<ref name="x">{{cite}} }} b</ref> c<REF name=y /> d<!-- e\n--> f', "a c d f"),
        ("a\n{| class=x\n|-\n| b\n{|\n|}\ncell\n|}\nc", "a\nc"),
        ("{|\n| a\n{{end}}\n== H ==\nb", "b"),
        ("[[File:a.png|thumb|a [[b]] [http://c.example d]]] e [[Category:F]][[ko:G]]", "e"),
        ("[[:Category:F]] and [[Star Trek: Voyager]]", "Category:F and Star Trek: Voyager"),
        (
            "see [https://a.example/b the site][http://c.example] or http://d.example",
            "see the site or",
        ),
        ("== History ==\n* item\n# item\n:said\n----\n__NOTOC__\nend", "said\nend"),
        ("H<sub>2</sub>O<br/>is <math>\\frac{a}{b}}</math>wet", "H2O is wet"),
        ("Seoul ({{lang|ko|서울}}; {{IPA|x}}) is (big)", "Seoul is (big)"),
        ("if x<y and z>w {{ a [[b]] <ref> c", "if x<y and z>w a b c"),
    ],
)
def test_markup(markup, prose):
    assert prose_of(markup.encode(), b"file:category:").decode() == prose


@pytest.mark.parametrize("unit", ["<ref>", "<a ", "{{", "[[a", "( ,", "__A", "</ref ", "[[x:]]"])
def test_unclosed_markup_takes_linear_time(unit):
    started = time.process_time()
    prose_of(unit.encode() * 200_000, b"")
    assert time.process_time() - started < 2


def test_a_dump_gives_its_articles(tmp_path):
    content = dump(
        page(1, '고양이는 "동물"이다.&nbsp;R&D\n\n잔다[[분류:동물]]', "고양이"),
        page(2, "#REDIRECT [[고양이]]"),
        page(3, "go there", more='<redirect title="고양이" />'),
        page(4, "a talk page", namespace=1),
        page(5, "{{only a template}}"),
    )
    assert read(tmp_path / "a", content)[0] == '고양이는 "동물"이다.\xa0R&D\n잔다\n\n'
    text, ids = read(tmp_path / "a", id_field="id", one_line=True)
    assert (text.count("\n"), ids) == (2, ["1", "5"])
    with pytest.raises(W2VError, match=r"no field 'url' among \(id, title, text\)"):
        read(tmp_path / "a", id_field="url")
    with pytest.raises(W2VError, match=r"line \d+: not a whole MediaWiki dump"):
        read(tmp_path / "a", content[:-40])


def test_wikiextractors_output(tmp_path):
    article = (
        '<doc id="1" url="?curid=1" title="A &amp; B">\nA &amp; B\n\nx &quot;y&quot;\nz\n</doc>\n'
    )
    assert read(tmp_path / "a", article * 2, id_field="title") == ('x "y"\nz\n' * 2, ["A & B"] * 2)
    with pytest.raises(W2VError, match="cut short"):
        read(tmp_path / "a", article + article[:-7])


@pytest.mark.parametrize(
    ("name", "start", "least_words"),
    [("enwiki-sample.xml.bz2", "Anarchism is a", 400_000), ("kowiki-sample.xml", "제임스", 1500)],
)
def test_real_dumps_leave_no_markup(data, name, start, least_words):
    text, _ = read(data / "dumps" / name)
    assert text.startswith(start)
    assert len(text.split()) > least_words
    assert not re.search(r"\{\{|\}\}|\[\[|\]\]|</?ref|&quot;|thumb\||Category:|분류:|'''", text)
