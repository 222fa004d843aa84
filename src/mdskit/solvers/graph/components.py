"""Whether the known pairs link all samples. Sets that they do not link have no place on one map."""

from collections.abc import Callable

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel
from mdskit.errors import InputError
from mdskit.pairs.sources.source import TILE_CELLS, Source
from mdskit.pairs.sources.stored import KnownPairs
from mdskit.samples.ids import GivenIds, named
from mdskit.solvers.pair_list import list_pairs
from mdskit.solvers.passes import Passes


def components(size: int, first: Array, second: Array) -> Array:
    """Each sample's connected piece, numbered from 0."""
    roots = np.arange(size)
    _merge(first.astype(np.int64), second.astype(np.int64), roots)
    return np.unique(roots, return_inverse=True)[1]


@kernel
def _merge(first: Array, second: Array, roots: Array) -> None:
    """Union-find. It spares the command SciPy's graph module, which is slow to import."""
    for p in range(len(first)):
        a, b = first[p], second[p]
        while roots[a] != roots[b]:
            a, b = (a, b) if roots[a] > roots[b] else (b, a)
            above = roots[a]
            roots[a] = roots[b]
            a = above
    for sample in range(len(roots)):
        roots[sample] = roots[roots[sample]]


def describe(component: Array, given_ids: GivenIds, most: int = 4) -> str:
    """The largest sets' sizes, and a few ids from each."""
    sizes = np.bincount(component)
    shown = [
        f"{sizes[k]:,} ({named(given_ids, np.flatnonzero(component == k), 3)})"
        for k in np.argsort(-sizes, kind="stable")[:most]
    ]
    more = f"; and {len(sizes) - most:,} more" if len(sizes) > most else ""
    return "; ".join(shown) + more


def require_connected(source: Source, weights: Source | None, given_ids: GivenIds) -> None:
    if not source.missing and weights is None:
        return
    if isinstance(source, KnownPairs) or isinstance(weights, KnownPairs):
        pairs = list_pairs(source, weights)
        component = components(source.size, pairs.first, pairs.second)
    else:
        component = flood(source, lambda rows, tile: _known(tile, weights, rows))
    require_one_component(component, given_ids)


def loose_warning(source: Source, dims: int, given_ids: GivenIds) -> str | None:
    """It takes dims + 1 distances to fix a point."""
    if not source.missing:
        return None
    if isinstance(source, KnownPairs):
        known = np.bincount(np.r_[source.first, source.second], minlength=source.size)
    else:
        known = Passes(source).totals()[1]
    loose = np.flatnonzero(known < min(dims + 1, source.size - 1))
    if not len(loose):
        return None
    return (
        f"Sample {named(given_ids, loose)} has fewer than {dims + 1} known distances, so other "
        "places fit it equally well. Add distances, or leave it out."
    )


def _known(tile: Array, weights: Source | None, rows: Array) -> Array:
    known = ~np.isnan(tile)
    return known if weights is None else known & (weights.block(rows, slice(0, weights.size)) > 0)


def require_one_component(component: Array, given_ids: GivenIds) -> None:
    if component.max() > 0:
        raise InputError(
            f"The known pairs fall into {component.max() + 1:,} unconnected sets, of these sizes: "
            f"{describe(component, given_ids)}. Nothing says where they lie from each other. Map "
            "each set by itself, add distances between them, or give fill (--fill)."
        )


def flood(source: Source, linked: Callable[[Array, Array], Array]) -> Array:
    """Pieces of a dense source. It stops once all are reached, which most often takes few rows."""
    n = source.size
    component, count, most_rows = np.full(n, -1), 0, max(1, TILE_CELLS // n)
    while len(unreached := np.flatnonzero(component < 0)):
        waiting = unreached[:1]
        component[waiting] = count
        while len(waiting) and component.min() < 0:
            rows, waiting = waiting[:most_rows], waiting[most_rows:]
            near = linked(rows, source.block(rows, slice(0, n))).any(axis=0)
            new = np.flatnonzero(near & (component < 0))
            component[new] = count
            waiting = np.r_[waiting, new]
        count += 1
    return component
