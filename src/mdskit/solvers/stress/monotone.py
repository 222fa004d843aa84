"""The ordinal level: monotone regression on a list of pairs."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from mdskit.arrays import Array
from mdskit.compute import monotone_kernels as kernels
from mdskit.compute.monotone_kernels import NEW_GROUP, TIED
from mdskit.compute.threads import each
from mdskit.solvers.pair_list import PairList
from mdskit.solvers.ranking import ranked
from mdskit.solvers.stress.level import Level

_SORTED_AT_ONCE = 2**15


class Monotone(Level):
    """Any rising function. Primary ties may get different disparities; secondary ones share one."""

    floor = 1e-10

    def __init__(self, pairs: PairList, groups: Array, ties: str) -> None:
        self._pairs, self._room = pairs, min(len(pairs), 2**20)
        order, rising = ranked(pairs.values)
        if len(groups) > 2:
            group = np.repeat(np.arange(len(groups) - 1), np.diff(groups))
            order = order[np.argsort(group[order], kind="stable")]
            rising = pairs.values[order]
        self._order, self._steps = order, np.empty(len(pairs), np.uint8)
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
            scratch = np.empty(count, distances.dtype)
            kernels.tie_keys(self._steps[runs], self._order[runs], bits, distances, scratch, keys)
            keys.sort(axis=1)
            kernels.unpack_keys(keys, self._order[runs], runs.start, place_bits, order)

        each(sort, self._sorted_together)
        return order

    @cached_property
    def _sorted_together(self) -> list[slice]:
        """Stretches of the order that split no run of ties."""
        runs = self._runs
        after = runs.searchsorted(np.arange(0, runs[-1], _SORTED_AT_ONCE), side="right")
        bounds = np.unique(runs[np.r_[after[1:], after - 1, -1]])
        return [slice(*ends) for ends in pairwise(bounds.tolist())]

    @property
    def _runs(self) -> Array:
        """The bounds of the runs of ties."""
        return np.r_[np.flatnonzero(self._steps != TIED), len(self._pairs)]

    def ranks(self) -> Array:
        """Each pair's rank, from 0 to 1. Ties share theirs, and that of a zero is 0."""
        runs, ranks = self._runs, np.empty(len(self._pairs))
        ranks[self._order] = np.repeat(runs[:-1] + runs[1:], np.diff(runs)) / (2 * len(ranks))
        return ranks * (self._pairs.values > 0)
