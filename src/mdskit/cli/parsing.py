"""What the command adds to Typer: flags in groups, no repeats, and plainer help."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

from typer.core import TyperCommand, TyperGroup

from mdskit.errors import InputError


def _plainly_shown(params: list[Any]) -> list[Any]:
    """Typer would show Python's types, such as <bool> beside a flag that takes no value."""
    for param in params:
        if getattr(param, "is_flag", True):  # an argument has its name already
            param.display_type_rich = lambda ctx: None
        elif param.metavar is None:  # any other value is named where its flag is declared
            param.metavar = "NUMBER"
    return params


class Program(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _plainly_shown(super().get_params(ctx))


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _plainly_shown(super().get_params(ctx))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated flag, of which Typer would keep only the last."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        left = super().parse_args(ctx, args)
        for param, count in Counter(given).items():
            if count > 1 and not param.multiple:
                names = " or ".join([*param.opts, *param.secondary_opts])
                raise InputError(f"{names} was given {count} times. Give it once.")
        return left


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a group's fields in place of the group, and hand them back to `command` as one."""

    @functools.wraps(command)
    def run(**flags: Any) -> None:
        _called(command, flags)

    spread = _flags_of(command)
    run.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    run.__annotations__ = {flag.name: flag.annotation for flag in spread}
    return run


def _flags_of(taker: Any) -> list[inspect.Parameter]:
    """`taker` is a command or a group, which may hold groups of its own."""
    flags = []
    for own in inspect.signature(taker).parameters.values():
        is_group = is_dataclass(own.annotation)
        flags += _flags_of(own.annotation) if is_group else [own.replace(kind=own.KEYWORD_ONLY)]
    return flags


def _called(taker: Any, flags: dict[str, Any]) -> Any:
    arguments = {
        name: _called(own.annotation, flags) if is_dataclass(own.annotation) else flags[name]
        for name, own in inspect.signature(taker).parameters.items()
    }
    return taker(**arguments)
