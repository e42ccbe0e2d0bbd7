"""Turning declared options (`w2vcli.options`) into a command's flags."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Literal

import typer

from w2vcli.options import Option, checked, declared, flag

Command = Callable[..., None]


def takes(
    *groups: type, without: Collection[str] = (), shown: Mapping[str, str] = {}
) -> Callable[[Command], Command]:
    """Add the options of `groups` to a command. Its `**given` gets those given, checked.

    `shown` holds the text for any default that this command's help should give differently.
    """
    options = {
        name: option._replace(shown=shown.get(name, option.shown))
        for name, option in declared(*groups).items()
        if name not in without
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in options}
            # A flag that is off was not given.
            given = checked({k: v for k, v in values.items() if v is not False}, *groups)
            command(**arguments, **given)

        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *map(_parameter, options.values())]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(option: Option) -> inspect.Parameter:
    kind: Any = option.kinds[0] if option.kinds in ((bool,), (int,), (float,)) else str
    if option.choices:
        kind = Literal[option.choices]
    shown = option.shown or (option.default not in (None, False) and str(option.default))
    details = typer.Option(
        flag(option.name),
        help=option.help,
        metavar=option.metavar or {int: "N", float: "X"}.get(kind),
        show_default=shown,
        rich_help_panel=option.panel,
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind if kind is bool else kind | None, details],
    )
