"""Looking for the lowest stress: independent starts, reheats of the best, and a final descent."""

from dataclasses import dataclass

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import each, spans
from mdskit.solvers.lbfgs import Minima, minimize
from mdskit.solvers.stress import Stress

SMALL = 400
"""Up to this many samples, everything is done in float64 and to the last digits."""
_ROUGH_TOL, _SEARCH_TOL, _FINE_TOL = 1e-5, 1e-6, 1e-13
_FLOAT32_FLOOR = 1e-7
_AGREEMENT = 1e-3
_REHEAT_ROUNDS = 4


@dataclass
class Effort:
    starts: int
    max_iter: int
    tol: float | None


@dataclass
class Found:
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
        return int(np.clip(8e6 / size**2, 2 if size <= 5000 else 1, 128))
    return int(np.clip(1e6 / size**2, 1, 128))


def search(
    stress: Stress, dims: int, effort: Effort, rng: np.random.Generator, init: Array | None = None
) -> Found:
    independent = effort.starts if effort.starts < 8 else effort.starts // 2
    starts = [] if init is None else [unit_sized(init[None])]
    if independent > len(starts):
        starts.append(_fresh_starts(stress, dims, independent - len(starts), rng))
    first = _descend(stress, np.concatenate(starts), effort)
    best = _lowest(first)
    for reheats in np.array_split(np.arange(effort.starts - independent), _REHEAT_ROUNDS):
        if len(reheats) and best[0].loss > stress.floor:
            coords = unit_sized(best[0].coords[None])
            copies = np.repeat(coords, len(reheats), axis=0)
            heats = rng.uniform(0.2, 1.2, len(reheats))
            maps = stress.guide_near(coords[0]).anneal(copies, heats, rng)
            best += _lowest(_descend(stress, maps, effort))
            best = _keep_best(best)
    near = np.sqrt(best[0].loss) * (1 + _AGREEMENT) + 1e-5
    found = _finish(stress, best[0], effort)
    found.starts, found.independent = effort.starts, independent
    found.agreeing = int(np.sum(np.sqrt(first.loss) <= near))
    return found


def _keep_best(found: list[Found]) -> list[Found]:
    return [found[1] if found[1].loss < found[0].loss * (1 - 1e-5) else found[0]]


def unit_sized(maps: Array) -> Array:
    """Centred maps whose root mean square distance is 1."""
    centred = maps - maps.mean(axis=-1, keepdims=True)
    centred = centred / np.abs(centred).max(axis=(-2, -1), keepdims=True)
    squares = np.square(centred).sum(axis=(-2, -1), keepdims=True)
    return centred / np.sqrt(2 * squares / (maps.shape[-1] - 1))


def _fresh_starts(stress: Stress, dims: int, count: int, rng: np.random.Generator) -> Array:
    """The classical map, and random views of a wider one.

    Starts are functions of each sample's dissimilarities, with no noise of its own, so that
    duplicates stay together.
    """
    guide = stress.guide
    wide = guide.classical(dims if count < 3 else min(dims + 4, stress.size), rng)
    if not wide.any():
        wide = rng.standard_normal(wide.shape)
    views = rng.standard_normal((count, dims, len(wide)))
    views[:2] = np.eye(dims, len(wide))
    starts = unit_sized(views @ wide)
    heats = np.r_[0.3, 0.6, rng.uniform(0.1, 1.0, count)][:count]
    hot = slice(0, count) if count < 8 else slice(1, count - count // 4)
    starts[hot] = guide.anneal(starts[hot], heats[hot], rng)
    return starts


def _descend(stress: Stress, starts: Array, effort: Effort) -> Minima:
    """Side by side, in groups that are large enough to be worth a thread."""
    small = stress.size <= SMALL
    tol = max(effort.tol or 0, _SEARCH_TOL) if small else effort.tol or _ROUGH_TOL
    step_sizes = stress.step_sizes

    def descend(group: slice) -> Minima:
        return minimize(
            stress.objective(np.float64 if small else np.float32, coarse=True),
            starts[group],
            step_sizes,
            tol=tol,
            max_iter=effort.max_iter,
            floor=max(stress.floor, 1e-14 if small else _FLOAT32_FLOOR),
            label="Fitting",
        )

    groups = spans(len(starts), 1 + 200_000 // stress.pair_count)
    if stress.size > 5000:  # the passes fill the threads, and have memory enough for one only
        ends = [descend(group) for group in groups]
    else:
        ends = each(descend, groups, "Trying starts")
    return Minima(
        *(
            np.concatenate(field)
            for field in zip(*(vars(end).values() for end in ends), strict=True)
        )
    )


def _lowest(minima: Minima) -> list[Found]:
    """The first of the best, so that rounding does not choose among equals."""
    k = int(np.argmax(minima.loss <= minima.loss.min() * (1 + 1e-5)))
    return [
        Found(
            minima.points[k], minima.loss[k], int(minima.iterations[k]), bool(minima.converged[k])
        )
    ]


def _finish(stress: Stress, found: Found, effort: Effort) -> Found:
    small = stress.size <= SMALL
    tol = effort.tol or (_FINE_TOL if small else _ROUGH_TOL)

    def refine(found: Found, precision: type, floor: float) -> Found:
        if found.iterations >= effort.max_iter:
            return found
        end = _lowest(
            minimize(
                stress.objective(precision),
                found.coords[None],
                stress.step_sizes,
                tol=tol,
                max_iter=effort.max_iter - found.iterations,
                floor=max(stress.floor, floor),
                label="Refining",
            )
        )[0]
        end.iterations += found.iterations
        return end

    if stress.has_coarse and not small:
        found = refine(found, np.float32, _FLOAT32_FLOOR)
    if small or found.loss < 10 * _FLOAT32_FLOOR:
        found = refine(found, np.float64, 0)
    return found
