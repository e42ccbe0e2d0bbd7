"""Files whose text lies among other things. A new format is a module, and a line in `reader_for`.

A reader takes an open file and a `Selection`, and gives blocks of the records' text.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from w2vcli.corpus import signatures
from w2vcli.corpus.blocks import Block, TextFile
from w2vcli.corpus.structured import json_records, parquet, printed_lists, tables, wiki
from w2vcli.corpus.structured.fields import Selection
from w2vcli.errors import UsageError

Reader: TypeAlias = Callable[[TextFile, Selection], Iterator[Block]]


def reader_for(file: TextFile, selection: Selection) -> Reader | None:
    """None for plain text. A reader that needs `--field` and has none lists the file's fields."""
    if selection.id_field and file.options.plain:
        raise UsageError("--id-field has no use with --plain: a line of text has no fields")
    if file.options.plain:
        return None
    if signatures.PARQUET.match(file.raw_head):
        return parquet.read
    if fault := signatures.describe_non_text(file.raw_head):
        raise file.error(fault)
    if wiki.is_dump(file):
        return wiki.read_dump
    if wiki.is_extracted(file):
        return wiki.read_extracted
    if signatures.MARKUP.match(file.head):
        raise file.error(
            "this is XML or HTML, whose tags would become words; extract its text first, "
            "or give --plain to read its lines as they are"
        )
    if json_records.is_json(file):
        return json_records.read
    if not (selection.field or selection.id_field) and printed_lists.fill_lines(file):
        return printed_lists.read_lines
    if file.head.strip() and (selection.field or tables.is_table(file)):
        return tables.read
    if selection.id_field and file.head.strip():
        raise file.error("this is plain text, which has no fields; leave out --id-field")
    return None
