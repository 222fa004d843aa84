"""Handing on keyword options, so that their defaults stand in one place."""

from collections.abc import Collection, Mapping
from typing import Any


def given_options(arguments: Mapping[str, Any], but: Collection[str]) -> dict[str, Any]:
    """Those of a function's `locals()` that its caller gave. None stands for not given."""
    return {
        name: value for name, value in arguments.items() if value is not None and name not in but
    }
