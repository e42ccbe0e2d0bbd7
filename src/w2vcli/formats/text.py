"""word2vec's text format, and GloVe's, which is the same without the header."""

import codecs
import logging
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, takewhile
from statistics import mode
from typing import BinaryIO, NamedTuple

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.formats import keyed
from w2vcli.formats.source import COPY_AGAIN, MAX_DIM, NOT_VECTORS, Source
from w2vcli.model import Floats, Model
from w2vcli.native.vector_files import scan_text
from w2vcli.parallel import map_in_order
from w2vcli.vocab import PackedWords

_log = logging.getLogger(__name__)
_BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 32 * MAX_DIM
_SAMPLE_LINES = 25
_NUMBER = re.compile(rb"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
# What its writer meant as a number, though it may not be one that we accept.
_VALUE = re.compile(rb"[-+]?(?:[.,]?\d[-+.,\de]*|nan|inf(?:inity)?)", re.IGNORECASE)


class Scanned(NamedTuple):
    keys: PackedWords
    vectors: Floats
    lines: int
    bad_line: bytes
    """The line after those, if it stopped the scan."""


def read(source: Source, limit: int | None) -> Model:
    header = keyed.read_header(source.head)
    line = 1 + (len(source.head[: header.size].splitlines()) if header else 0)
    source.skip(header.size if header else 3 * source.head.startswith(codecs.BOM_UTF8))
    blocks = _whole_lines(source)
    first = next(blocks, b"")
    dim = header.dim if header else _infer_dim(first)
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
            raise source.error(f"row {done + 1} (line {line}){_fault(block.bad_line, dim)}")
    if header and (done != limit or done > header.rows):
        _check_row_count(source, header.rows, done, keys)
    vectors.resize((done, dim), refcheck=False)
    return keyed.assemble(source, keys, vectors)


def write(model: Model, file: BinaryIO) -> None:
    keyed.write_header(model, file)
    keyed.write_rows(file, model.vocab, model.vectors)


def write_glove(model: Model, file: BinaryIO) -> None:
    first = model.vocab.word(0)
    sample = slice(_SAMPLE_LINES)
    lines = bytes(keyed.print_rows(model.vocab.select(sample).packed, model.vectors[sample]))
    # With no header, the first bytes must tell the format, and the first rows the dimension.
    if re.match("[\ufeff\x00-\x1f\udc80-\udcff]", first) or _infer_dim(lines) != model.dim:
        raise W2VError(
            f"a glove file that starts with keys such as {first!r} would not read back; "
            "use --format text"
        )
    keyed.write_rows(file, model.vocab, model.vectors)


def scan(lines: bytes, dim: int) -> Scanned:
    # Room for the shortest rows possible; pages that stay empty cost nothing.
    vectors = np.empty((len(lines) // (2 * dim) + 1, dim), np.float32)
    key_bytes, offsets = np.empty(len(lines), np.uint8), np.empty(len(vectors) + 1, np.int64)
    rows, used, line_count = scan_text(lines, vectors, key_bytes, offsets)
    keys = PackedWords(key_bytes[: offsets[rows]].tobytes(), offsets[: rows + 1].copy())
    return Scanned(keys, vectors[:rows], line_count, lines[used:].partition(b"\n")[0])


def _whole_lines(source: Source) -> Iterator[bytes]:
    """Blocks that end where a line does."""
    lone_cr = b"\r" in source.head and b"\n" not in source.head[:-1]
    newline = b"\r" if lone_cr else b"\n"
    rest = b""
    while piece := source.read(_BLOCK_BYTES):
        end = piece.rfind(newline) + 1
        if end:
            block, rest = rest + memoryview(piece)[:end], b""
            yield block.replace(b"\r", b"\n") if lone_cr else block
        rest += piece[end:]
        if len(rest) > _MAX_LINE_BYTES:
            raise source.error(f"a line is over {_MAX_LINE_BYTES:,} bytes, too long for a vector")
    if rest[-1:].isdigit():
        _log.warning(f"{source.name}: the last line has no line end; was the file cut short?")
    yield rest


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


def _infer_dim(lines: bytes) -> int:
    """The usual number of values in the first rows, some of whose keys may be odd."""
    rows = filter(None, map(_fields, lines.lstrip().split(b"\n", _SAMPLE_LINES)[:_SAMPLE_LINES]))
    return mode([*map(_trailing_values, rows)] or [0])


def _fault(line: bytes, dim: int) -> str:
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
