"""Where tiles run. Solvers hand their work to an executor, and cannot tell which one it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from mdskit.compute.threads import each
from mdskit.errors import InputError

Task = Callable[..., Any]
"""A module-level function of one part and the arguments that all parts share."""


class Part(Protocol):
    """One task's share of the data."""

    def detached(self) -> Any:
        """An equivalent part that holds only what it needs, for sending to another machine."""


class Executor(ABC):
    """As a context, it lets go of what it holds on leaving."""

    def __enter__(self) -> None:  # noqa: B027
        pass

    def __exit__(self, *_: object) -> None:  # noqa: B027
        pass

    @abstractmethod
    def hold(self, parts: Sequence[Part]) -> Callable[..., list[Any]]:
        """Lay parts out for many passes. Gives `run(task, *shared, label=None)`."""

    @abstractmethod
    def stream(self, task: Task, parts: Sequence[Part], *shared: Any, label: str) -> list[Any]:
        """Run a task once on each part, holding few of them at a time."""


class Threads(Executor):
    def hold(self, parts: Sequence[Part]) -> Callable[..., list[Any]]:
        return partial(self._run, parts)

    def _run(
        self, parts: Sequence[Part], task: Task, *shared: Any, label: str | None = None
    ) -> list[Any]:
        return each(lambda part: task(part, *shared), parts, label)

    def stream(self, task: Task, parts: Sequence[Part], *shared: Any, label: str) -> list[Any]:
        return self._run(parts, task, *shared, label=label)


def executor_for(backend: Any) -> Executor:
    if backend is None:
        return Threads()
    if hasattr(backend, "scatter") and hasattr(backend, "submit"):
        from mdskit.compute.cluster import Cluster

        return Cluster(backend)
    raise InputError(f"backend must be None (threads) or a Dask client, not {backend!r}.")
