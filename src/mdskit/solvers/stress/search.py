"""Looking for the lowest stress: independent starts, restarts from the best, a last descent."""

from dataclasses import dataclass

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import each, spans
from mdskit.pairs.sources.stored import KnownPairs
from mdskit.solvers import tuning
from mdskit.solvers.lbfgs import Minima, minimize
from mdskit.solvers.stress.objective import Loss, Stress
from mdskit.solvers.stress.rescue import rescued
from mdskit.solvers.stress.starts import fresh_starts, given_start, unit_sized

_ROUGH_TOL, _SEARCH_TOL, _FINE_TOL = 1e-5, 1e-6, 1e-13
_FLOAT32_FLOOR, _SEARCH_FLOOR = 1e-7, 1e-10
_AGREEMENT, _SAME_LOSS = 1e-3, 1e-5
_RESTART_ROUNDS, _RESCUE_ROUNDS = 4, 8


@dataclass
class Effort:
    starts: int
    max_iter: int
    tol: float | None


@dataclass
class SearchResult:
    """A (dims, n) map of unit size, and how it was found."""

    coords: Array
    loss: float
    iterations: int
    converged: bool
    starts: int = 1
    independent: int = 1
    agreeing: int = 1


def default_starts(size: int, metric: bool) -> int:
    """Small problems have many minima and cheap starts. Large ones have neither."""
    if metric:
        return int(np.clip(8e6 / size**2, 2 if size <= tuning.FLOAT32_COPY_UP_TO else 1, 128))
    return int(np.clip(1.9e6 / size**2, 1, 128))


def search(
    stress: Stress, dims: int, effort: Effort, rng: np.random.Generator, init: Array | None = None
) -> SearchResult:
    independent = (
        effort.starts if effort.starts < tuning.RESTARTS_FROM_STARTS else effort.starts // 2
    )
    starts = [] if init is None else [given_start(stress, init, rng)]
    if independent > len(starts):
        starts.append(fresh_starts(stress, dims, independent - len(starts), rng))
    if effort.starts == independent:
        stress.release_guide()
    first = _descend(stress, np.concatenate(starts), effort)
    best, tried = _lowest(first, stress.floor), len(first.loss)
    for restarts in np.array_split(np.arange(effort.starts - independent), _RESTART_ROUNDS):
        if len(restarts) and best.loss > _descent_floor(stress):
            coords = unit_sized(best.coords[None])
            copies = np.repeat(coords, len(restarts), axis=0)
            step_sizes = rng.uniform(0.2, 1.2, len(restarts))
            maps = stress.guide_near(coords[0]).anneal(copies, step_sizes, rng)
            rival, tried = _lowest(_descend(stress, maps, effort)), tried + len(restarts)
            best = rival if rival.loss < best.loss * (1 - _SAME_LOSS) else best
    if stress.is_sparse:
        best = _rescue(stress, best, effort, rng)
    return _concluded(stress, best, first, effort, tried)


def _rescue(
    stress: Stress, best: SearchResult, effort: Effort, rng: np.random.Generator
) -> SearchResult:
    for _ in range(_RESCUE_ROUNDS):
        if not best.converged or best.loss < 10 * _FLOAT32_FLOOR:
            break
        targets = stress.guide_near(best.coords).source
        assert isinstance(targets, KnownPairs)
        if (moved := rescued(targets, best.coords, rng)) is None:
            break
        rival = _lowest(_descend(stress, unit_sized(moved[None]), effort))
        if not rival.loss < 0.99 * best.loss:
            break
        best = rival
    return best


def best_descent(loss: Loss, starts: Array, effort: Effort) -> SearchResult:
    """For models that bring their own starts."""
    ends = _descend(loss, starts, effort)
    return _concluded(loss, _lowest(ends, loss.floor), ends, effort, len(starts))


def _concluded(
    loss: Loss, best: SearchResult, independent: Minima, effort: Effort, starts: int
) -> SearchResult:
    near = np.sqrt(best.loss) * (1 + _AGREEMENT) + 1e-5
    found = _finish(loss, best, effort)
    found.converged |= bool(found.loss <= _SEARCH_FLOOR)  # a spare axis flattens only slowly
    found.starts, found.independent = starts, len(independent.loss)
    found.agreeing = int(np.sum(np.sqrt(independent.loss) <= near))
    return found


def _descent_floor(stress: Loss) -> float:
    return max(
        stress.floor, _SEARCH_FLOOR if stress.size <= tuning.FLOAT64_UP_TO else _FLOAT32_FLOOR
    )


def _descend(stress: Loss, starts: Array, effort: Effort) -> Minima:
    """Side by side, in groups that are large enough to be worth a thread."""
    small = stress.size <= tuning.FLOAT64_UP_TO
    tol = max(effort.tol or 0, _SEARCH_TOL) if small else effort.tol or _ROUGH_TOL
    preconditioner = stress.preconditioner
    groups = spans(len(starts), 1 + 200_000 // stress.pair_count)

    def descend(group: slice) -> Minima:
        return minimize(
            stress.objective(np.float64 if small else np.float32, coarse=True),
            starts[group],
            preconditioner,
            tol=tol,
            max_iter=effort.max_iter,
            floor=_descent_floor(stress),
            label="Fitting",
        )

    if stress.size > tuning.FLOAT32_COPY_UP_TO:
        # The passes fill the threads, and have memory enough for one start only.
        ends = [descend(group) for group in groups]
    else:
        ends = each(descend, groups, "Trying starts")
    return Minima(*map(np.concatenate, zip(*ends, strict=True)))


def _lowest(minima: Minima, floor: float = 0.0) -> SearchResult:
    """The first of the best, so that rounding does not choose among equals."""
    k = np.argmax(minima.loss <= max(minima.loss.min() * (1 + _SAME_LOSS), floor))
    return SearchResult(
        minima.points[k], minima.loss[k], int(minima.iterations[k]), bool(minima.converged[k])
    )


def _finish(stress: Loss, found: SearchResult, effort: Effort) -> SearchResult:
    small = stress.size <= tuning.FLOAT64_UP_TO
    tol = effort.tol or (_FINE_TOL if small else _ROUGH_TOL)

    def refine(found: SearchResult, precision: type, floor: float) -> SearchResult:
        if found.iterations >= effort.max_iter:
            return found
        end = _lowest(
            minimize(
                stress.objective(precision),
                found.coords[None],
                stress.preconditioner,
                tol=tol,
                max_iter=effort.max_iter - found.iterations,
                floor=max(stress.floor, floor),
                label="Refining",
            )
        )
        end.iterations += found.iterations
        return end

    if found.loss < stress.rough_below and not small:
        found = refine(found, np.float32, _FLOAT32_FLOOR)
    if small or found.loss < 10 * _FLOAT32_FLOOR:
        found = refine(found, np.float64, 0)
    return found
