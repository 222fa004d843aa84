"""Levels of measurement: each turns a map's distances into the disparities that fit them best.

That is all that sets ratio, interval, spline and ordinal scaling apart. A list of pairs may be in
consecutive groups (subjects, or rows of a table), each with a transform of its own.
"""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import each, spans
from mdskit.solvers.pair_list import PairList
from mdskit.solvers.stress.level import Level
from mdskit.solvers.stress.monotone import Monotone

LEVELS = ("ratio", "interval", "ordinal")
"""Those that can be fitted to each group of a list by itself."""
_CACHED_PAIRS = 2**15


def level_for(
    name: str, pairs: PairList, ties: str = "primary", groups: Array | None = None
) -> Level:
    """`groups` are bounds in the list."""
    groups = np.array([0, len(pairs)]) if groups is None else groups
    if name == "ordinal":
        return Monotone(pairs, groups, ties)
    if name == "spline":
        return smooth_level(pairs.values, pairs.weights, spline_knots(np.unique(pairs.values)))
    return Lines(pairs.values, pairs.weights, groups, intercept=name == "interval")


def smooth_level(values: Array, weights: Array | None, knots: Array | None) -> Level:
    """A spline, or without knots the interval level."""
    if knots is None or len(knots) < 2:
        return Lines(values, weights, np.array([0, len(values)]), intercept=True)
    return Spline(values, weights, knots)


def spline_knots(rising: Array, distinct: Array | None = None) -> Array:
    """Terciles of the distinct values, as in R's smacof. Each may stand for several `distinct`."""
    distinct = np.ones(len(rising)) if distinct is None else distinct
    ranks, thirds = distinct.cumsum() - (distinct - 1) / 2, np.arange(4) / 3 * (distinct.sum() + 1)
    return np.unique(np.interp(thirds, ranks, rising))


class Lines(Level):
    """Least-squares lines that never fall."""

    def __init__(self, values: Array, weights: Array | None, groups: Array, intercept: bool):
        self.is_ratio, self._weights = not intercept, weights
        self._starts, self._counts = groups[:-1], np.diff(groups)
        masses = self._counts if weights is None else np.add.reduceat(weights, self._starts)
        centres = intercept * self._sums(values) / masses
        self._centred = values - self._spread(centres)
        spreads = self._sums(self._centred**2)
        spreads[spreads <= 1e-24 * masses * centres**2] = np.inf
        self._by_mass, self._by_spread = intercept / masses, 1 / spreads

    def _sums(self, terms: Array) -> Array:
        terms = terms if self._weights is None else terms * self._weights
        return np.add.reduceat(terms, self._starts, axis=-1, dtype=float)

    def _spread(self, by_group: Array) -> Array:
        return by_group if len(self._counts) == 1 else np.repeat(by_group, self._counts, axis=-1)

    def fit(self, distances: Array, out: Array) -> None:
        slopes = np.maximum(self._sums(distances * self._centred) * self._by_spread, 0)
        np.multiply(self._spread(slopes), self._centred, out=out)
        if not self.is_ratio:
            out += self._spread(self._sums(distances) * self._by_mass)


class Spline(Level):
    """A quadratic spline that starts at 0 or above and never falls."""

    def __init__(self, values: Array, weights: Array | None, knots: Array) -> None:
        from scipy.optimize import nnls  # here, because `fit` runs on worker threads

        self._nnls, self.knots = nnls, knots
        # The intercept, then the integral of the hat function at each knot.
        self._basis = basis = np.zeros((len(knots) + 1, len(values)))
        widths = np.diff(knots)
        areas = (np.r_[widths, 0] + np.r_[0, widths]) / 2  # which bring each to a top of 1

        def fill(part: slice) -> None:
            basis[0, part] = 1
            for piece, width in enumerate(widths):
                along = np.clip(values[part] - knots[piece], 0, width)
                rising = along * (along / (2 * width))
                basis[piece + 1, part] += (along - rising) / areas[piece]
                basis[piece + 2, part] = rising / areas[piece + 1]

        each(fill, spans(len(values), _CACHED_PAIRS))
        self._weighted = basis if weights is None else basis * weights
        sizes, vectors = np.linalg.eigh(basis @ self._weighted.T)
        useful = sizes > 1e-13 * sizes[-1]
        self._design = (vectors[:, useful] * np.sqrt(sizes[useful])).T
        self._whiten = vectors[:, useful] / np.sqrt(sizes[useful])

    def fit(self, distances: Array, out: Array) -> None:
        targets = distances @ self._weighted.T @ self._whiten
        shares = np.array([self._nnls(self._design, target, maxiter=100)[0] for target in targets])
        np.matmul(shares, self._basis, out=out)
