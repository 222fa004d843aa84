"""How every kernel is compiled: serial, without the GIL, and cached where that is possible."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from mdskit.arrays import Array
from mdskit.compute.progress import announce_compilation

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Enough to vectorise sums. The other fastmath flags would compile NaN checks away.
    "fastmath": {"reassoc", "contract", "nsz"},
}


class _OptionalCache(FunctionCache):
    """A cache that a full disk cannot turn into a failed fit."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super().load_overload(sig, target_context)
        if compiled is None:
            announce_compilation()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile on first call.

    numba's cache only notices edits to the kernel's own file, so keep its callees there too.
    """
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # raised when no folder for the cache is writable
        dispatcher._cache = _OptionalCache(function)
    return cast(Function, dispatcher)


def frozen(array: Array) -> Array:
    """A read-only view. numba compiles apart for writable arrays, so inputs go in as this."""
    view = array.view()
    view.flags.writeable = False
    return view
