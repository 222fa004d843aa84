"""Isomap: classical scaling of shortest paths through a graph of neighbours."""

from __future__ import annotations

from numbers import Real
from typing import Literal

import numpy as np

from mdskit.compute.memory import require_memory
from mdskit.compute.shortest_paths import shortest_paths
from mdskit.errors import InputError, require_count
from mdskit.fitting.eigen_fit import on_own_axes, ratio_diagnosis, scaled, upright
from mdskit.fitting.job import Job, job_for
from mdskit.inputs import Backend, DistancesLike
from mdskit.pairs.sources.batch import anchors_in
from mdskit.pairs.sources.source import Source
from mdskit.pairs.sources.stored import KnownPairs, Square, kept, subset
from mdskit.results.diagnosis.sampled import SampledDiagnosis
from mdskit.results.map import Map
from mdskit.solvers import tuning
from mdskit.solvers.graph.components import components, require_connected
from mdskit.solvers.graph.neighbors import joined, neighbor_graph
from mdskit.solvers.placement.geodesic import GeodesicPlacement, ThroughLandmarks
from mdskit.solvers.placement.landmarks import Landmarks
from mdskit.solvers.placement.placer import Placer


def isomap(
    d: DistancesLike,
    *,
    dims: int = 2,
    neighbors: int | None = None,
    radius: float | None = None,
    landmarks: int | Literal["auto"] | None = "auto",
    backend: Backend = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Map:
    """Isomap: classical scaling of the shortest paths through a graph of neighbours.

    Parameters
    ----------
    d : Distances, array or frame
        The dissimilarities: a square matrix, a condensed vector, or anything else that
        `Distances` takes. NaN is a missing pair.
    dims : int, default 2
        The number of axes.
    neighbors : int, optional
        Join each sample to this many of its nearest: 10, unless `radius` is given. Samples that
        tie with the last are neighbours too, unless they are very many.
    radius : float, optional
        Instead of `neighbors`, join each sample to all within this distance.
    landmarks : int, "auto" or None, default "auto"
        Fit this many samples and place the rest, which is approximate but takes time in
        proportion to the samples. None is exact. "auto" is exact up to 10,000 samples, and
        beyond where landmarks would not help.
    backend : dask.distributed.Client, optional
        A cluster to share the work. By default it runs on this machine's threads.
    seed : int, default 0
        Seeds every random choice, so that the same call gives the same map.
    threads : int, optional
        How many threads to use; by default, one for each core. It never changes the result.
    progress : bool, optional
        Whether to show progress bars. By default long fits do, in a terminal.

    Returns
    -------
    Map
        The coordinates. Its `eigenvalues` and `stress` refer to the lengths of the paths.

    Examples
    --------
    >>> import mdskit as mk
    >>> import numpy as np
    >>> angles = np.linspace(0, np.pi, 30)
    >>> arc = np.column_stack([np.cos(angles), np.sin(angles)])
    >>> m = mk.isomap(mk.distances(arc), dims=1, neighbors=2)
    >>> round(float(np.ptp(m.coords)), 2)  # the arc's length
    3.14
    """
    if radius is None:
        neighbors = require_count("neighbors", 10 if neighbors is None else neighbors)
    elif neighbors is not None:
        raise InputError("Give either neighbors or radius, not both.")
    elif not isinstance(radius, Real) or not float(radius) > 0:
        raise InputError(f"radius must be a distance above 0, not {radius!r}.")
    with job_for(d, dims, seed, threads, progress, backend) as job:
        job.settings.update(neighbors=neighbors, radius=radius and min(float(radius), 1e300))
        chosen = job.landmarks(landmarks, exact_is_cheap=bool(job.source.missing))
        if chosen is not None:
            return _from_landmarks(job, chosen)
        n = job.source.size
        require_memory(
            9 * n * n, f"Exact Isomap of {n:,} samples", "Use landmarks='auto' (--landmarks auto)."
        )
        return isomap_of_graph(job, _connected_graph(job, kept(job.source)))


def isomap_of_graph(job: Job, graph: KnownPairs) -> Map:
    everyone, geodesics = np.arange(graph.size), Square(shortest_paths(graph.graph))
    coords, classical_rule, spectrum, fit = scaled(job, geodesics)
    rule = GeodesicPlacement(
        graph, job.settings["neighbors"], job.settings["radius"], everyone, classical_rule
    )
    rule.paths = geodesics.matrix
    placer = Placer.of(rule, anchors_in(job.source, everyone), coords)
    return upright(
        job, "isomap", coords, placer, ratio_diagnosis(job, geodesics, coords), spectrum, fit
    )


def _connected_graph(job: Job, source: Source) -> KnownPairs:
    graph = neighbor_graph(source, job.settings["neighbors"], job.settings["radius"])
    component = components(graph.size, graph.first, graph.second)
    if component.max() == 0:
        return graph
    if source.missing:
        require_connected(
            source, None, job.distances.given_ids if source.size == job.source.size else None
        )
    graph, enough = joined(source, graph, component)
    sizes = [f"{size:,}" for size in np.sort(np.bincount(component))[::-1]]
    nodes = "samples" if source.size == job.source.size else "landmarks"
    job.warn(
        f"The neighbour graph is in pieces: its number of connected components is {len(sizes):,}, "
        f"of {', '.join(sizes[:8])}"
        f"{', ...' * (len(sizes) > 8)} {nodes}"
        ". They were joined at their closest points, so distances between pieces are doubtful. "
        f"neighbors={enough} (--neighbors {enough}) would connect them."
    )
    return graph


def _from_landmarks(job: Job, chosen: Landmarks) -> Map:
    """The landmarks form the graph. Paths to the last few of them are enough to place a sample."""
    graph = _connected_graph(job, subset(job.source, chosen.samples))
    pivots = np.arange(graph.size)[-max(tuning.ISOMAP_PIVOTS, 4 * job.dims) :]
    paths = shortest_paths(graph.graph, pivots)
    weights = chosen.weights[pivots].copy()
    usual = weights == weights[0]
    weights[usual] += chosen.weights[: pivots[0]].sum() / usual.sum()
    _, classical_rule, spectrum, fit = scaled(job, Square(paths[:, pivots]), weights)
    rule = GeodesicPlacement(
        graph, job.settings["neighbors"], job.settings["radius"], pivots, classical_rule
    )
    placer = Placer.of(rule, anchors_in(job.source, chosen.samples), classical_rule.place(paths.T))
    coords = job.place_all(placer, chosen)
    geodesics = ThroughLandmarks(job.source, placer.anchors, rule)
    diagnosis = SampledDiagnosis(geodesics, coords, chosen.samples)
    return on_own_axes(
        Map("isomap", coords, diagnosis, placer, eigen=spectrum, **fit, **job.record())
    )
