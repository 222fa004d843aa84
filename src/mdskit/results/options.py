"""Handing on keyword options, so that their defaults stand in one place."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any


def given_options(arguments: Mapping[str, Any], but: Collection[str]) -> dict[str, Any]:
    """Those of a function's `locals()` that its caller gave. None stands for not given."""
    return {
        name: value for name, value in arguments.items() if value is not None and name not in but
    }


def named_options(function: Callable[..., Any]) -> tuple[str, ...]:
    """Its parameters that have a default."""
    parameters = inspect.signature(function).parameters.values()
    return tuple(own.name for own in parameters if own.default is not own.empty)


def picked(options: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in names}
