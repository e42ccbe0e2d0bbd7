"""Reading a list of function words."""

import logging
import re

from w2vcli.corpus.options import ReadOptions
from w2vcli.errors import W2VError
from w2vcli.files import StrPath, input_name, read_lines
from w2vcli.vocab import Vocab

# A mark alone on a line is a word, since lists hold punctuation. Snowball's lists use the bar.
_COMMENT = re.compile(r"^#+[^\s#].*|(?:^|\s)[#|]+\s+\S.*")
_SEPARATOR = re.compile("[,;]")
_QUOTED = re.compile(r"^([\"'])(.+)\1$")


def read_stop_words(path: StrPath, vocab: Vocab, options: ReadOptions) -> list[int]:
    """The rows of the listed words, which white space, commas or semicolons separate."""
    name = input_name(path)
    words = set()
    for line in read_lines(path, options.encoding):
        line = (line.lower() if options.lowercase else line).replace("\ufeff", "")
        for field in _COMMENT.sub("", line).split():
            parts = (_QUOTED.sub(r"\2", part) for part in _SEPARATOR.split(field.strip("[]")))
            words |= {field, *parts}
    rows = sorted({row for row in map(vocab.find, words) if row is not None})
    if not rows:
        raise W2VError(f"{name}: lists no word of the vocabulary; put a stop word on each line")
    logging.getLogger(__name__).info(f"{name}: {len(rows):,} stop words are in the vocabulary")
    return rows
