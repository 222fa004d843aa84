"""Starts for a stress fit: a loose classical map, then annealing, which escapes poor minima.

Annealing is sequential, so it runs on the caller, on a float32 copy of at most `CORE` samples.
The other samples are then placed against those.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.band_kernels import fused_axes, pull_towards
from mdskit.compute.jit import frozen
from mdskit.compute.threads import checkpoint, each, spans
from mdskit.pairs.source import Source
from mdskit.pairs.stored import KnownPairs, Square
from mdskit.solvers.eigen import leading_pairs
from mdskit.solvers.gram import Gram, axes
from mdskit.solvers.line_order import improve_order
from mdskit.solvers.paths import shortest_paths

CORE = 2500
_PIVOTS = 256
_PATH_PIVOTS = 64
_MOST_STEPS = 15_000
_MOST_SWEEPS = 20
_LAST_STEP = 0.01


@dataclass
class Guide:
    """Target distances to start from, which `scale` brings to about unit size."""

    source: Source
    weights: Source | None
    scale: float
    shuffled: Array
    """All samples in a random order. The first ones are the pivots and the core."""

    def classical(self, dims: int, rng: np.random.Generator) -> Array:
        """Classical scaling of a few pivots, with the rest placed by Gower's formula."""
        pivots = np.sort(self.shuffled[: max(_PIVOTS, 4 * dims)])
        if self.source.missing or self.weights is not None:
            pivots = np.sort(self.shuffled[: max(_PATH_PIVOTS, 4 * dims)])
            rows = self._completed_rows(pivots)
        else:
            rows = self.source.block(pivots, slice(0, self.source.size))
        gram = Gram(Square(np.ascontiguousarray(rows[:, pivots], float)), self.scale)
        _, gower = axes(gram, leading_pairs(gram, dims, rng, tolerance=1e-2))
        return np.ascontiguousarray(gower.place(rows.T).T * self.scale)

    def _completed_rows(self, pivots: Array) -> Array:
        """The pivots' dissimilarities, with shortest paths in place of the missing ones."""
        if isinstance(self.source, KnownPairs):
            return shortest_paths(self.source.graph, pivots)
        rows = self.source.block(pivots, slice(0, self.source.size)).astype(float)
        if self.weights is not None:
            rows[self.weights.block(pivots, slice(0, self.source.size)) == 0] = np.nan
            rows[np.arange(len(pivots)), pivots] = 0
        if not np.isnan(rows).any():
            return rows
        among, paths = rows[:, pivots], rows.astype(np.float32) * np.float32(self.scale)
        for hub in range(len(pivots)):
            np.fmin(among, among[:, hub, None] + among[hub], out=among)
        steps = (among * self.scale).astype(np.float32)
        for hub in range(len(pivots)):
            np.fmin(paths, steps[:, hub, None] + paths[hub], out=paths)
        paths = np.nan_to_num(paths, nan=np.nanmax(paths)).astype(float) / self.scale
        return np.where(np.isnan(rows), paths, rows)

    @property
    def can_anneal(self) -> bool:
        """A core of sparse data shares too few pairs to hold a shape."""
        return not isinstance(self.source, KnownPairs) or self.source.size <= CORE // 2

    @cached_property
    def _core(self) -> Array:
        return np.sort(self.shuffled[:CORE])

    @cached_property
    def _tiles(self) -> tuple[Array, Array | None, float]:
        """The core's targets and weights, and the weights' mean."""
        core = None if self.source.size <= CORE else self._core
        targets = frozen(self.source.square(core, np.float32, self.scale))
        if self.weights is None:
            return targets, None, 1.0
        weights = self.weights.square(core, np.float32)
        weights /= np.nanmax(weights) or 1
        weights[np.isnan(weights)] = 0
        return targets, frozen(weights), float(weights.mean()) or 1.0

    def anneal(self, starts: Array, heats: Array, rng: np.random.Generator) -> Array:
        """Anneal (batch, dims, n) starts, each from a first step of the size of its heat."""
        if not self.can_anneal:
            return starts
        targets, weights, mean_weight = self._tiles
        count, dims = len(targets), starts.shape[1]
        length = min(_MOST_STEPS, _MOST_SWEEPS * count)
        sweeps = np.tile(np.arange(count), (len(starts), -(-length // count), 1))
        orders = rng.permuted(sweeps, axis=2).reshape(len(starts), -1)
        cooling = np.linspace(0, 1, length)
        steps = heats[:, None] ** (1 - cooling) * _LAST_STEP**cooling / mean_weight
        cores = np.ascontiguousarray(starts[:, :, self._core], np.float32)

        def cool(group: slice) -> None:
            for core, order, step in zip(cores[group], orders[group], steps[group], strict=True):
                checkpoint()
                pull_towards(
                    targets, weights, 1.0, core, order[:length], step, core, fused_axes(dims)
                )
                if dims == 1 and weights is None:
                    improve_order(targets, core[0])

        each(cool, spans(len(starts), 1 + 2**19 // (length * count)))
        maps = starts.copy()
        maps[:, :, self._core] = cores
        self._place_rest(maps, cores, rng)
        return maps

    def _place_rest(self, maps: Array, cores: Array, rng: np.random.Generator) -> None:
        rest = np.sort(self.shuffled[CORE:])
        schedule = placing_schedule(len(self._core), rng, sweeps=2) if len(rest) else None

        def place(part: slice) -> None:
            targets = frozen(self.source.block(self._core, rest[part]))
            if self.weights is not None:
                targets = frozen(
                    np.where(self.weights.block(self._core, rest[part]) > 0, targets, np.nan)
                )
            for coords, core in zip(maps, cores, strict=True):
                points = np.ascontiguousarray(coords[:, rest[part]], np.float32)
                pull_towards(
                    targets, None, self.scale, core, *schedule, points, fused_axes(len(core))
                )
                coords[:, rest[part]] = points

        each(place, spans(len(rest), 256), "Placing the samples")


def placing_schedule(anchors: int, rng: np.random.Generator, sweeps: int) -> tuple[Array, Array]:
    """The order of anchors and the steps that settle new points among them."""
    order = np.concatenate([rng.permutation(anchors) for _ in range(sweeps)])
    return order, np.geomspace(0.3, min(0.02, 4 / len(order)), len(order))
