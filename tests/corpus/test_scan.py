"""The scanner against a plain Python reading of the same bytes."""

import gzip
import os
import re
import sys
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2vcli.corpus import blocks, records, tally
from w2vcli.corpus import scan as scanning
from w2vcli.corpus.blocks import MAX_TOKEN_BYTES
from w2vcli.corpus.counter import might_change
from w2vcli.corpus.encoded import LINE_END, EncodedCorpus
from w2vcli.corpus.options import ReadOptions
from w2vcli.corpus.scan import scan_corpus
from w2vcli.corpus.spill import SpillStore
from w2vcli.errors import UsageError, W2VError
from w2vcli.files.lines import as_stream
from w2vcli.native.cleaning import blank_wide_spaces
from w2vcli.vocab import PackedWords, Vocab

SPACES = [" ", "  ", "\t", "\n", "\n\n", "\r", "\r\n", "\xa0", "\u3000", "\u2028", "\ufeff"]
LETTERS = [
    "a",
    "B",
    "é",
    "e\u0301",
    "학",
    "\u1112\u1161",
    "\u11a8",
    "ㅋ",
    "、",
    "😀",
    "Σ",
    "sixteen-letters!",
]
BROKEN = [b"\xff", b"\0", b"\xe3\x80", b"\xc2", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80"]
ATOMS = [atom.encode() for atom in SPACES + LETTERS]
CHARACTERS = [chr(code) for code in range(1, sys.maxunicode + 1) if not 0xD800 <= code < 0xE000]


def expected_lines(content, lowercase=False):
    text = content.decode(errors="replace").replace("\ufeff", " ")
    lines = []
    for line in re.split("[\r\n]", text):
        words = [word for word in line.split() if not re.search("[\0\ufffd]", word)]
        lines.append([unicodedata.normalize("NFC", w.lower() if lowercase else w) for w in words])
    return [line for line in lines if line]


def ranked(lines):
    counts = Counter(word for line in lines for word in line)
    return sorted(counts.items(), key=lambda item: (-item[1], item[0].encode()))


def encode(sources, min_count=1, share=(0, 1), **options):
    with scan_corpus(sources, ReadOptions(**options), share=share) as scan:
        return scan.encode(scan.vocab(min_count))


def lines_of(corpus):
    words = [*corpus.vocab.words, "\n"]
    text = " ".join(words[row] for row in corpus.ids(0, corpus.size))
    return [line.split() for line in text.split("\n")[:-1]]


def items(vocab):
    return list(zip(vocab.words, vocab.counts.tolist(), strict=True))


@pytest.fixture(scope="module")
def text():
    """Zipfian words of all lengths, in lines of 1 to 40."""
    rng = np.random.default_rng(0)
    words = [f"{'학교x'[n % 3] * (n % 11)}{n}" for n in rng.zipf(1.15, 60_000).tolist()]
    ends = [0, *rng.integers(1, 41, 2500).cumsum()]
    return "".join(" ".join(words[a:b]) + "\n" for a, b in pairwise(ends)).encode()


@pytest.fixture
def small_steps(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(scanning, "SCAN_BLOCK_BYTES", 20_000)
    monkeypatch.setattr(records, "_LEAST_PART_BYTES", 30_000)
    monkeypatch.setattr(scanning, "usable_cpus", lambda: 64)
    monkeypatch.setattr(tally, "_WORDS_AT_A_TIME", 2000)


@given(
    atoms=st.lists(st.sampled_from(ATOMS * 3 + BROKEN), max_size=150),
    block=st.integers(1, 80),
    lowercase=st.booleans(),
    memory=st.sampled_from([None, 0]),
)
def test_any_split_into_blocks_gives_the_same_tokens(
    tmp_path_factory, atoms, block, lowercase, memory
):
    path = tmp_path_factory.getbasetemp() / "split.txt"
    content = b"ok " * 40 + b"".join(atoms)
    path.write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scanning, "SCAN_BLOCK_BYTES", block)
        patch.setattr(records, "_LEAST_PART_BYTES", 50)
        patch.setattr(blocks, "_HEAD_BYTES", 5)
        corpus = encode([path], lowercase=lowercase, skip_invalid=True, memory=memory, threads=3)
    assert lines_of(corpus) == expected_lines(content, lowercase)
    assert items(corpus.vocab) == ranked(expected_lines(content, lowercase))


@given(atoms=st.lists(st.sampled_from([*ATOMS, b"w" * 30]), max_size=100), size=st.integers(1, 90))
def test_blocks_keep_tokens_and_line_numbers_when_lines_must_be_cut(atoms, size):
    content = b"".join(atoms)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "MAX_TOKEN_BYTES", 20)
        patch.setattr(blocks, "BLOCK_BYTES", size)
        file = blocks.TextFile("a", as_stream([content]), ReadOptions())
        found = list(blocks.whole_tokens(file.blocks()))

    def numbered(text, first):
        lines = enumerate(re.split("\r\n?|\n", text.replace("\ufeff", " ")), first)
        return [(n, w if len(w.encode()) <= 20 else None) for n, s in lines for w in s.split()]

    tokens = [t for block in found for t in numbered(block.text.decode(), block.lines_before)]
    assert tokens == numbered(content.decode(), 0)


