"""Raw stress over a list of pairs, for a map whose size is not free."""

import numpy as np

from mdskit.arrays import Array
from mdskit.solvers.lbfgs import Objective
from mdskit.solvers.passes import Passes
from mdskit.solvers.stress.objective import ListStress


class RawListStress(ListStress):
    """`BandStress` over a list: against the dissimilarities themselves, so that size counts."""

    def __init__(self, passes: Passes) -> None:
        super().__init__(passes, "ratio", "primary")

    def objective(self, precision: type, coarse: bool = False) -> Objective:
        pairs, total = self.pairs, self.sample_weights.sum() / 2

        def evaluate(maps: Array, _: Array) -> tuple[Array, Array]:
            maps = np.ascontiguousarray(maps)
            distances = pairs.distances(maps)
            targets = np.tile(pairs.values * self.passes.scale, (len(maps), 1))
            pulls = pairs.pulls(maps, distances, targets, np.ones(len(maps)))
            return pairs.sums(distances, targets)[0] / total, 2 * pulls / total

        return evaluate
