"""Isomap's graph of neighbours."""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import frozen, kernel
from mdskit.compute.threads import each, spans
from mdskit.pairs.sources.source import TILE_CELLS, Source
from mdskit.pairs.sources.stored import KnownPairs, each_pair_once
from mdskit.solvers import tuning

_TIE = 1 + 1e-12
_MOST_TWINS = 16


def reach(tile: Array, neighbors: int | None, radius: float | None) -> Array:
    """How far each row's neighbourhood extends. Whatever ties with the last neighbour is inside."""
    if neighbors is None:
        return np.full(len(tile), (radius or 0) * _TIE)
    return _kth_smallest(frozen(tile), min(neighbors, tile.shape[1])) * _TIE


@kernel
def _kth_smallest(tile: Array, k: int) -> Array:
    found, smallest = np.empty(len(tile)), np.empty(k)
    for r in range(len(tile)):
        row, limit = tile[r], np.finfo(np.float64).max / 2
        for place in range(k):
            smallest[place] = limit
        for j in range(len(row)):
            if row[j] < limit:
                place = k - 1
                while place > 0 and smallest[place - 1] > row[j]:
                    smallest[place] = smallest[place - 1]
                    place -= 1
                smallest[place] = row[j]
                limit = smallest[k - 1]
        found[r] = limit
    return found


def _row_spans(size: int) -> list[slice]:
    return spans(size, max(64, TILE_CELLS // size))


def neighbor_graph(source: Source, neighbors: int | None, radius: float | None) -> KnownPairs:
    """An edge joins two samples if either is among the other's neighbours."""
    most_ties = max(4 * (neighbors or source.size), tuning.TIED_NEIGHBOR_STEPS // source.size**2)

    def edges(rows: slice) -> tuple[Array, Array, Array]:
        tile = source.block(rows, slice(0, source.size))
        limits = reach(tile, neighbors and neighbors + 1, radius)  # each is its own nearest
        near = tile <= limits[:, None]
        for row in np.flatnonzero(limits == 0):  # a crowd of duplicates needs a star, not a clique
            near[row, np.flatnonzero(near[row])[_MOST_TWINS:]] = False
        for row in np.flatnonzero(np.count_nonzero(near, axis=1) > most_ties):
            tied = np.flatnonzero(near[row] & (tile[row] * _TIE**2 >= limits[row]))
            near[row, np.random.default_rng(rows.start + row).permutation(tied)[most_ties:]] = False
        cells = np.flatnonzero(near)
        return cells // source.size + rows.start, cells % source.size, tile.ravel()[cells]

    found = each(edges, _row_spans(source.size), "Finding neighbours")
    return graph_of(source.size, *map(np.concatenate, zip(*found, strict=True)))


def graph_of(size: int, tails: Array, heads: Array, lengths: Array) -> KnownPairs:
    """An undirected graph with no loops. An edge whose directions differ has the shorter length."""
    apart = tails != heads
    first, second, least, _ = each_pair_once(size, tails[apart], heads[apart], lengths[apart])
    return KnownPairs(size, first, second, least.astype(float))


def joined(source: Source, graph: KnownPairs, component: Array) -> tuple[KnownPairs, int]:
    """Join a graph's components at their closest points, and find the `neighbors` that would.

    A few components are each joined to every other. Many are joined by a spanning tree.
    """
    count, by_component = component.max() + 1, np.argsort(component, kind="stable")
    firsts = np.searchsorted(component[by_component], np.arange(count))

    def closest(rows: slice) -> tuple[Array, Array]:
        tile = np.nan_to_num(source.block(by_component[rows], by_component), nan=np.inf)
        gaps = np.minimum.reduceat(tile, firsts, axis=1)
        ranks = [row.searchsorted(gap) for row, gap in zip(np.sort(tile), gaps, strict=True)]
        return gaps, np.where(np.isinf(gaps), np.inf, ranks)

    gaps, ranks = map(np.concatenate, zip(*each(closest, _row_spans(source.size)), strict=True))
    between, needed = (np.minimum.reduceat(values, firsts) for values in (gaps, ranks))
    few = count <= tuning.JOIN_ALL_COMPONENTS_UP_TO
    members = np.split(np.arange(source.size), firsts[1:])
    bridges = []
    for a, b in np.argwhere(np.tril(between < np.inf, -1)) if few else _spanning_tree(between):
        tail = by_component[members[a][gaps[members[a], b].argmin()]]
        lengths = source.block(np.array([tail]), by_component[members[b]])[0]
        bridges.append((tail, by_component[members[b][np.nanargmin(lengths)]], np.nanmin(lengths)))
    edges = zip((graph.first, graph.second, graph.values), zip(*bridges, strict=True), strict=True)
    enough = max(min(needed[a, b], needed[b, a]) for a, b in _spanning_tree(needed))
    return graph_of(source.size, *(np.r_[old, new] for old, new in edges)), int(enough)


def _spanning_tree(costs: Array) -> Array:
    from scipy.sparse.csgraph import minimum_spanning_tree

    # SciPy reads zero as no edge, so add a constant, which leaves the tree as it is.
    finite = np.isfinite(costs)
    tree = minimum_spanning_tree(np.where(finite, costs + (costs[finite].max() or 1), 0))
    return np.transpose(tree.nonzero())
