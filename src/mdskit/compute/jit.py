"""How every kernel is compiled: serial, without the GIL, and cached where that is possible."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.sigutils import normalize_signature

from mdskit.arrays import Array
from mdskit.compute.progress import announce_compilation
from mdskit.compute.threads import before_threads

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Enough to vectorise sums. The other fastmath flags would compile NaN checks away.
    "fastmath": {"reassoc", "contract", "nsz"},
}


class _OptionalCache(FunctionCache):
    """A cache that a full disk or a damaged file cannot turn into a failed fit."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(sig, target_context)
            # Two processes that save at once may give one file to two signatures.
            sound = compiled is None or compiled.signature.args == normalize_signature(sig)[0]
        except Exception:  # unpickling damaged bytes can raise anything
            sound = False
        if not sound:
            compiled = None
            with suppress(OSError):
                self.flush()
        if compiled is None:
            announce_compilation()
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # it reads the index, which may be damaged and read-only
            super().save_overload(sig, data)


@cache
def _load_compiler() -> None:
    """numba imports most of itself, and SciPy's BLAS, at a kernel's first call."""
    with global_compiler_lock:
        cpu_target.target_context.refresh()


before_threads.append(_load_compiler)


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
