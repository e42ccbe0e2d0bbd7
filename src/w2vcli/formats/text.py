"""word2vec's text format. Its reader also takes rows that have no header."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, takewhile
from typing import BinaryIO, NamedTuple

import numpy as np

from w2vcli.files.lines import cut_lines
from w2vcli.formats import keyed
from w2vcli.formats.last_number import looks_cut
from w2vcli.formats.source import COPY_AGAIN, MAX_DIM, NOT_VECTORS, Source
from w2vcli.model import Floats, Model
from w2vcli.native.vector_files import scan_text
from w2vcli.parallel import map_in_order
from w2vcli.vocab import PackedWords, Vocab

_BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 32 * MAX_DIM
SAMPLE_LINES = 25
_VOTING_LINES = 200
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
# What its writer meant as a number, though it may not be one that we accept.
_VALUE = re.compile(rb"[-+]?(?:[.,]?\d[-+.,\de]*|nan|inf(?:inity)?)", re.IGNORECASE)
# "nan " is four bytes, so the text of a diverged run would pass for raw floats if it had no vote.
_NUMBER_FIELD = re.compile(
    rb"[ \t][-+]?(?:[.,]?\d[.,\d]*(?:e[-+]?\d+)?|nan|inf)(?:[ \t]|$)", re.IGNORECASE
)
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")


class Scanned(NamedTuple):
    keys: PackedWords
    vectors: Floats
    lines: int
    bad_line: bytes
    """The line after those, if it stopped the scan."""


def recognises(source: Source) -> bool:
    header = keyed.read_header(source.head)
    return header is not None and is_text(source.head[header.size :])


def is_text(rows: bytes) -> bool:
    """Raw floats spell a number now and then, and keys hold any byte, so the lines vote."""
    newline = b"\n" if b"\n" in rows else b"\r"
    lines = [line.rstrip() for line in rows.split(newline) if line.strip()][:_VOTING_LINES]
    votes = sum(bool(_NUMBER_FIELD.search(line)) for line in lines)
    return 2 * votes > len(lines) or (votes > 0 and not _CONTROL.search(rows))


def read(source: Source, limit: int | None) -> Model:
    return keyed.assemble(source, *read_rows(source, limit, keyed.read_header(source.head)))


def read_rows(
    source: Source, limit: int | None, header: keyed.Header | None
) -> tuple[PackedWords, Floats]:
    line = 1 + (len(source.head[: header.size].splitlines()) if header else 0)
    source.skip(header.size if header else 3 * source.head.startswith(codecs.BOM_UTF8))
    blocks = whole_lines(source)
    first = next(blocks, b"")
    dim = header.dim if header else infer_dim(first)
    if not header and not dim:
        raise source.error(NOT_VECTORS)
    source.check_shape(header.rows if header else 1, dim)
    if header and limit and limit > header.rows + 1:
        limit = None

    vectors = _initial_matrix(source, header, dim, limit)
    keys: list[PackedWords] = []
    done = 0
    for block in map_in_order(partial(scan, dim=dim), chain([first], blocks)):
        rows = block.vectors[: limit and limit - done]
        if done + len(rows) > len(vectors):
            # The allocator moves pages, not bytes, so this makes no second copy.
            vectors.resize((done + len(rows) + done // 16, dim), refcheck=False)
        vectors[done : done + len(rows)] = rows
        offsets = block.keys.offsets[: len(rows) + 1]
        keys.append(PackedWords(block.keys.text[: offsets[-1]], offsets))
        done, line = done + len(rows), line + block.lines
        if done == limit:
            break
        if block.bad_line:
            raise source.error(f"row {done + 1} (line {line}){fault(block.bad_line, dim)}")
    if header and (done != limit or done > header.rows):
        _check_row_count(source, header.rows, done, keys)
    vectors.resize((done, dim), refcheck=False)
    return PackedWords.join(keys), vectors


def check_words(vocab: Vocab, format: str = "text") -> None:
    keyed.check_keys(vocab, format, b"\n")
    if b" " in vocab.packed.text or b"\t" in vocab.packed.text:
        for row, word in enumerate(vocab.words):
            if " " in word or "\t" in word:
                key = word.encode(errors="surrogateescape")
                if scan(key + b" 0.5 0.5 0.5\n", dim=3).keys.text != key:
                    cause = "has a blank at one end, or numbers among its parts"
                    raise keyed.refuse_key(vocab, row, cause, format)


def write(model: Model, file: BinaryIO) -> None:
    keyed.write_header(model, file)
    keyed.write_rows(file, model.vocab, model.vectors)


def scan(lines: bytes, dim: int) -> Scanned:
    # Room for the shortest rows possible; pages that stay empty cost nothing.
    vectors = np.empty((len(lines) // (2 * dim) + 1, dim), np.float32)
    key_bytes, offsets = np.empty(len(lines), np.uint8), np.empty(len(vectors) + 1, np.int64)
    rows, used, line_count = scan_text(lines, vectors, key_bytes, offsets)
    keys = PackedWords(key_bytes[: offsets[rows]].tobytes(), offsets[: rows + 1].copy())
    return Scanned(keys, vectors[:rows], line_count, lines[used:].partition(b"\n")[0])


def whole_lines(source: Source) -> Iterator[bytes]:
    """Blocks that end where a line does."""
    lone_cr = b"\r" in source.head and b"\n" not in source.head[:-1]
    lines = rest = b""
    for block in map(bytes, cut_lines(source, _BLOCK_BYTES, _MAX_LINE_BYTES)):
        if len(block) > _MAX_LINE_BYTES // 2 and not re.search(rb"[\r\n]", block):
            raise source.error(f"a line is over {_MAX_LINE_BYTES:,} bytes, too long for a vector")
        block = block.replace(b"\r", b"\n") if lone_cr else block
        end = block.rfind(b"\n") + 1
        lines, rest = block[:end] or lines, block[end:]
        yield block
    if looks_cut(lines, rest):
        raise source.error(
            f"the file ends inside its last number, at {keyed.quote(rest[-20:])}: that is shorter "
            "than the others and has no line end; copy the file again, or if it is whole, add one"
        )


def _initial_matrix(
    source: Source, header: keyed.Header | None, dim: int, limit: int | None
) -> Floats:
    if not header:
        return np.empty((0, dim), np.float32)
    possible = header.rows if source.size is None else source.size // (2 * dim)
    return source.allocate(min(header.rows, possible, limit or possible), dim)


def _check_row_count(source: Source, expected: int, found: int, keys: list[PackedWords]) -> None:
    if found < expected:
        raise source.error(keyed.too_few_rows(expected, found))
    if found > expected:
        text, offsets = PackedWords.join(keys)
        if text[offsets[expected] :] != b"<unk>" or found > expected + 1:  # GloVe's is uncounted.
            raise source.error(
                f"row {expected + 1}: expected {expected} rows, found {found}; correct the header"
            )


def _fields(line: bytes) -> list[bytes]:
    return re.findall(rb"[^ \t]+", line.rstrip(b" \t\r"))


def _trailing_values(fields: list[bytes]) -> int:
    return sum(1 for _ in takewhile(_VALUE.fullmatch, reversed(fields[1:])))


def infer_dim(lines: bytes) -> int:
    """The usual number of values in the first rows, some of whose keys may be odd."""
    rows = filter(None, map(_fields, lines.lstrip().split(b"\n", SAMPLE_LINES)[:SAMPLE_LINES]))
    return Counter([*map(_trailing_values, rows)] or [0]).most_common(1)[0][0]


def fault(line: bytes, dim: int) -> str:
    """Why `line` is not a row."""
    fields = _fields(line)
    place = f", {keyed.quote(fields[0])}: expected"
    found = _trailing_values(fields)
    if found > dim:
        return f"{place} {dim} values, found {found}; correct the row or the header"
    if len(fields) >= 2 * dim > 2 and found == dim:
        return f"{place} {dim} values, found {len(fields) - 1}; a line end is missing"
    if len(fields) <= dim:
        return f"{place} {dim} values, found {len(fields) - 1}; {COPY_AGAIN}"
    largest = 2.0**128 - 2.0**103  # From here on, float32 rounds to infinity.
    for field in fields[-dim:]:
        if not _NUMBER.fullmatch(field) or abs(float(field)) >= largest:
            remedy = "use a decimal point" if b"," in field else "correct or remove the row"
            return f"{place} {dim} finite numbers, found {keyed.quote(field)}; {remedy}"
    return f"{place} a key and {dim} values, found {keyed.quote(line)}; correct or remove the row"
