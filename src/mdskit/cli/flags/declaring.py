"""What every group of flags uses."""

from collections.abc import Collection
from dataclasses import fields
from typing import Any

import typer

from mdskit.errors import InputError


def flag(help: str, *names: str, panel: str = "Method", value: str | None = None) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, metavar=value)


def column_names(given: list[str] | None, known: Collection[str]) -> list[str]:
    """Names with commas between them, unless a column has just that name."""
    return [name for text in given or [] for name in ([text] if text in known else text.split(","))]


def changed(group: Any) -> dict[str, Any]:
    """The flags of a group that are not at their defaults. The others leave the library's."""
    values = ((field, getattr(group, field.name)) for field in fields(group))
    return {field.name: value for field, value in values if value != field.default}


def refuse(group: Any, *names: str, needs: str) -> None:
    """Raise if any of these flags was given, since it would have no effect."""
    for name, value in changed(group).items():
        if name in names:
            typed = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
            raise InputError(f"{typed} would have no effect. It needs {needs}.")


def number_or_word(text: str, kind: type) -> Any:
    """Words are left for the library to accept or refuse."""
    try:
        return kind(text)
    except ValueError:
        return text.lower()
