"""Levels of measurement: each turns a map's distances into the disparities that fit them best.

That is all that sets ratio, interval, spline and ordinal scaling apart. A list of pairs may be in
consecutive groups (subjects, or rows of a table), each with a transform of its own.
"""

from itertools import pairwise

import numpy as np

from mdskit.arrays import Array
from mdskit.compute import regression_kernels as kernels
from mdskit.compute.threads import each
from mdskit.solvers.pair_list import PairList
from mdskit.solvers.stress.level import Level
from mdskit.solvers.stress.monotone import Monotone

LEVELS = ("ratio", "interval", "ordinal")
"""Those that can be fitted to each group of a list by itself."""


def level_for(
    name: str, pairs: PairList, ties: str = "primary", groups: Array | None = None
) -> Level:
    """`groups` are bounds in the list."""
    groups = np.array([0, len(pairs)]) if groups is None else groups
    if name == "ordinal":
        return Monotone(pairs, groups, ties)
    if name == "spline" and np.ptp(pairs.values) > 0:
        return Spline(pairs)
    return Lines(pairs, groups, intercept=name != "ratio")


class Lines(Level):
    """Least-squares lines that never fall."""

    def __init__(self, pairs: PairList, groups: Array, intercept: bool) -> None:
        self.is_ratio, self._pairs = not intercept, pairs
        masses, centres, spreads = kernels.line_spreads(
            pairs.values, pairs.weights, groups, intercept
        )
        spreads[spreads <= 1e-24 * masses * centres**2] = np.inf
        self._factors = np.c_[intercept / masses, 1 / spreads][..., None]
        # Groups are cut into pieces where chunks meet, so that threads can share a large one.
        edges = [*(chunk.start for chunk in pairs.chunks), len(pairs)]
        self._bounds = np.union1d(groups, edges)
        self._firsts = self._bounds.searchsorted(groups[:-1])
        self._group = groups.searchsorted(self._bounds[:-1], side="right") - 1
        self._centres = centres[self._group]
        self._chunks = [slice(*ends) for ends in pairwise(self._bounds.searchsorted(edges))]

    def _pieces(self, chunk: slice) -> tuple[Array, Array]:
        return self._bounds[chunk.start : chunk.stop + 1], self._centres[chunk]

    def fit(self, distances: Array, out: Array) -> None:
        values, weights = self._pairs.values, self._pairs.weights
        parts = each(
            lambda c: kernels.line_moments(values, weights, *self._pieces(c), distances),
            self._chunks,
        )
        moments = np.add.reduceat(np.concatenate(parts), self._firsts)
        lines = np.maximum(moments * self._factors, 0)[self._group]
        each(lambda c: kernels.line_values(values, *self._pieces(c), lines[c], out), self._chunks)


class Spline(Level):
    """A quadratic spline that starts at 0 or above and never falls, with R smacof's knots."""

    def __init__(self, pairs: PairList) -> None:
        from scipy.optimize import nnls  # here, because `fit` runs on worker threads

        self._nnls = nnls
        self._pairs = pairs
        distinct, thirds = np.unique(pairs.values), np.arange(4) / 3
        self.knots = np.unique(
            np.quantile(distinct, thirds, method="weibull", overwrite_input=True)
        )
        # The intercept, then the integral of the hat function at each knot.
        self._basis = np.zeros((len(self.knots) + 1, 2 * len(self.knots) - 1))
        self._basis[0, 0] = 1
        for piece, width in enumerate(np.diff(self.knots) / np.ptp(self.knots)):
            self._basis[piece + 1 : piece + 3, 2 * piece + 1 : 2 * piece + 3] = width * np.array(
                [[1, -0.5], [0, 0.5]]
            )
        self._basis /= self._basis.sum(axis=1, keepdims=True)
        curve, products = np.empty((1, len(pairs))), []
        for function in self._basis:
            self._evaluate(function[None], curve)
            products.append(self._products(curve)[0])
        values, vectors = np.linalg.eigh(products)
        useful = values > 1e-13 * values[-1]
        self._design = (vectors[:, useful] * np.sqrt(values[useful])).T
        self._whiten = vectors[:, useful] / np.sqrt(values[useful])

    def _products(self, distances: Array) -> Array:
        spline = self._pairs.values, self._pairs.weights, self.knots
        parts = self._pairs.over_chunks(kernels.spline_moments, *spline, distances)
        return np.sum(parts, axis=0) @ self._basis.T

    def _evaluate(self, coefficients: Array, out: Array) -> None:
        spline = self._pairs.values, self.knots, coefficients
        self._pairs.over_chunks(kernels.spline_values, *spline, out)

    def fit(self, distances: Array, out: Array) -> None:
        targets = self._products(distances) @ self._whiten
        shares = np.array([self._nnls(self._design, target, maxiter=100)[0] for target in targets])
        self._evaluate(shares @ self._basis, out)
