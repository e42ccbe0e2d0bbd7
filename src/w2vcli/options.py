"""Options, each declared once as a field of a dataclass.

The command's flags and help (`cli/declared.py`), the Python keywords, the checks and the stored
settings all follow from that declaration.
"""

import math
import os
import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import field, fields
from functools import cache
from numbers import Real
from types import NoneType, UnionType
from typing import (
    Any,
    Concatenate,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from w2vcli.errors import UsageError

Group = TypeVar("Group")
First = TypeVar("First")
Result = TypeVar("Result")
Keywords = ParamSpec("Keywords")

Given: TypeAlias = dict[str, Any]
"""The options that a user gave, by name. The others are absent."""


class Option(NamedTuple):
    name: str
    kinds: tuple[Any, ...]
    """The types that it takes, None aside."""
    default: Any
    help: str
    panel: str | None
    metavar: str | None
    shown: str | None
    range: tuple[float, float] | None
    parse: Callable[[Any], Any] | None
    only_with: tuple[str, ...]

    @property
    def choices(self) -> tuple[str, ...]:
        literals = (kind for kind in self.kinds if get_origin(kind) is Literal)
        return tuple(choice for kind in literals for choice in get_args(kind))

    def check(self, value: Any) -> Any:
        """The value as a plain bool, int, float or str, or as `parse` makes it."""
        value = self._plain(value)
        if self.parse:
            value = self.parse(value)
        if self.choices and value not in self.choices:
            choices = ", ".join(self.choices)
            raise UsageError(f"{flag(self.name)} is {value!r}; choose from {choices}")
        if self.range and not self.range[0] <= value <= self.range[1]:
            low, high = self.range
            limits = f"{low} or more" if high == math.inf else f"from {low} to {high}"
            raise UsageError(f"{flag(self.name)} is {value}; it must be {limits}")
        return value

    def _plain(self, value: Any) -> Any:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        takes_text = any(kind not in (bool, int, float) for kind in self.kinds)
        with suppress(ValueError):  # An array is neither true nor false.
            if bool in self.kinds and value in (False, True):
                return bool(value)
        if is_number and float in self.kinds:
            return float(value)
        if is_number and int in self.kinds and value % 1 == 0:
            return int(value)
        if takes_text and isinstance(value, str | os.PathLike):
            return os.fspath(value)
        wanted = "a string or a path" if takes_text else f"of type {self.kinds[0].__name__}"
        raise UsageError(f"{self.name} is {reprlib.repr(value)}; it must be {wanted}")


def option(
    default: Any,
    help: str,
    panel: str | None = None,
    *,
    metavar: str | None = None,
    shown: str | None = None,
    range: tuple[float, float] | None = None,
    parse: Callable[[Any], Any] | None = None,
    only_with: tuple[str, ...] = (),
) -> Any:
    """Declare a field as an option. Its annotation gives its type, and a `Literal` its choices.

    `panel` is its heading in `--help`, and `shown` the text there for its default. `parse` converts
    or refuses a given value. `only_with` names an earlier option, and then those of its choices
    that this one has a use with.
    """
    return field(
        default=default, metadata={"option": (help, panel, metavar, shown, range, parse, only_with)}
    )


@cache
def declared(*groups: Any) -> dict[str, Option]:
    """The options among the fields of these dataclasses."""
    return {
        each.name: Option(each.name, _kinds(each.type), each.default, *each.metadata["option"])
        for group in groups
        for each in fields(group)
        if "option" in each.metadata
    }


def checked(values: Mapping[str, Any], *groups: type) -> Given:
    """Refuse an unknown name, a wrong type or a value out of range. None means not given."""
    options = declared(*groups)
    for name in values.keys() - options.keys():
        raise UsageError(f"there is no option {name!r}; they are named as in the command's --help")
    return {name: options[name].check(value) for name, value in values.items() if value is not None}


def given_for(group: type, given: Given) -> Given:
    return {name: given[name] for name in declared(group) if name in given}


def build(group: type[Group], given: Given) -> Group:
    """A group from those of the given options that are its own."""
    return group(**given_for(group, given))


def keywords_of(
    group: Callable[[], Callable[Keywords, object]],
) -> Callable[
    [Callable[Concatenate[First, ...], Result]], Callable[Concatenate[First, Keywords], Result]
]:
    """Tell type checkers that a function's `**options` are the fields of a dataclass.

    Write `@keywords_of(lambda: Group)`. Nothing calls the lambda, so `Group` need not be imported.
    """
    return lambda function: function


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _kinds(annotation: Any) -> tuple[Any, ...]:
    parts = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
    return tuple(part for part in parts if part is not NoneType)
