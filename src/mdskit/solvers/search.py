"""Looking for the lowest stress: independent starts, reheats of the best, and a final descent."""

from dataclasses import dataclass

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import each, spans
from mdskit.pairs.stored import KnownPairs
from mdskit.solvers.anneal import COPIED
from mdskit.solvers.lbfgs import Minima, minimize
from mdskit.solvers.rescue import rescued
from mdskit.solvers.stress import Loss, Stress

SMALL = 400
"""Up to this many samples, everything is done in float64 and to the last digits."""
_ROUGH_TOL, _SEARCH_TOL, _FINE_TOL = 1e-5, 1e-6, 1e-13
_FLOAT32_FLOOR = 1e-7
_AGREEMENT, _SAME_LOSS = 1e-3, 1e-5
_REHEAT_ROUNDS, _RESCUE_ROUNDS = 4, 8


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
        return int(np.clip(8e6 / size**2, 2 if size <= COPIED else 1, 128))
    return int(np.clip(1e6 / size**2, 1, 128))


def search(
    stress: Stress, dims: int, effort: Effort, rng: np.random.Generator, init: Array | None = None
) -> Found:
    independent = effort.starts if effort.starts < 8 else effort.starts // 2
    starts = [] if init is None else [_unflattened(stress, init, rng)[None]]
    if independent > len(starts):
        starts.append(_fresh_starts(stress, dims, independent - len(starts), rng))
    if effort.starts == independent:
        stress.release_guide()
    first = _descend(stress, np.concatenate(starts), effort)
    best = _lowest(first, stress.floor)
    for reheats in np.array_split(np.arange(effort.starts - independent), _REHEAT_ROUNDS):
        if len(reheats) and best.loss > stress.floor:
            coords = unit_sized(best.coords[None])
            copies = np.repeat(coords, len(reheats), axis=0)
            heats = rng.uniform(0.2, 1.2, len(reheats))
            maps = stress.guide_near(coords[0]).anneal(copies, heats, rng)
            rival = _lowest(_descend(stress, maps, effort))
            best = rival if rival.loss < best.loss * (1 - _SAME_LOSS) else best
    if stress.is_sparse:
        best = _rescue(stress, best, effort, rng)
    return _concluded(stress, best, first, effort, effort.starts)


def _unflattened(stress: Stress, init: Array, rng: np.random.Generator) -> Array:
    """Descent never leaves a flat direction, so those get a little of the last classical axes."""
    init = unit_sized(init)
    spreads, directions = np.linalg.eigh(init @ init.T)
    if flat := np.count_nonzero(spreads < 1e-14 * spreads[-1]):
        init = init + 0.1 * directions[:, :flat] @ stress.guide.classical(len(init), rng)[-flat:]
    return init


def _rescue(stress: Stress, best: Found, effort: Effort, rng: np.random.Generator) -> Found:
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


def best_descent(loss: Loss, starts: Array, effort: Effort) -> Found:
    """For models that bring their own starts."""
    ends = _descend(loss, starts, effort)
    return _concluded(loss, _lowest(ends, loss.floor), ends, effort, len(starts))


def _concluded(loss: Loss, best: Found, independent: Minima, effort: Effort, starts: int) -> Found:
    near = np.sqrt(best.loss) * (1 + _AGREEMENT) + 1e-5
    found = _finish(loss, best, effort)
    found.starts, found.independent = starts, len(independent.loss)
    found.agreeing = int(np.sum(np.sqrt(independent.loss) <= near))
    return found


def root_mean_square_distance(maps: Array) -> Array:
    return np.sqrt(2 * maps.var(axis=-1, ddof=1).sum(axis=-1))


def unit_sized(maps: Array) -> Array:
    """Centred maps whose root mean square distance is 1."""
    centred = maps - maps.mean(axis=-1, keepdims=True)
    return centred / root_mean_square_distance(centred)[..., None, None]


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
    if guide.knows_only_near_pairs and count < 8:
        return starts  # nothing would stop annealing from folding the map over itself
    if count == 1 and stress.size <= COPIED:
        # Annealing is cheap and serial, so a lone start can be the better of two.
        tries = guide.anneal(np.repeat(starts, 2, axis=0), np.array([0.3, 0.6]), rng)
        losses, _ = stress.objective(np.float32, coarse=True)(tries, np.arange(2))
        return tries[[np.argmin(losses)]]
    heats = np.r_[0.3, 0.6, rng.uniform(0.1, 1.0, count)][:count]
    hot = slice(0, count) if count < 8 else slice(1, count - count // 4)
    starts[hot] = guide.anneal(starts[hot], heats[hot], rng)
    return starts


def _descend(stress: Loss, starts: Array, effort: Effort) -> Minima:
    """Side by side, in groups that are large enough to be worth a thread."""
    small = stress.size <= SMALL
    tol = max(effort.tol or 0, _SEARCH_TOL) if small else effort.tol or _ROUGH_TOL
    step_sizes = stress.step_sizes
    groups = spans(len(starts), 1 + 200_000 // stress.pair_count)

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

    if stress.size > COPIED:  # the passes fill the threads, and have memory enough for one only
        ends = [descend(group) for group in groups]
    else:
        ends = each(descend, groups, "Trying starts")
    return Minima(*map(np.concatenate, zip(*ends, strict=True)))


def _lowest(minima: Minima, floor: float = 0.0) -> Found:
    """The first of the best, so that rounding does not choose among equals."""
    k = np.argmax(minima.loss <= max(minima.loss.min() * (1 + _SAME_LOSS), floor))
    return Found(
        minima.points[k], minima.loss[k], int(minima.iterations[k]), bool(minima.converged[k])
    )


def _finish(stress: Loss, found: Found, effort: Effort) -> Found:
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
        )
        end.iterations += found.iterations
        return end

    if found.loss < stress.rough_below and not small:
        found = refine(found, np.float32, _FLOAT32_FLOOR)
    if small or found.loss < 10 * _FLOAT32_FLOOR:
        found = refine(found, np.float64, 0)
    return found
