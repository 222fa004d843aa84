"""Losses that add up a cost for each pair of a list. A new one needs only its `costs`."""

from abc import abstractmethod

import numpy as np

from mdskit.arrays import Array
from mdskit.solvers.lbfgs import Objective
from mdskit.solvers.pair_list import PairList
from mdskit.solvers.stress.level import Level
from mdskit.solvers.stress.objective import Loss, guttman_steps


class PairLoss(Loss):
    """The weighted mean cost. The pairs' values are their targets, so the map's size counts."""

    floor = Level.floor

    def __init__(self, pairs: PairList) -> None:
        self.pairs, self.size, self.pair_count = pairs, pairs.size, len(pairs)
        self.is_sparse, self._sample_weights = pairs.is_sparse, pairs.sample_weights()

    @abstractmethod
    def costs(self, distances: Array) -> tuple[Array, Array]:
        """For (batch, pairs) distances, each one's cost and half of its derivative."""

    @property
    def preconditioner(self) -> Array:
        return guttman_steps(self._sample_weights)

    def objective(self, precision: type, coarse: bool = False) -> Objective:
        pairs, total = self.pairs, self._sample_weights.sum() / 2

        def evaluate(maps: Array, _: Array) -> tuple[Array, Array]:
            distances = pairs.distances(maps)
            costs, slopes = self.costs(distances)
            pulls = pairs.pulls(maps, distances, distances - slopes, np.ones(len(maps)))
            loss = costs.sum(axis=1) if pairs.weights is None else costs @ pairs.weights
            return loss / total, 2 * pulls / total

        return evaluate


class SquaredLoss(PairLoss):
    """Raw stress."""

    def costs(self, distances: Array) -> tuple[Array, Array]:
        residuals = distances - self.pairs.values
        return residuals**2, residuals


class CauchyLoss(PairLoss):
    """Like the squared residual up to a pair's width. Beyond, the pair pulls ever less."""

    def __init__(self, pairs: PairList, widths: Array, highs: Array | None = None) -> None:
        """With `highs`, any distance from a pair's value up to its high will do."""
        super().__init__(pairs)
        self._widths, self._highs = widths, highs
        self._unit = float(np.mean(widths**2))
        self._stiffness = self._unit / widths**2

    def costs(self, distances: Array) -> tuple[Array, Array]:
        lows, highs = self.pairs.values, self._highs
        residuals = distances - (lows if highs is None else np.clip(distances, lows, highs))
        growth = 1 + (residuals / self._widths) ** 2
        return self._unit * np.log(growth), self._stiffness * residuals / growth
