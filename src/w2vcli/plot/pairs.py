"""Reading the pairs of words that a plot joins with arrows."""

from w2vcli.errors import W2VError
from w2vcli.evaluate.set_files import SetRow, open_table, read_rows, read_set_lines
from w2vcli.files import StrPath, input_name
from w2vcli.files.tables import NotATableError, number


def read_pairs(path: StrPath, encoding: str = "utf-8") -> list[tuple[str, str]]:
    """Two words a line, perhaps with a rating after them, or the four words of an analogy."""
    name = input_name(path)
    try:
        table = open_table(read_set_lines(path, encoding), name)
    except NotATableError:
        raise W2VError(f"{name}: holds no pairs; write two words a line: france paris") from None
    rows = read_rows(table)
    if not rows and table.header:  # A lone line is a pair, whatever it looks like.
        rows = [SetRow(1, table.header, "")]
    pairs: list[tuple[str, str]] = []
    for row in rows:
        cells = list(filter(None, row.cells))
        words = cells[:2] if len(cells) == 3 and number(cells[2]) is not None else cells
        if len(words) not in (2, 4) or len(row.cells) != table.width:
            raise W2VError(f"{name}, line {row.line}: expected two words, found {row.quote()}")
        pairs += zip(words[::2], words[1::2], strict=True)
    return pairs