def test_white_space_is_pythons_and_the_byte_order_mark():
    text = "".join(CHARACTERS[127:])
    blanked = bytearray(text.encode())
    blank_wide_spaces(blanked)
    assert [word.decode() for word in blanked.split()] == text.replace("\ufeff", " ").split()


@pytest.mark.parametrize("lowercase", [False, True])
def test_what_is_not_marked_needs_no_normalising(lowercase):
    assigned = [c for c in CHARACTERS if unicodedata.category(c) not in ("Cn", "Co")]
    marks = might_change(PackedWords.of(assigned), lowercase)
    safe = "".join(assigned[row] for row in np.flatnonzero(~marks))
    assert {"a", "학", "校", "ㅋ", "я", "é", "の"} <= set(safe)
    # Nothing composes with what is before it, unless it ends a decomposition.
    endings = {c for whole in safe for c in unicodedata.normalize("NFD", whole)[1:]}
    assert not endings & set(safe)
    assert unicodedata.is_normalized("NFC", safe)
    assert not any(map(unicodedata.combining, safe))
    assert not lowercase or safe.lower() == safe


@pytest.mark.parametrize("memory", [None, 40 << 20, 1 << 20, 0])
@pytest.mark.parametrize("threads", [1, 5])
def test_threads_and_memory_change_nothing(tmp_path, text, small_steps, threads, memory):
    (tmp_path / "a").write_bytes(text)
    corpus = encode([tmp_path / "a"], threads=threads, memory=memory, tmp_dir=tmp_path)
    assert lines_of(corpus) == expected_lines(text)
    assert items(corpus.vocab) == ranked(expected_lines(text))
    assert np.array_equal(corpus.counts, corpus.vocab.counts)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_limits_cut_the_same_ranking(tmp_path, text, small_steps):
    (tmp_path / "a").write_bytes(text)
    everything = ranked(expected_lines(text))
    with scan_corpus([tmp_path / "a"], ReadOptions(memory=0), keep_text=False) as scan:
        assert items(scan.vocab(3)) == [item for item in everything if item[1] >= 3]
        for most in (1, 5000, 10**9):
            assert items(scan.vocab(1, most)) == everything[:most]


def test_unequal_shards_give_the_joined_text(tmp_path, text, small_steps):
    head, tail = text.split(b"\n", 1)
    (tmp_path / "whole").write_bytes(text)
    (tmp_path / "shards" / "deep").mkdir(parents=True)
    for name, content in [
        ("a-tiny", head),
        ("b-empty", b""),
        ("deep/huge", gzip.compress(tail.rstrip(), 1)),
        (".DS_Store", b"\0\1"),
    ]:
        (tmp_path / "shards" / name).write_bytes(content)
    (tmp_path / "shards" / "deep" / "loop").symlink_to(tmp_path / "shards")
    whole, shards = (encode([tmp_path / name], 2) for name in ("whole", "shards"))
    assert shards.fingerprint == whole.fingerprint != encode([tmp_path / "whole"], 3).fingerprint


def test_rare_words_and_the_lines_they_empty_are_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(scanning, "SCAN_BLOCK_BYTES", 3)
    (tmp_path / "a").write_text("x\n\na y b\nz\nb a\n\n")
    corpus = encode([tmp_path / "a"], min_count=2)
    assert corpus.ids(0, corpus.size).tolist() == [0, 1, LINE_END, 1, 0, LINE_END]


def test_another_vocabulary_gets_this_texts_counts(tmp_path):
    (tmp_path / "a").write_text("a b c b\n")
    with scan_corpus([tmp_path / "a"], ReadOptions()) as scan:
        corpus = scan.encode(Vocab(["route 66", "b", "a"], np.array([5 * 10**9, 2, 1])))
    assert lines_of(corpus) == [["a", "b", "b"]]
    assert corpus.counts.tolist() == [0, 2, 1]
    with (
        scan_corpus([tmp_path / "a"], ReadOptions()) as scan,
        pytest.raises(W2VError, match="none of its words is in the vocabulary"),
    ):
        scan.encode(Vocab(["학교"]))


def test_an_endless_line_is_read_and_trained_in_pieces(tmp_path, text, small_steps):
    line = text.decode().replace("\n", " ").replace(" ", "\u3000").encode()
    (tmp_path / "a").write_bytes(line)
    with blocks.open_text(tmp_path / "a", ReadOptions()) as file:
        assert max(len(block.text) for block in file.blocks()) <= 40_000
    corpus = encode([tmp_path / "a"], memory=0)
    assert lines_of(corpus) == expected_lines(line)
    assert corpus.chunks(1000).tolist() == [*range(0, corpus.size, 1000), corpus.size]


