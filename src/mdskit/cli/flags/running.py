"""Flags that say where the work runs. None of them changes a result."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from mdskit.cli.flags.declaring import flag
from mdskit.errors import InputError

_flag = partial(flag, panel="Running")

Seed = Annotated[int, _flag("For random starts and permutations.")]
Scheduler = Annotated[str | None, _flag("Run the passes on this Dask cluster.", value="ADDRESS")]


@dataclass
class Running:
    threads: Annotated[int | None, _flag("All cores by default. It never changes a result.")] = None
    progress: Annotated[bool | None, _flag("Progress bars. By default, in a terminal.")] = None

    def workers(self) -> AbstractContextManager[None]:
        from mdskit.compute.threads import workers

        return workers(self.threads, self.progress)


@contextmanager
def backend_at(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Install mdskit with its "dask" extra.') from None
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler!r}: {error}") from None
    with client:
        yield client
