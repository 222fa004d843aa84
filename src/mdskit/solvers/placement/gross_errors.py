"""Finding the gross errors among a new sample's distances, before it is placed on a robust map."""

import numpy as np

from mdskit.arrays import Array
from mdskit.solvers.noise import Noise, cauchy_weights
from mdskit.solvers.placement.least_stress import StressPlacement

_ROUNDS, _NEAREST, _SUBSETS = 12, 16, 10


def without_outliers(tile: Array, rule: StressPlacement, noise: Noise) -> Array:
    """A samples x anchors tile with gaps for them. Each sample keeps enough to be placed by."""
    tile = tile.astype(float)
    points = _start(tile, rule, noise)
    for _ in range(_ROUNDS):
        scores = _scores(tile, points, rule, noise)
        points = rule.descended(tile, points[None], cauchy_weights(np.nan_to_num(scores)))
    scores = np.nan_to_num(_scores(tile, points, rule, noise), nan=np.inf)
    needed = np.sort(scores, axis=1)[:, min(len(rule.anchor_map), tile.shape[1] - 1), None]
    return np.where(scores <= np.maximum(noise.cutoff, needed), tile, np.nan)


def _residuals_at(tile: Array, points: Array, rule: StressPlacement) -> tuple[Array, Array]:
    """Of samples at these points, with their distances from the anchors."""
    distances = rule.distances(points)
    return np.where(np.isnan(tile), np.nan, rule.targets(tile, distances) - distances), distances


def _start(tile: Array, rule: StressPlacement, noise: Noise) -> Array:
    """The place of least Cauchy loss: by all distances, by a few of them, or beside an anchor.

    Of several small sets of distances, one is likely to be free of errors.
    """
    known, rng = ~np.isnan(tile), np.random.default_rng(0)
    enough = len(rule.anchor_map) + 1
    tries = [*rule.tries(tile), *rule.anchor_map.T[np.argsort(tile, axis=1)[:, :_NEAREST].T] + 1e-9]
    for _ in range(_SUBSETS):
        order = rng.permutation(tile.shape[1])
        turn = np.cumsum(known[:, order], axis=1)[:, np.argsort(order)]
        few = turn <= np.clip(known.sum(axis=1, keepdims=True) // 2, enough, 2 * enough + 2)
        tries.append(rule.place(np.where(few, tile, np.nan)))
    losses = [
        -np.nansum(np.log(cauchy_weights(noise.scores(*_residuals_at(tile, at, rule)))), axis=1)
        for at in tries
    ]
    return np.array(tries)[np.argmin(losses, axis=0), np.arange(len(tile))]


def _scores(tile: Array, points: Array, rule: StressPlacement, noise: Noise) -> Array:
    """A sample that is far from its place yet, or noisier than the fitted ones, has more leeway."""
    scores = noise.scores(*_residuals_at(tile, points, rule))
    return scores / np.maximum(np.nanmedian(scores, axis=1, keepdims=True), 1)