def test_chunks_end_with_lines_unless_a_line_is_longer():
    ids = np.array([0, 0, -1, 0, -1, 0, 0, 0, 0, 0, 0, -1, 0, -1], np.int32)
    store = SpillStore(20, None)
    corpus = EncodedCorpus.from_ids(Vocab(["a"]), map(store.keep, np.split(ids, [4, 4, 9])))
    assert corpus.chunks(4).tolist() == [0, 3, 5, 9, 12, 14]
    for start in range(15):
        for stop in range(start, 16):
            assert np.array_equal(corpus.ids(start, stop), ids[start:stop])


@pytest.mark.parametrize("size", [MAX_TOKEN_BYTES + 1, 100_000])
def test_the_token_limit(tmp_path, small_steps, size, caplog):
    longest = "y" * MAX_TOKEN_BYTES
    (tmp_path / "a").write_text(f"a {longest}\nb {'z' * size} c\n")
    with pytest.raises(W2VError, match=r"a, line 2: a token is over 16,384 bytes.*--skip-invalid"):
        encode([tmp_path / "a"])
    assert lines_of(encode([tmp_path / "a"], skip_invalid=True)) == [["a", longest], ["b", "c"]]
    assert "dropped 1 of 5 tokens" in caplog.text


@pytest.mark.parametrize("broken", BROKEN)
@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_the_first_broken_token_is_named(tmp_path, text, small_steps, broken, ending):
    lines = text.splitlines()
    lines[1500] += b" a" + broken
    lines[1600] = broken
    (tmp_path / "a").write_bytes(ending.join(lines))
    with pytest.raises(W2VError, match="a, line 1501: not valid utf-8"):
        encode([tmp_path / "a", tmp_path / "a"])


@pytest.mark.parametrize("ranks", [2, 7])
@pytest.mark.parametrize("form", ["plain", "gzip", "one line", "utf-16", "unequal"])
def test_shares_add_up_to_the_corpus(tmp_path, text, small_steps, form, ranks):
    first = text.index(b"\n")
    contents = {
        "plain": [text],
        "gzip": [gzip.compress(text, 1)],
        "one line": [text.replace(b"\n", b" ")],
        "utf-16": [text.decode().encode("utf-16")],
        "unequal": [text[:first], b"", text[first:]],
    }[form]
    for number, content in enumerate(contents):
        (tmp_path / str(number)).write_bytes(content)
    encoding = "utf-16" if form == "utf-16" else "utf-8"
    shares = [encode([tmp_path], share=(rank, ranks), encoding=encoding) for rank in range(ranks)]
    merged = tally.Tally(SpillStore(0, None), threads=2)
    for share in shares:
        merged.add(tally.Counts(*share.vocab.packed, share.counts))
    assert [item for batch in merged.ranked() for item in batch.items()] == ranked(
        expected_lines(text)
    )
    assert max(share.size for share in shares) < 1.4 * sum(share.size for share in shares) / ranks
    if form != "one line":
        assert sorted(line for s in shares for line in lines_of(s)) == sorted(expected_lines(text))


def test_a_share_may_be_empty_but_not_a_pipe(tmp_path):
    (tmp_path / "a").write_text("a b\n")
    sizes = [encode([tmp_path / "a"], share=(rank, 8)).size for rank in range(8)]
    assert sorted(sizes) == [0] * 7 + [3]
    with pytest.raises(UsageError, match="cannot share a pipe"):
        encode(["-"], share=(0, 2))


def test_a_share_names_the_line_of_the_whole_file(tmp_path, text):
    (tmp_path / "a").write_bytes(text + b"\xff\n")
    with pytest.raises(W2VError, match="line 2501:"):
        encode([tmp_path / "a"], share=(2, 3))


def test_short_reads_and_writes_of_the_spill_file_are_finished_or_refused(monkeypatch):
    for name in ("preadv", "pwritev"):
        call = getattr(os, name)
        monkeypatch.setattr(os, name, lambda fd, parts, at, f=call: f(fd, [parts[0][:5]], at))
    with SpillStore(0, None) as store:
        kept = store.keep(np.arange(100, dtype=np.int32))
        assert kept[3:90].tolist() == list(range(3, 90))
        store._file.truncate(200)
        with pytest.raises(W2VError, match="cannot read back a temporary file: it is cut short"):
            kept[:]


def test_an_unusable_temporary_folder(tmp_path):
    (tmp_path / "a").write_text("a b\n")
    with pytest.raises(W2VError, match=r"absent: cannot write a temporary file.*--tmp-dir"):
        encode([tmp_path / "a"], memory=0, tmp_dir=tmp_path / "absent")
