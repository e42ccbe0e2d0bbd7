"""How long jobs tell their caller where they are."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias


class Status(NamedTuple):
    stage: str
    done: int
    total: int | None
    """None when the end is unknown, as with a pipe."""
    unit: str
    loss: float | None = None


Progress: TypeAlias = Callable[[Status], None]


def silent(status: Status) -> None:
    """The `Progress` of a caller that shows none."""
