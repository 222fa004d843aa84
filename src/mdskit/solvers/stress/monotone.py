"""The ordinal level: monotone regression on the pairs themselves, or on bins of them."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from mdskit.arrays import Array
from mdskit.compute import monotone_kernels as kernels
from mdskit.compute.monotone_kernels import NEW_GROUP, NEW_VALUE, TIED
from mdskit.compute.threads import each
from mdskit.solvers import tuning
from mdskit.solvers.pair_list import PairList
from mdskit.solvers.ranking import ranked
from mdskit.solvers.stress.level import Level

_BINS, _PAIRS_PER_BIN = 4096, 64
_OUTLIERS, _MOST_SINGLE = 6, 12_000
"""So many samples' worth of the longest pairs get a bin each. All bins must fit in 16 bits."""
_CELLS, _LONG_RUN, _FEW_RUNS = 2**15, 512, 64
_SORTED_AT_ONCE = 2**15


class Monotone(Level):
    """Any rising function. Primary ties may get different disparities; secondary ones share one."""

    floor = 1e-10

    def __init__(self, pairs: PairList, groups: Array, ties: str) -> None:
        self._pairs, self._grouped, self._room = pairs, len(groups) > 2, min(len(pairs), 2**20)
        order, rising = ranked(pairs.values)
        if self._grouped:
            group = np.repeat(np.arange(len(groups) - 1), np.diff(groups))
            order = order[np.argsort(group[order], kind="stable")]
            rising = pairs.values[order]
        self._order, self._zeros = order, int(rising.searchsorted(0, side="right"))
        self._steps = np.empty(len(pairs), np.uint8)
        np.not_equal(rising[1:], rising[:-1], out=self._steps[1:].view(bool))
        self._steps[groups[:-1]] = NEW_GROUP
        self._parts_ties = bool(ties == "primary" and self._steps.min() == TIED)

    def fit(self, distances: Array, out: Array) -> None:
        pairs, done = self._pairs, 0
        order = self._order_with_ties(distances) if self._parts_ties else self._order[None]
        rising = self._gathered(order, distances)
        weights = None if pairs.weights is None else self._gathered(order, pairs.weights[None])
        pooling = self._steps, weights, self._parts_ties
        while (done := kernels.pool_violators(*pooling, self._room, rising, done)) < len(rising):
            self._room *= 4
        pairs.over_chunks(kernels.scatter, order, rising, out)

    def _gathered(self, order: Array, values: Array) -> Array:
        out = np.empty((max(len(order), len(values)), len(self._pairs)), values.dtype)
        self._pairs.over_chunks(kernels.gather, order, values, out)
        return out

    def _order_with_ties(self, distances: Array) -> Array:
        """For each map, with each run of ties in order of distance."""
        order = np.empty(distances.shape, np.uint32)

        def sort(runs: slice) -> None:
            count = runs.stop - runs.start
            place_bits, keys = count.bit_length(), np.empty((len(distances), count), np.int64)
            run_bits = place_bits if count <= _SORTED_AT_ONCE else 0
            bits = min(62 - place_bits - run_bits, 50), place_bits
            kernels.tie_keys(self._steps[runs], self._order[runs], bits, distances, keys)
            keys.sort(axis=1)
            kernels.unpack_keys(keys, self._order[runs], runs.start, place_bits, order)

        each(sort, self._sorted_together)
        return order

    @cached_property
    def _sorted_together(self) -> list[slice]:
        bounds = self._whole_runs(np.arange(0, len(self._pairs), _SORTED_AT_ONCE))
        return [slice(*ends) for ends in pairwise(bounds.tolist())]

    def _whole_runs(self, cuts: Array) -> Array:
        """Bounds at the cuts, or on both sides of any run of ties that a cut would split."""
        return np.unique(kernels.run_bounds(self._steps, np.unique(cuts)))

    @cached_property
    def _bounds(self) -> Array:
        """Of bins. They are finest at the top, where each outlier puts a jump in the regression."""
        count = len(self._pairs)
        single = min(_OUTLIERS * self._pairs.size, _MOST_SINGLE)
        even = np.linspace(0, count, int(np.clip(count // _PAIRS_PER_BIN, 1024, _BINS)))
        from_top = np.r_[even, :single, single**2 / np.arange(1, single)].clip(max=count)
        return self._whole_runs(np.r_[self._zeros, count - from_top.round().astype(int)])

    @cached_property
    def _bins(self) -> Array:
        """Each pair's bin."""
        sizes, bins = np.diff(self._bounds), np.empty((1, len(self._pairs)), np.uint16)
        rising = np.repeat(np.arange(len(sizes), dtype=np.uint16), sizes)[None]
        self._pairs.over_chunks(kernels.scatter, self._order[None], rising, bins)
        return bins[0]

    @cached_property
    def coarse(self) -> Level:
        count = len(self._pairs)
        if count < tuning.BINNED_FROM_PAIRS or self._grouped:
            return self
        sizes = np.diff(self._bounds)
        # A bin is a run of ties if it is long, or if there are so few that all are runs.
        split = (sizes >= max(_LONG_RUN, count / _LONG_RUN)) | (len(sizes) <= _FEW_RUNS)
        cells = np.clip(sizes * min(_CELLS / count, 1 / 8), 64, 1024).astype(int)
        return Binned(self._pairs, self._bins, np.where(split & self._parts_ties, cells, 1))

    def by_rank(self, function: Callable[[Array], Array]) -> Array:
        """A function of each pair's rank, from 0 to 1 and to within a bin. Ties share a rank."""
        bounds, out = self._bounds, np.empty((1, len(self._pairs)), np.float32)
        middles = (bounds[:-1] + bounds[1:]) / 2 / bounds[-1] * (bounds[1:] > self._zeros)
        table = function(middles).astype(np.float32)[None], None
        self._pairs.over_chunks(kernels.clip_to_bins, self._bins, *table, out, out)
        return out[0]


class Binned(Level):
    """A rising staircase over bins of neighbouring ranks, which needs no sorting.

    A bin of primary ties has several cells, into which its pairs fall by distance. Pooling the
    cells gives the limits within which those distances are their own disparities.
    """

    floor = Monotone.floor
    rough_below = 1e-4

    def __init__(self, pairs: PairList, bins: Array, cells: Array) -> None:
        self._pairs, self._bins, self._count = pairs, bins, len(cells)
        self._cells = np.r_[0, cells.cumsum()].astype(np.uint32)
        self._steps = np.full(self._cells[-1], NEW_VALUE, np.uint8)
        self._masses = None  # those of cells change with the map
        if cells.max() == 1:
            ones = np.ones((1, len(bins)), np.float32)
            self._masses = self._sums(kernels.bin_sums, len(cells), ones)

    def _sums(self, add: Callable[..., Array], layout: Array | int, distances: Array) -> Array:
        pairs = self._pairs
        parts = pairs.over_chunks(add, self._bins, pairs.weights, layout, distances)
        return sum(parts[1:], parts[0])

    def fit(self, distances: Array, out: Array) -> None:
        if (masses := self._masses) is None:
            both = self._sums(kernels.cell_sums, self._cells, distances)
            sums, masses = np.moveaxis(both, 2, 0).copy()
        else:
            sums = self._sums(kernels.bin_sums, self._count, distances)
        means = sums / np.maximum(masses, 1e-300)
        kernels.pool_violators(self._steps, masses, False, len(self._steps), means, 0)
        lows, highs = means.astype(out.dtype), None
        if self._masses is None:
            lows, highs = (lows.take(ends, 1) for ends in (self._cells[:-1], self._cells[1:] - 1))
        self._pairs.over_chunks(kernels.clip_to_bins, self._bins, lows, highs, distances, out)
