"""What mdskit raises and warns, and the checks on options that every layer shares."""

import inspect
import math
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path

_PACKAGE = str(Path(__file__).parent)


class InputError(ValueError):
    """Bad input. The message names the sample, cell or line, and the remedy.

    Examples
    --------
    >>> try:
    ...     mk.classical([[0, -1], [-1, 0]])
    ... except mk.InputError as error:
    ...     print(error)
    The distance between '1' and '2' is negative...
    """


class MDSWarning(UserWarning):
    """A result that should be doubted. A map also keeps the messages, in `warnings`.

    Examples
    --------
    To stop at the first one:

    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", mk.MDSWarning)
    ...     m = mk.classical(mk.read("cities.csv"))
    """


def warn(message: str, category: type[Warning] = MDSWarning) -> None:
    """Warn at the user's own line, however deep the call is."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def concerning(what: str) -> Iterator[None]:
    """Put the name of a file or subject before any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what}: {error}") from None


def listing(names: Iterable[object], most: int = 5) -> str:
    """Quote the first few names for a message. Control characters come out escaped."""
    names = list(names)
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def require_choice(option: str, value: object, choices: Collection[str | None]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        allowed = ", ".join(map(repr, choices))
        raise InputError(f"{option} must be one of {allowed}, not {value!r}.")


def require_count(option: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def require_number(option: str, value: object, least: float = -math.inf) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or float(value) < least:
        bound = f" of {least:g} or more" if math.isfinite(least) else ""
        raise InputError(f"{option} must be a number{bound}, not {value!r}.")
    return float(value)
