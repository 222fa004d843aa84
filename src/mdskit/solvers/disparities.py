"""Levels of measurement: each turns a map's distances into the disparities that fit them best.

That is all that sets ratio, interval, spline and ordinal scaling apart. A list of pairs may be in
consecutive groups (subjects, or rows of a table), each with a transform of its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from mdskit.arrays import Array
from mdskit.compute import regression_kernels as kernels
from mdskit.compute.regression_kernels import NEW_GROUP, NEW_VALUE, TIED
from mdskit.compute.threads import each
from mdskit.solvers.pair_list import PairList

_BINS, _PAIRS_PER_BIN = 8192, 32
_SORTED_AT_ONCE = 2**15


class Level(ABC):
    is_ratio = False
    floor = 1e-28
    """The squared stress below which a fit counts as perfect."""

    @abstractmethod
    def fit(self, distances: Array, out: Array) -> None:
        """Write the (batch, pairs) disparities to `out`."""

    def coarse(self) -> "Level":
        """A cheaper level that is close enough for the early steps."""
        return self


def level_for(
    name: str, pairs: PairList, ties: str = "primary", groups: Array | None = None
) -> Level:
    """`groups` are bounds in the list. The ordinal level sorts the pairs within them."""
    groups = np.array([0, len(pairs)]) if groups is None else groups
    if name == "ordinal":
        return Monotone(pairs, groups, ties)
    if name == "spline" and np.ptp(pairs.values) > 0:
        return Spline(pairs)
    return Lines(pairs, groups, intercept=name != "ratio")


class Lines(Level):
    def __init__(self, pairs: PairList, groups: Array, intercept: bool) -> None:
        self.is_ratio = not intercept
        self._arguments = pairs.values, pairs.weights, groups, intercept

    def fit(self, distances: Array, out: Array) -> None:
        kernels.fit_lines(*self._arguments, distances, out)


class Spline(Level):
    """A quadratic spline that starts at 0 or above and never falls, with R smacof's knots."""

    def __init__(self, pairs: PairList) -> None:
        self._pairs = pairs
        distinct = np.unique(pairs.values)
        self.knots = np.unique(np.quantile(distinct, [0, 1 / 3, 2 / 3, 1], method="weibull"))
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
        pairs = self._pairs

        def add(c: slice) -> Array:
            weights = None if pairs.weights is None else pairs.weights[c]
            part = np.ascontiguousarray(distances[:, c])
            return kernels.spline_moments(pairs.values[c], weights, self.knots, part)

        return np.sum(each(add, pairs.chunks), axis=0) @ self._basis.T

    def _evaluate(self, coefficients: Array, out: Array) -> None:
        kernels.spline_values(self._pairs.values, self.knots, coefficients, out)

    def fit(self, distances: Array, out: Array) -> None:
        from scipy.optimize import nnls

        targets = self._products(distances) @ self._whiten
        shares = np.array([nnls(self._design, target, maxiter=100)[0] for target in targets])
        self._evaluate(shares @ self._basis, out)


class Monotone(Level):
    """Any rising function. Primary ties may get different disparities; secondary ones share one."""

    floor = 1e-12

    def __init__(self, pairs: PairList, groups: Array, ties: str) -> None:
        if len(groups) == 2:
            pairs.sort()
        else:
            group = np.repeat(np.arange(len(groups) - 1), np.diff(groups))
            pairs.reorder(np.lexsort((pairs.values, group)))
        self._room = min(len(pairs), 2**20)
        self._weights, self._grouped = pairs.weights, len(groups) > 2
        self.steps = np.empty(len(pairs), np.uint8)
        np.not_equal(pairs.values[1:], pairs.values[:-1], out=self.steps[1:].view(bool))
        self.steps[groups[:-1]] = NEW_GROUP
        self._parts_ties = ties == "primary" and self.steps.min() == TIED
        self._ranges = self._whole_runs(np.arange(0, len(pairs), _SORTED_AT_ONCE))
        # Finer towards the top, where a few long distances carry much of the stress.
        bins = int(np.clip(len(pairs) // _PAIRS_PER_BIN, 1024, _BINS))
        from_top = np.r_[np.linspace(0, len(pairs), bins), np.geomspace(1, len(pairs), bins)]
        self._zeros = int(np.searchsorted(pairs.values, 0, side="right"))  # duplicates get a bin
        self._bins = self._whole_runs(np.r_[self._zeros, len(pairs) - from_top.round().astype(int)])

    def _whole_runs(self, cuts: Array) -> Array:
        """Bounds at the cuts, or on both sides of any run of ties that a cut would split."""
        return np.unique(kernels.run_bounds(self.steps, np.unique(cuts)))

    def fit(self, distances: Array, out: Array) -> None:
        order = self._order_ties(distances) if self._parts_ties else None
        while not kernels.fit_monotone(
            self.steps, self._weights, order, self._room, distances, out
        ):
            self._room *= 4

    def _order_ties(self, distances: Array) -> Array:
        order = np.empty(distances.shape, np.uint32)

        def sort(bounds: tuple[int, int]) -> None:
            start, stop = bounds
            place_bits = int(stop - start).bit_length()
            run_bits = place_bits if stop - start <= _SORTED_AT_ONCE else 0
            bits = min(62 - place_bits - run_bits, 50), place_bits
            keys = kernels.tie_keys(self.steps, start, stop, bits, distances)
            keys.sort(axis=1)
            kernels.unpack_keys(keys, start, place_bits, order)

        each(sort, list(pairwise(self._ranges)))
        return order

    def coarse(self) -> Level:
        if len(self.steps) < _BINS or self._grouped:
            return self
        ties_dominate = self._parts_ties and np.diff(self._bins).max() > len(self.steps) / 20
        return self if ties_dominate else Binned(self._bins, self._weights)

    def by_rank(self, function: Callable[[Array], Array]) -> Array:
        """A function of each pair's rank, from 0 to 1 and to within a bin. Ties share a rank."""
        bins = self._bins
        middles = (bins[:-1] + bins[1:]) / 2 / bins[-1] * (bins[1:] > self._zeros)
        return np.repeat(function(middles).astype(np.float32), np.diff(bins))


class Binned(Level):
    """A rising staircase over bins of neighbouring ranks."""

    floor = 1e-12

    def __init__(self, bounds: Array, weights: Array | None) -> None:
        self._bounds, self._weights = bounds, weights
        masses = np.diff(bounds) if weights is None else np.add.reduceat(weights, bounds[:-1])
        self._masses = masses.astype(float)
        self._steps = np.full(len(masses), NEW_VALUE, np.uint8)

    def fit(self, distances: Array, out: Array) -> None:
        means = kernels.bin_sums(self._bounds, self._weights, distances) / self._masses
        kernels.fit_monotone(self._steps, self._masses, None, len(self._steps), means, means)
        kernels.fill_bins(self._bounds, means, out)
