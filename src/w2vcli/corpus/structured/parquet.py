"""A column of Parquet, through pyarrow."""

import os
from collections.abc import Iterator
from typing import Any

from w2vcli.corpus import blocks
from w2vcli.corpus.blocks import Block, TextFile
from w2vcli.corpus.structured import fields
from w2vcli.corpus.structured.fields import BadRecordError, Record, Selection, SkippedRecords
from w2vcli.errors import require_extra
from w2vcli.native.cleaning import find_broken, join_lines
from w2vcli.parallel import read_ahead

_MOST_ROWS = 1 << 13
_BUFFER_BYTES = 1 << 20


def read(file: TextFile, selection: Selection) -> Iterator[Block]:
    if not file.raw.seekable():
        raise file.error(
            "Parquet has its index at its end; give the file itself, not a pipe or .gz"
        )
    require_extra("parquet", "pyarrow", f"{file.name}: Parquet")
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        # Without a buffer it would read a whole row group at a time, however large.
        source = pa.PythonFile(file.raw, "r") if file.path == "-" else os.fspath(file.path)
        with pq.ParquetFile(source, buffer_size=_BUFFER_BYTES, pre_buffer=False) as parquet:
            yield from _blocks(file, selection, parquet)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, MemoryError):
            raise
        raise file.error(f"damaged Parquet data ({error}); copy the file again") from error


def _blocks(file: TextFile, selection: Selection, parquet: Any) -> Iterator[Block]:
    import pyarrow as pa

    schema = parquet.schema_arrow
    if selection.field is None:
        raise fields.needs_field(file, "Parquet", _field_names(schema))
    path, column = _find(file, schema, selection.field, "--field")
    id_path, id_column = None, column
    if selection.id_field:
        id_path, id_column = _find(file, schema, selection.id_field, "--id-field")
    columns = list({column, id_column})
    batches = parquet.iter_batches(_rows_a_batch(parquet), columns=columns, use_threads=False)
    is_flat = schema.field(column).type in (pa.string(), pa.large_string())
    skipped, done = SkippedRecords(file, selection, "row"), 0

    def records(batch: Any) -> Iterator[Record]:
        for number, row in enumerate(batch.to_pylist(), done + 1):
            try:
                yield from list(fields.select(row, path, id_path))
            except BadRecordError as fault:
                yield from skipped.add(number, fault)

    for batch in read_ahead(batches):
        if is_flat and not id_path:
            found = [Block(_as_lines(batch.column(column), selection.one_line), file.path)]
        else:
            found = list(fields.pack(file, selection, records(batch)))
        for block in found:
            if not file.options.skip_invalid and find_broken(block.text) >= 0:
                raise file.error(
                    f"rows {done + 1} to {done + len(batch)} hold NUL or broken UTF-8; "
                    "drop and count such tokens with --skip-invalid"
                )
            yield block
        done += len(batch)
    skipped.report(done)


def _find(file: TextFile, schema: Any, wanted: str, option: str) -> tuple[str, str]:
    """The dotted path that a name or number stands for, and the column that it starts in."""
    names = schema.names
    if wanted not in names and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        wanted = names[int(wanted) - 1]
    paths = [path for field in schema for path in _paths(field.name, field.type)]
    if wanted not in paths:
        raise file.error(
            f"no field {wanted!r} among ({_field_names(schema)}); choose another {option}"
        )
    return wanted, max((name for name in names if f"{wanted}.".startswith(f"{name}.")), key=len)


def _field_names(schema: Any) -> str:
    return fields.listed(path for field in schema for path in _paths(field.name, field.type))


def _paths(prefix: str, kind: Any) -> Iterator[str]:
    import pyarrow as pa

    if pa.types.is_struct(kind):
        for field in kind:
            yield from _paths(f"{prefix}.{field.name}", field.type)
    elif hasattr(kind, "value_field"):  # Any kind of list.
        yield from _paths(prefix, kind.value_type)
    else:
        yield prefix


def _rows_a_batch(parquet: Any) -> int:
    """About a block's worth, going by the row group whose rows are largest."""
    groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
    row_bytes = max(
        (group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0
    )
    return min(_MOST_ROWS, 4 * blocks.BLOCK_BYTES // (row_bytes + 1) + 1)


def _as_lines(texts: Any, one_line: bool) -> bytearray:
    """Arrow keeps a column's strings end to end, so they need not become Python's."""
    import pyarrow as pa

    if texts.null_count:
        texts = texts.fill_null("")
    _, offsets, text = texts.buffers()
    offsets = memoryview(offsets).cast("q" if texts.type == pa.large_string() else "i")
    rows = offsets[texts.offset : texts.offset + len(texts) + 1]
    return join_lines(memoryview(text or b"").cast("B"), rows, one_line)
