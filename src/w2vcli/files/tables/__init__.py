"""The one reader of CSV, TSV and the like.

The first lines settle the separator, the width and the header; the rest is streamed. Where those
lines have two readings, the table is refused.
"""

from w2vcli.files.tables.cells import is_missing, number
from w2vcli.files.tables.headers import is_usual_heading
from w2vcli.files.tables.rows import SEPARATORS, SPACES, Row
from w2vcli.files.tables.table import NotATableError, Table

__all__ = [
    "SEPARATORS",
    "SPACES",
    "NotATableError",
    "Row",
    "Table",
    "is_missing",
    "is_usual_heading",
    "number",
]
