"""How every kernel is compiled: serial, without the GIL, and cached where that is possible.

A user's first run pays for compiling, so each decorator asks numba for no more than it needs.
numba's cache only notices edits to a kernel's own file, so keep its callees there too.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.sigutils import normalize_signature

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


def kernel(function: Function) -> Function:
    """Compile on first call. It makes and returns no arrays, so it counts no references."""
    return _cached(_dispatcher(function, _nrt=False))


def allocating_kernel(function: Function) -> Function:
    """A kernel that makes or returns arrays, or calls one that does."""
    return _cached(_dispatcher(function))


def inner(function: Function) -> Function:
    """A part that only kernels call, and that makes no arrays."""
    return _dispatcher(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Function) -> Function:
    """A part that is called from one place, where it is compiled once instead of twice."""
    return _dispatcher(function, inline="always")


def frozen(array: Array) -> Array:
    """A read-only view. numba compiles apart for writable arrays, so inputs go in as this."""
    view = array.view()
    view.flags.writeable = False
    return view


def _dispatcher(function: Callable[..., Any], **options: Any) -> Any:
    return numba.njit(**_OPTIONS, **options)(function)


def _cached(dispatcher: Any) -> Any:
    dispatcher._cache = _OptionalCache(dispatcher.py_func)
    return dispatcher


class _OptionalCache:
    """A cache that a full disk or a damaged file cannot turn into a failed fit."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _files(self) -> Any:
        """Opened on first use, as a job calls few of the kernels. Raises if nowhere is writable."""
        return FunctionCache(self._function)

    @property
    def cache_path(self) -> str:
        return str(self._files.cache_path)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's own method first loads the whole compiler. Machine code needs only the runtime.
        rtsys.initialize(target_context)
        try:
            compiled = self._files._load_overload(sig, target_context)
            # Two processes that save at once may give one file to two signatures.
            sound = compiled is None or compiled.signature.args == normalize_signature(sig)[0]
        except Exception:  # unpickling damaged bytes can raise anything
            sound = False
        if not sound:
            compiled = None
            self.flush()
        if compiled is None:
            announce_compilation()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # it reads the index, which may be damaged and read-only
            self._files.save_overload(sig, data)

    def flush(self) -> None:
        with suppress(OSError, RuntimeError):
            self._files.flush()
