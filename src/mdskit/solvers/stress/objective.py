"""Stress as something to minimise: over bands at ratio level, or over a list at any level."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from mdskit.arrays import Array
from mdskit.pairs.sources.source import Source
from mdskit.solvers.lbfgs import Objective
from mdskit.solvers.pair_list import PairList
from mdskit.solvers.passes import Passes
from mdskit.solvers.stress.anneal import Guide
from mdskit.solvers.stress.level import Level
from mdskit.solvers.stress.monotone import Monotone


class Loss(ABC):
    """About the square of Stress-1, as a function of a (dims, columns) array of unit size."""

    size: int
    pair_count: int
    floor: float
    rough_below = 0.0
    """The loss below which a descent on the coarse objective needs finishing on the exact one."""

    @abstractmethod
    def objective(self, precision: type, coarse: bool = False) -> Objective:
        """A `coarse` one may be cheaper and less exact."""

    @property
    @abstractmethod
    def preconditioner(self) -> Array:
        """The inverse of the loss's curvature in each column, which makes a step Guttman's."""


class Stress(Loss):
    """The loss of one map against one set of dissimilarities."""

    is_sparse = False
    is_ratio = True

    @property
    @abstractmethod
    def sample_weights(self) -> Array:
        """Each sample's total weight."""

    @property
    @abstractmethod
    def guide(self) -> Guide:
        """Targets for the independent starts."""

    def guide_near(self, coords: Array) -> Guide:
        """Targets for annealing near a map."""
        return self.guide

    def release_guide(self) -> None:
        """No more starts are wanted."""

    @property
    def preconditioner(self) -> Array:
        return self.sample_weights.sum() / 4 / self.sample_weights


class BandStress(Stress):
    """Raw stress against the dissimilarities themselves."""

    floor = Level.floor

    def __init__(self, passes: Passes) -> None:
        self.passes, self.size = passes, passes.size
        self.pair_count = self.size * (self.size - 1) // 2

    @cached_property
    def guide(self) -> Guide:
        return Guide(self.passes)

    @cached_property
    def sample_weights(self) -> Array:
        if self.passes.weights is None and not self.passes.source.missing:
            return np.full(self.size, self.size - 1.0)
        return self.passes.totals()[1]

    def objective(self, precision: type, coarse: bool = False) -> Objective:
        total = self.sample_weights.sum() / 2
        passes = self.guide.rough_passes if precision is np.float32 else self.passes

        def evaluate(maps: Array, _: Array) -> tuple[Array, Array]:
            loss, gradient = passes.stress(maps.astype(precision))
            return loss / total, gradient / total

        return evaluate


class ListStress(Stress):
    """Squared Stress-1, with the disparities refitted at every evaluation."""

    def __init__(self, pairs: PairList, level: Level, bands: Passes | None = None) -> None:
        """`bands` hold the same pairs, and spare the starts a copy of them."""
        self.pairs, self.level, self._bands = pairs, level, bands
        self.size, self.pair_count, self.floor = pairs.size, len(pairs), level.floor
        self._coarse, self.is_sparse = level.coarse, pairs.is_sparse
        self.rough_below, self.is_ratio = self._coarse.rough_below, level.is_ratio

    @cached_property
    def sample_weights(self) -> Array:
        return self.pairs.sample_weights()

    @cached_property
    def _weights(self) -> Source | None:
        if self._bands is not None:
            return self._bands.weights
        return None if self.pairs.weights is None else self.pairs.as_source(self.pairs.weights)

    def _guide_to(self, targets: Array) -> Guide:
        size = float(np.sqrt(np.mean(np.square(targets[:: 1 + len(targets) // 9973], dtype=float))))
        size = size or float(targets.max()) or 1.0
        passes = Passes(self.pairs.as_source(targets), self._weights, 1 / size)
        return Guide(passes, positive_weights=True)

    @cached_property
    def guide(self) -> Guide:
        """At ordinal level only ranks count, spread like the distances in a round cloud."""
        if isinstance(self.level, Monotone):
            return self._guide_to(self.level.by_rank(lambda rank: np.sqrt(-np.log1p(-rank))))
        if self._bands is not None:
            return Guide(self._bands)
        return self._guide_to(self.pairs.values)

    def guide_near(self, coords: Array) -> Guide:
        if self.is_ratio:
            return self.guide
        _, disparities = self.fitted(coords.astype(np.float32), self._coarse)
        return self._guide_to(np.maximum(disparities, 0, out=disparities))

    def release_guide(self) -> None:
        for large in ("guide", "_weights"):
            vars(self).pop(large, None)

    def fitted(self, coords: Array, level: Level | None = None) -> tuple[Array, Array]:
        """One map's distances and disparities."""
        distances = self.pairs.distances(coords[None])
        disparities = np.empty_like(distances)
        (level or self.level).fit(distances, disparities)
        return distances[0], disparities[0]

    def objective(self, precision: type, coarse: bool = False) -> Objective:
        pairs, level = self.pairs, self._coarse if coarse else self.level
        buffers: Array = np.empty((2, 0, len(pairs)), precision)

        def evaluate(maps: Array, _: Array) -> tuple[Array, Array]:
            nonlocal buffers
            if buffers.shape[1] < len(maps):
                buffers = np.empty((2, len(maps), len(pairs)), precision)
            maps = maps.astype(precision)
            distances, disparities = buffers[0, : len(maps)], buffers[1, : len(maps)]
            level.fit(pairs.distances(maps, distances), disparities)
            misfit, size = pairs.sums(distances, disparities)
            loss = misfit / size
            pulls = pairs.pulls(maps, distances, disparities, 1 - loss)
            return loss, pulls * (2 / size)[:, None, None]

        return evaluate
