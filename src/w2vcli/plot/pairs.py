"""Reading the pairs of words that a plot joins with arrows."""

import logging

from w2vcli.errors import W2VError
from w2vcli.evaluate.fields import number, read_lines, read_table
from w2vcli.files import StrPath, input_name

_log = logging.getLogger(__name__)


def read_pairs(path: StrPath, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Two words a line, perhaps with a rating after them, or the four words of an analogy."""
    name = input_name(path)
    pairs: list[tuple[str, str]] = []
    table = read_table(read_lines(path, encoding), min_width=2)
    for line, fields, _ in table.rows:
        words = fields[:2] if len(fields) == 3 and number(fields[2]) is not None else fields
        if len(words) in (2, 4) and all(words) and len(fields) == table.width:
            pairs += zip(words[::2], words[1::2], strict=True)
        elif pairs:
            found = " ".join(fields)[:60]
            raise W2VError(f"{name}, line {line}: expected two words, found {found!r}")
        elif len(fields) != table.width:
            _log.info(f"{name}, line {line}: taken as a title: {' '.join(fields)[:60]!r}")
    if not pairs:
        raise W2VError(
            f"{name}: holds no pairs; write two words a line and no other column: france paris"
        )
    return pairs
