"""How `--memory` is divided. Each stage of a job splits it among what it holds at one time.

What exceeds a share goes to disk. The model is outside the budget; `train/plan.py` estimates it.
"""

from typing import NamedTuple

_BYTES_AN_ID = 4


class Scan(NamedTuple):
    tables: int
    """The threads' tables of words. Once they are freed, the encoded text takes their place."""
    stored: int
    """The counts and ids that the tables leave."""


class Phrases(NamedTuple):
    tables: int
    counts: int
    text: int


class Pairs(NamedTuple):
    positions: int
    """Where each word occurs in a segment of the text."""
    threads: int
    """The bands that are being counted."""
    stored: int
    """The finished bands. SVD weights them into as much again, once counting is over."""


def for_scan(budget: int) -> Scan:
    return Scan(*_split(budget, 1, 1))


def for_phrases(budget: int) -> Phrases:
    return Phrases(*_split(budget, 2, 1, 1))


def for_pairs(budget: int, ids: int) -> Pairs:
    return Pairs(*_split(beside_text(budget, ids), 1, 1, 2))


def text_in_memory(budget: int, ids: int) -> int:
    """What an encoded text holds for as long as it is trained on."""
    return min(_BYTES_AN_ID * ids, for_scan(budget).tables)


def beside_text(budget: int, ids: int) -> int:
    return budget - text_in_memory(budget, ids)


def _split(budget: int, *weights: int) -> list[int]:
    return [budget * weight // sum(weights) for weight in weights]
