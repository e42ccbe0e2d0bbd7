"""Rows of a table against the csv module, and wiki markup."""

import csv
import io
from types import SimpleNamespace

import numpy as np

from w2vcli.native.table_rows import take_regular_rows
from w2vcli.native.wikitext import prose_of

NATIVE = ["table_rows", "wikitext"]


def seeds():
    yield b'1,"a ""b""\r\nc"\r\n2,d\n3, "e"\nid,text\n'
    yield b"'''a''' {{b|{{{c}}}}} [[File:d|[[e|f]] [http://g h]]] ( ,)"
    yield b"<ref>i</ref><!-- j -->\n{|\n|}"
    yield "== a ==\n:[[ko:학교]] __TOC__ <br/>[//b c] <math x>".encode()


def check(data):
    prose = prose_of(np.frombuffer(data, np.uint8).copy(), b"file:")
    assert len(prose) <= len(data)
    if data.decode(errors="replace").encode() == data:
        prose.decode()

    text = np.frombuffer(data + b"\n", np.uint8).copy()
    layout = SimpleNamespace(separator=",", quoting=True, width=2, header=b"id,text")
    out = np.empty_like(text)
    stop, rows, lines, size = take_regular_rows(text, 0, layout, 1, False, out)
    taken = text[:stop].tobytes()
    file = io.StringIO(taken.decode("latin-1"), newline="")
    cells = [cell for _, cell in csv.reader(file, skipinitialspace=True, strict=True)]
    assert (rows, lines) == (len(cells), len(taken.splitlines()))
    found = out[:size].tobytes().decode("latin-1")
    assert found.replace(" ", "") == "".join(f"{cell}\n" for cell in cells).replace(" ", "")
