"""Refusing a job that cannot fit, before it allocates."""

import psutil

from mdskit.errors import InputError

_ALWAYS_FITS = 2**26


def require_memory(size: float, job: str, remedy: str) -> None:
    """Raise unless `size` bytes are free."""
    if size > _ALWAYS_FITS and size > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{job} needs {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. "
            + remedy
        )
