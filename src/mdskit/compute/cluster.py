"""The executor for a Dask cluster. Parts stay on the workers, and only small arrays travel.

Dask cannot rebuild data that was sent to a worker which then died, so this sends it again.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

from mdskit.compute.executor import Built, Executor, Part, Task, run_locally
from mdskit.compute.progress import progress_bar
from mdskit.compute.threads import spans, workers
from mdskit.errors import InputError

_ATTEMPTS = 5
_WAIT_FOR_WORKERS = 60
_PARTS_PER_THREAD = 16


def executor_for(backend: Any) -> Executor:
    if backend is None:
        return Executor()
    if hasattr(backend, "scatter") and hasattr(backend, "submit"):
        return Cluster(backend)
    raise InputError(f"backend must be None (threads) or a Dask client, not {backend!r}.")


class _Sealed:
    """Keeps Dask from taking tuples and dataclasses apart in search of tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __sizeof__(self) -> int:
        """Dask goes by this to spill data, and to keep tasks where their data is."""
        return getattr(self.content, "nbytes", 0)


def _opened(value: Any) -> Any:
    return value.content if isinstance(value, _Sealed) else value


def _build(build: Callable[..., Any], *arguments: Any) -> _Sealed:
    with workers(1, False):
        return _Sealed(build(*map(_opened, arguments)))


def _run_group(task: Task, shared: _Sealed, *parts: _Sealed) -> _Sealed:
    with workers(1, False):
        return _Sealed([task(part.content, *shared.content) for part in parts])


class Cluster(Executor):
    """Once its context has ended it holds nothing, and later passes run on threads."""

    def __init__(self, client: Any) -> None:
        self.client, self.is_local = client, False
        self.direct = client.direct_to_workers is not False
        """Whether data goes straight to the workers, and not by way of the scheduler."""
        self._held: list[_Held] = []
        self._common: dict[int, Any] = {}

    def __exit__(self, *_: object) -> None:
        for held in self._held:
            held.futures.clear()
        self.client, self.is_local, self._held, self._common = None, True, [], {}

    def hold(self, parts: Sequence[Part]) -> Callable[..., list[Any]]:
        self._held.append(_Held(self, parts))
        return self._held[-1].run

    def stream(self, task: Task, parts: Sequence[Part], *shared: Any, label: str) -> list[Any]:
        results: list[Any] = []
        with progress_bar(label, len(parts)) as report:
            for window in spans(len(parts), _PARTS_PER_THREAD * len(self.seats()[0])):
                results += _Held(self, parts[window]).run(task, *shared)
                report(window.stop)
        return results

    def seats(self) -> tuple[list[str], float]:
        """The address of a worker for each of its threads, and the workers' memory."""
        while not (found := self.client.scheduler_info(n_workers=-1)["workers"]):
            try:  # an adaptive cluster starts workers only for a waiting task
                self.client.submit(int, pure=False).result(timeout=_WAIT_FOR_WORKERS)
            except TimeoutError:
                raise InputError(
                    f"The Dask cluster has had no workers for {_WAIT_FOR_WORKERS} seconds. Start "
                    "some, and wait for them with client.wait_for_workers(1)."
                ) from None
        seats = [address for address, worker in found.items() for _ in range(worker["nthreads"])]
        return seats, sum(worker["memory_limit"] or 0 for worker in found.values())

    def send(self, part: Any, seat: str) -> Any:
        if not isinstance(part, Built):
            sealed = _Sealed(part)
            return self.client.scatter(sealed, workers=[seat], hash=False, direct=self.direct)
        for shared in part.common:
            if id(shared) not in self._common or not _alive(self._common[id(shared)]):
                self._common[id(shared)] = self.send(shared, seat)
        arguments = [self._common[id(shared)] for shared in part.common] + [
            self.client.compute(value) if hasattr(value, "dask") else _Sealed(value)
            for value in part.arguments
        ]
        return self.client.submit(
            _build, part.build, *arguments, workers=[seat], allow_other_workers=True, pure=False
        )


def _alive(future: Any) -> bool:
    return future.status in ("pending", "finished")


class _Held:
    """Parts on the workers. A pass is one task for each of the cluster's threads."""

    def __init__(self, cluster: Cluster, parts: Sequence[Part]) -> None:
        self.cluster, self.parts = cluster, parts
        self.futures: dict[int, Any] = {}
        self._seats: dict[int, int] = {}

    def run(self, task: Task, *shared: Any, label: str | None = None) -> list[Any]:
        if self.cluster.is_local:
            return run_locally(self.parts, task, *shared, label=label)
        for attempt in range(_ATTEMPTS):
            try:
                self._send_missing()
                return self._run_once(task, _Sealed(shared))
            except (CancelledError, OSError):
                # The worker may only be out of the caller's reach, as behind a firewall.
                self.cluster.direct = bool(self.cluster.client.direct_to_workers)
                time.sleep(0.2 * 2**attempt)  # let the scheduler notice which worker has gone
        raise ConnectionError("The Dask cluster keeps losing workers. Their logs will say why.")

    def _send_missing(self) -> None:
        missing = [
            k
            for k in range(len(self.parts))
            if k not in self.futures or not _alive(self.futures[k])
        ]
        if not missing:
            return
        seats, room = self.cluster.seats()
        with progress_bar("Sending tiles to the cluster", len(missing)) as report:
            for turn, k in enumerate(missing):
                seat = turn % len(seats)
                self.futures[k] = self.cluster.send(self.parts[k].detached(room), seats[seat])
                self._seats[k] = hash((seats[seat], seat))
                report(turn + 1)

    def _run_once(self, task: Task, shared: _Sealed) -> list[Any]:
        client, groups = self.cluster.client, dict[int, list[int]]()
        for k, seat in self._seats.items():
            groups.setdefault(seat, []).append(k)
        running = [
            client.submit(_run_group, task, shared, *(self.futures[k] for k in group), pure=False)
            for group in groups.values()
        ]
        results: list[Any] = [None] * len(self.parts)
        finished = client.gather(running, direct=self.cluster.direct)
        for group, done in zip(groups.values(), finished, strict=True):
            for k, result in zip(group, done.content, strict=True):
                results[k] = result
        return results
