"""Distances that run through a graph of neighbours, from samples that are not in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mdskit.arrays import Array, Selection
from mdskit.compute.jit import frozen, kernel
from mdskit.compute.shortest_paths import shortest_paths
from mdskit.pairs.sources.batch import Anchors, Batch
from mdskit.pairs.sources.source import Source, on_diagonal, positions
from mdskit.pairs.sources.stored import KnownPairs
from mdskit.solvers.graph.neighbors import reach
from mdskit.solvers.spectral.gram import ClassicalPlacement


@dataclass
class GeodesicPlacement:
    """Places a sample by its paths, through its nearest nodes of the graph, to the `pivots`."""

    graph: KnownPairs
    neighbors: int | None
    radius: float | None
    pivots: Array
    classical_rule: ClassicalPlacement

    @cached_property
    def paths(self) -> Array:
        """nodes x pivots."""
        if len(self.pivots) == self.graph.size:
            return shortest_paths(self.graph.graph)
        return np.ascontiguousarray(shortest_paths(self.graph.graph, self.pivots).T)

    def onwards(self, tile: Array, paths: Array) -> Array:
        """Extend paths from the nodes to samples whose distances to the nodes are in `tile`."""
        limits = np.fmax(reach(tile, self.neighbors, self.radius), np.fmin.reduce(tile, axis=1))
        return _through_neighbors(frozen(tile), limits, frozen(paths))

    def place(self, tile: Array) -> Array:
        return self.classical_rule.place(self.onwards(tile, self.paths))


@kernel
def _through_neighbors(tile: Array, limits: Array, paths: Array) -> Array:
    found = np.full((len(tile), paths.shape[1]), np.inf)
    for r in range(len(tile)):
        row, best = tile[r], found[r]
        for node in range(len(row)):
            if row[node] <= limits[r]:
                onward = paths[node]
                for j in range(len(best)):
                    through = row[node] + onward[j]
                    best[j] = through if through < best[j] else best[j]
    return found


@dataclass(eq=False)
class ThroughLandmarks(Source):
    """Geodesics among all samples, which enter and leave a graph of landmarks."""

    source: Source
    anchors: Anchors
    rule: GeodesicPlacement
    computed = True

    def __post_init__(self) -> None:
        self.size = self.source.size
        self._last: tuple[Any, Array] | None = None

    @cached_property
    def _paths(self) -> Array:
        return shortest_paths(self.rule.graph.graph)

    def block(self, rows: Selection, columns: Selection) -> Array:
        last, key = self._last, positions(columns).tobytes()
        if last is None or last[0] != key:  # diagnostics ask for the same columns again and again
            onwards = self.rule.onwards(Batch(self.source, columns).to(self.anchors), self._paths)
            last = self._last = key, np.ascontiguousarray(onwards.T)
        tile = self.rule.onwards(Batch(self.source, rows).to(self.anchors), last[1])
        tile[on_diagonal(rows, columns)] = 0
        return tile
