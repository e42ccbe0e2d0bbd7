"""Sentences with entity tags: CoNLL columns in IOB1, BIO or BIOES, and KLUE's character tags."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, islice
from typing import NamedTuple

from w2vcli.errors import W2VError

_TAG = re.compile(r"O|[BIESLU]-\S+")
_TAG_HEADING = re.compile(r"(ner?[-_]?)?(tags?|labels?)|ner?|entity|태그|개체명", re.IGNORECASE)
_SNIFFED_LINES = 50


class Entity(NamedTuple):
    start: int
    stop: int
    type: str


class Sentence(NamedTuple):
    units: tuple[str, ...]
    """What carries a tag: words, or characters other than spaces."""
    entities: list[Entity]
    after_space: frozenset[int]
    """The units that follow a tagged space."""


class TaggedSet(NamedTuple):
    name: str
    sentences: list[Sentence]
    by_character: bool

    @property
    def kind(self) -> str:
        return "tagged-tokens"


class _Row(NamedTuple):
    columns: list[str]
    """Empty when the token is a space."""
    tag: str


def looks_tagged(lines: Iterable[str]) -> bool:
    """Whether most of the first lines end in an entity tag."""
    content = (line.split() for line in lines if line.strip() and not _is_comment(line))
    tagged = [bool(_TAG.fullmatch(fields[-1])) for fields in islice(content, _SNIFFED_LINES)]
    return 2 * sum(tagged) > len(tagged)


def parse_tagged(name: str, lines: Iterable[str]) -> TaggedSet:
    """The token is a line's first column and the tag its last; a blank line ends a sentence."""
    blocks = [list(filter(None, rows)) for _, rows in groupby(_rows(name, lines), key=bool)]
    blocks = [block for block in blocks if any(row.columns for row in block)]
    token_column = int(all(map(_is_numbered, blocks)))
    sentences = [_sentence(block, token_column) for block in blocks]
    if not any(sentence.entities for sentence in sentences):
        raise W2VError(f"{name}: no token is tagged as an entity; the tag must be the last column")
    by_character = all(len(unit) == 1 for sentence in sentences for unit in sentence.units)
    return TaggedSet(name, sentences, by_character)


def find_entities(tags: Sequence[str]) -> list[Entity]:
    """The spans that the tags mark. As in conlleval, an `I-` that continues nothing starts one."""
    entities: list[Entity] = []
    open_type = None
    for position, tag in enumerate(tags):
        mark, _, entity_type = tag.partition("-")
        if mark in "IEL" and entity_type == open_type:
            entities[-1] = entities[-1]._replace(stop=position + 1)
        elif mark != "O":
            entities.append(Entity(position, position + 1, entity_type))
        open_type = entity_type if mark in "BI" else None
    return entities


def _is_comment(line: str) -> bool:
    """`#` and `#hashtag` are tokens when a tag follows; KLUE's headings may end in anything."""
    if not line.startswith("#"):
        return False
    return not _TAG.fullmatch(line.split()[-1]) or bool(re.match(r"#+ \S.*\t", line))


def _rows(name: str, lines: Iterable[str]) -> Iterator[_Row | None]:
    """A row for each token, and None between sentences."""
    for number, line in enumerate(lines, 1):
        # Between tabs, a token may hold a space.
        cells = unicodedata.normalize("NFC", line).split("\t" if "\t" in line.strip() else None)
        fields = list(filter(None, map(str.strip, cells)))
        if not fields or fields[0] == "-DOCSTART-":
            yield None
        elif _is_comment(line) or (number == 1 and _TAG_HEADING.fullmatch(fields[-1])):
            continue
        elif _TAG.fullmatch(fields[-1]) and (len(fields) > 1 or line[0].isspace()):
            yield _Row(fields[:-1], fields[-1])
        else:
            raise W2VError(
                f"{name}, line {number}: expected a token and then a tag such as O or B-PER, "
                f"found {line.strip()[:60]!r}; mend the line or start it with #"
            )


def _is_numbered(block: list[_Row]) -> bool:
    return all(
        len(row.columns) > 1 and row.columns[0] == str(position)
        for position, row in enumerate(block, int(block[0].columns[:1] != ["0"]))
    )


def _sentence(block: list[_Row], token_column: int) -> Sentence:
    # Spaces take part in finding the entities, and then leave the count of positions.
    units_before = list(accumulate((bool(row.columns) for row in block), initial=0))
    entities = [
        Entity(units_before[start], units_before[stop], entity_type)
        for start, stop, entity_type in find_entities([row.tag for row in block])
        if units_before[start] < units_before[stop]
    ]
    return Sentence(
        tuple(row.columns[token_column] for row in block if row.columns),
        entities,
        frozenset(units_before[place] for place, row in enumerate(block) if not row.columns),
    )
