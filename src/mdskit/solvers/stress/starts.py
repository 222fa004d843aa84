"""The maps that descents start from."""

import numpy as np

from mdskit.arrays import Array
from mdskit.solvers import tuning
from mdskit.solvers.stress.objective import Stress

_NEARLY_PERFECT = 1e-4


def root_mean_square_distance(maps: Array) -> Array:
    return np.sqrt(2 * maps.var(axis=-1, ddof=1).sum(axis=-1))


def unit_sized(maps: Array) -> Array:
    """Centred maps whose root mean square distance is 1."""
    centred = maps - maps.mean(axis=-1, keepdims=True)
    return centred / root_mean_square_distance(centred)[..., None, None]


def given_start(stress: Stress, init: Array, rng: np.random.Generator) -> Array:
    """A batch of the one (dims, n) map."""
    start = unit_sized(init)
    flat = _flat_directions(start, 1e-14)
    if flat.size and _rough_losses(stress, start[None])[0] > _NEARLY_PERFECT:
        start = _grown(start, flat, stress.guide.classical(len(start), rng))
    return start[None]


def fresh_starts(stress: Stress, dims: int, count: int, rng: np.random.Generator) -> Array:
    """The classical map and random views of a wider one, annealed. One is enough if it is exact.

    Starts are functions of each sample's dissimilarities, with no noise of its own, so that
    duplicates stay together.
    """
    guide = stress.guide
    wide = guide.classical(dims if count < 3 else min(dims + 4, stress.size), rng)
    if (exact := guide.exact_near(wide[:dims], rng)) is not None:
        return exact[None]
    if not wide.any():
        wide = rng.standard_normal(wide.shape)
    views = rng.standard_normal((count, dims, len(wide)))
    views[:2] = np.eye(dims, len(wide))
    starts = unit_sized(views @ wide)
    if guide.knows_only_near_pairs and count < 8:
        return starts  # nothing would stop annealing from folding the map over itself
    starts = _annealed(stress, starts, rng)
    if not stress.is_ratio:  # a fitted transform may need an axis that the guide's targets did not
        spare = wide[:dims] + 0.1 * guide.profiles(dims, rng)
        for start in starts:
            start[:] = _grown(start, _flat_directions(start, 1e-2), spare)
    return starts


def _annealed(stress: Stress, starts: Array, rng: np.random.Generator) -> Array:
    count = len(starts)
    if count == 1 and stress.size <= tuning.FLOAT32_COPY_UP_TO:
        # Annealing is cheap and serial, so a lone start can be the better of two.
        tries = stress.guide.anneal(np.repeat(starts, 2, axis=0), np.array([0.3, 0.6]), rng)
        return tries[[np.argmin(_rough_losses(stress, tries))]]
    step_sizes = np.r_[0.3, 0.6, rng.uniform(0.1, 1.0, count)][:count]
    hot = slice(0, count) if count < 8 else slice(1, count - count // 4)
    starts[hot] = stress.guide.anneal(starts[hot], step_sizes[hot], rng)
    return starts


def _rough_losses(stress: Stress, maps: Array) -> Array:
    return stress.objective(np.float32, coarse=True)(maps, np.arange(len(maps)))[0]


def _flat_directions(start: Array, share: float) -> Array:
    """As columns, those with less than a share of the variance in the widest."""
    spreads, directions = np.linalg.eigh(np.atleast_2d(np.cov(start)))
    return directions[:, spreads < share * spreads[-1]]


def _grown(start: Array, flat: Array, spare: Array) -> Array:
    """Descent never leaves a flat direction, so those get some of the last spare axes."""
    return start + 0.3 * flat @ spare[len(spare) - flat.shape[1] :]
