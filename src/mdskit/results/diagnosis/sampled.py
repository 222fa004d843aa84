"""The diagnosis of a map too large to check in full."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdskit.arrays import Array, Result
from mdskit.compute.threads import each, spans
from mdskit.pairs.sources.source import Source
from mdskit.pairs.sources.stored import Mapped, subset
from mdskit.pairs.weights import inverse_of
from mdskit.results.diagnosis.base import Diagnosis, Fitted, map_distance_tiles, shares
from mdskit.results.diagnosis.listed import ListDiagnosis
from mdskit.results.diagnosis.ratio import ratio_residuals
from mdskit.solvers.pair_list import PairList, list_pairs, random_pairs
from mdskit.solvers.stress.disparities import level_for


@dataclass
class SampledDiagnosis(Diagnosis):
    """Estimated on random pairs among the samples that were not `seen` by the fit."""

    source: Source
    coords: Array
    seen: Array | None = None
    level: str = "ratio"
    ties: str = "primary"
    sammon_least: float | None = None
    estimated = True

    @cached_property
    def _unseen(self) -> Array:
        unseen = np.delete(np.arange(self.source.size), [] if self.seen is None else self.seen)
        return unseen if len(unseen) >= 32 else np.arange(self.source.size)

    @cached_property
    def _listed(self) -> ListDiagnosis:
        self.source.require_unchanged()
        pairs = random_pairs(self.source, None, self._unseen, 500_000)
        if not pairs.values.any():  # nearly all samples are one, so look at those that stand out
            remote = np.argsort(
                np.linalg.norm(self.coords - np.median(self.coords, axis=0), axis=1)
            )
            few = np.union1d(remote[-300:], self._unseen[:700])
            pairs = list_pairs(subset(self.source, few))
            pairs = PairList(self.source.size, few[pairs.first], few[pairs.second], pairs.values)
        if self.sammon_least is not None:
            pairs.weights = inverse_of(pairs.values, self.sammon_least)
        return ListDiagnosis(pairs, level_for(self.level, pairs, self.ties), self.coords)

    @property
    def stress(self) -> float:
        return self._listed.stress

    @property
    def squared_distances(self) -> float:
        return float(len(self.coords) ** 2 * self.coords.var(axis=0).sum())

    @cached_property
    def point_stress(self) -> Array:
        """Each sample against the same hundred others."""
        self.source.require_unchanged()
        rng, curve = np.random.default_rng(0), self._listed.curve()
        others = np.sort(rng.choice(self._unseen, min(100, len(self._unseen)), replace=False))
        on_map = map_distance_tiles(self.coords)

        def misfit(rows: slice) -> Array:
            tile = self.source.block(rows, others)
            squares = np.square(curve(tile) - on_map(rows, others))
            return np.nansum(
                squares
                if self.sammon_least is None
                else squares * inverse_of(tile, self.sammon_least),
                axis=1,
            )

        return shares(
            np.concatenate(each(misfit, spans(self.source.size, 1024), "Measuring stress"))
        )

    def over_pairs(self, task: Callable[[Fitted], Result]) -> list[Result]:
        return self._listed.over_pairs(task)

    def sample(self, most: int) -> Fitted:
        return self._listed.sample(most)

    def residuals(self) -> Array:
        source = self.source
        if self.level != "ratio":
            source = Mapped(source, self._listed.curve())
        return ratio_residuals(source, None, self.coords)
