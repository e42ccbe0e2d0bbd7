"""The token scanner and what follows it, on buffers with not a byte to spare."""

import re
import unicodedata
from collections import Counter

import numpy as np

from w2vcli.native import cleaning, word_order, word_table

NATIVE = ["cleaning", "word_table", "word_order"]
LONGEST = 70


def seeds():
    yield "\ufeff학교\xa0a\u3000b\r\na 😀\tsixteen-letters! seventeen-letters\u2009\r".encode()
    yield unicodedata.normalize("NFD", "학교에 간다 Go. 학교에").encode()
    yield b"a \xff\0 \xed\xa0\x80 " + b"long" * 20 + b"\n\xe3\x80"


def check(data):
    text = _exact(data)
    assert cleaning.count_line_ends(text) == len(re.findall(rb"\r\n?|\n", data))
    _check_passes(data)
    cleaning.blank_wide_spaces(text)
    decoded = data.decode(errors="surrogateescape").replace("\ufeff", " ")
    *tokens, _ = re.split(r"\s", decoded)
    tokens = [_raw(t) for t in tokens if t and not re.search("[\0\udc80-\udcff]", t)]
    tokens = [token for token in tokens if len(token) <= LONGEST]

    table, ids = word_table.WordTable(), np.empty(len(text), np.int32)
    written, _, _ = table.scan(text, ids, LONGEST, True)
    size = len(table)
    offsets, counts = np.empty(size + 1, np.int64), np.empty(size, np.int64)
    packed = table.drain(offsets, counts)
    ids = ids[: word_table.renumber(ids[:written], np.arange(size, dtype=np.int32))]
    assert [packed[offsets[i] : offsets[i + 1]] for i in ids[ids >= 0]] == tokens
    _check_counts(table, _exact(packed), offsets, counts, Counter(tokens))


def _check_passes(data):
    decoded = data.decode(errors="surrogateescape")
    broken = re.search("[\0\udc80-\udcff]", decoded)
    valid = len(_raw(decoded[: broken.start()])) if broken else -1
    assert cleaning.find_broken(_exact(data)) == valid
    cleaning.blank_broken_tokens(text := _exact(data))
    assert cleaning.find_broken(text) == -1
    assert cleaning.count_spaces(_exact(data)) >= data.count(b" ")
    joined = cleaning.join_lines(_exact(data), np.array([0, len(data) // 2, len(data)]), True)
    assert (len(joined), joined.count(b"\n")) == (len(data) + 2, 2)
    cleaning.lower_ascii(text := _exact(data))
    assert text.tobytes() == data.lower()
    size = cleaning.compose_hangul(text := _exact(data))
    composed = text[:size].tobytes().decode(errors="surrogateescape")
    assert unicodedata.normalize("NFC", composed) == unicodedata.normalize("NFC", decoded)


def _check_counts(table, text, offsets, counts, expected):
    size = len(counts)
    rows, marks = np.empty(size, np.int32), np.empty(size, np.uint8)
    table.add(text, offsets, counts)
    table.find(text, offsets, rows)
    assert rows.tolist() == list(range(size))
    cleaning.mark_changeable(text, offsets, np.zeros(0x110000, np.uint8), marks)
    word_table.hash_buckets(text, offsets, marks)
    dealt, starts = np.empty(size, np.int64), np.empty((2, 257), np.int64)
    entries = _exact(word_order.pack_entries(text, offsets, counts, marks, dealt, *starts))
    assert word_order.count_entries(entries) == size
    found = np.empty_like(offsets), np.empty_like(counts)
    words = word_order.unpack_entries(entries, *found)
    assert words == word_order.take(text, offsets, dealt, np.empty_like(offsets))
    assert np.array_equal(found[1], counts[dealt])

    order, new_offsets = np.empty(size, np.int64), np.empty_like(offsets)
    word_order.rank(text, offsets, counts, order)
    ranked = _exact(word_order.take(text, offsets, order, new_offsets)), new_offsets, counts[order]
    items = sorted(expected.items(), key=lambda item: (-item[1], item[0]))
    assert word_order.count_lines(*ranked) == b"".join(b"%s %d\n" % item for item in items)
    if size < 256:
        word_order.rank_buckets(*ranked, ranked, marks)
        assert marks.tolist() == list(range(size))


def _exact(data):
    return np.frombuffer(data, np.uint8).copy()  # A bytes object ends in a spare NUL.


def _raw(token):
    return token.encode(errors="surrogateescape")
