"""Progress bars on standard error. A step that ends quickly never shows one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

_QUIET_SECONDS = 0.5
_wanted: ContextVar[bool | None] = ContextVar("progress", default=None)


@contextmanager
def showing_progress(progress: bool | None) -> Iterator[None]:
    """Turn bars on or off. None keeps the outer choice, which starts as "in a terminal"."""
    token = _wanted.set(_wanted.get() if progress is None else progress)
    try:
        yield
    finally:
        _wanted.reset(token)


def _visible() -> bool:
    wanted = _wanted.get()
    return sys.stderr is not None and sys.stderr.isatty() if wanted is None else wanted


def announce_compilation() -> None:
    if _visible():
        _say_once("mdskit is compiling kernels for this kind of job. Later runs reuse them.")


@cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress_bar(label: str | None, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the work done so far. Steps inside this one show no bar."""
    if label is None or not _visible():
        yield lambda done: None
        return
    due = time.monotonic() + _QUIET_SECONDS
    bar: Any = None

    def report(done: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            bar = _start_bar(label, total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        with showing_progress(False):
            yield report
    finally:
        if bar is not None:
            bar.stop()


def _start_bar(label: str, total: float) -> Any:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=console.is_terminal, redirect_stdout=False)
    bar.add_task(label, total=total)
    bar.start()
    return bar
