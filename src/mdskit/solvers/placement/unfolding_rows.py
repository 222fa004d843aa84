"""Placing new rows of an unfolding, each through a transform of its own."""

import numpy as np

from mdskit.arrays import Array
from mdskit.solvers.lbfgs import minimize
from mdskit.solvers.pair_list import PairList
from mdskit.solvers.stress.disparities import level_for


def refined(items: Array, values: Array, starts: Array, level: str, ties: str) -> Array:
    """Descend from `starts`, against (dims, count) `items` of unit size that stay where they are.

    A row could fit perfectly by leaving for where all items are equally far. So its misfit is taken
    relative to the spread of its distances (Kruskal's Stress-2), and grows with its remoteness.
    """
    rows, columns = np.nonzero(~np.isnan(values))
    pairs = PairList(max(values.shape), rows, columns, values[rows, columns])
    bounds = np.searchsorted(rows, np.arange(len(values) + 1))
    fitting, firsts = level_for(level, pairs, ties, bounds), bounds[:-1]
    ends, centre, points = items.T[pairs.second], items.mean(axis=1), starts.copy()

    def misfit(moving: Array, active: Array) -> tuple[Array, Array]:
        points[active] = moving
        offsets = points[rows] - ends
        d = np.linalg.norm(offsets, axis=1) + 1e-30
        fitted = np.empty((1, len(d)))
        fitting.fit(d[None], fitted)
        residual = d - fitted[0]
        spread = d if level == "ratio" else d - (np.add.reduceat(d, firsts) / np.diff(bounds))[rows]
        size = np.add.reduceat(spread**2, firsts) + 1e-30
        stress = np.add.reduceat(residual**2, firsts) / size
        by_distance = 2 * (residual - stress[rows] * spread) / size[rows]
        gradient = np.add.reduceat(offsets * (by_distance / d)[:, None], firsts)
        remote = 1 + np.sum((points - centre) ** 2, axis=1) / 4
        gradient = gradient * remote[:, None] + stress[:, None] * (points - centre) / 2
        return (stress * remote)[active], gradient[active]

    return minimize(misfit, starts, 0.1, tol=1e-12, max_iter=200, floor=1e-20).points
