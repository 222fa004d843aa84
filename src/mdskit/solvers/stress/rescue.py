"""With few known pairs, single samples get stuck on the wrong side of their neighbours."""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel
from mdskit.pairs.sources.stored import KnownPairs

_TRIES, _STEPS, _MOST_PAIRS = 8, 15, 100_000


def rescued(targets: KnownPairs, coords: Array, rng: np.random.Generator) -> Array | None:
    """The (dims, n) map with its worst samples moved to better places, if there are any."""
    graph = targets.graph
    lengths = np.linalg.norm(coords[:, targets.first] - coords[:, targets.second], axis=0)
    points = np.array(coords.T * (lengths @ targets.values) / (lengths @ lengths), order="C")
    edges = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
    degrees = np.diff(graph.indptr)
    misfits = _misfits(*edges, points) / degrees
    worst = np.argsort(-misfits)[: np.count_nonzero(misfits > 3 * misfits.mean())]
    worst = worst[np.cumsum(degrees[worst]) <= _MOST_PAIRS]
    directions = rng.standard_normal((len(worst), _TRIES, len(coords)))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    return points.T if _move(*edges, worst, directions, points) else None


@kernel
def _step(ends: Array, targets: Array, points: Array, spot: Array, better: Array) -> float:
    """One sample's stress at `spot`. Guttman's step from there goes into `better`."""
    stress = 0.0
    for a in range(len(spot)):
        better[a] = 0
    for e in range(len(ends)):
        other, square = points[ends[e]], 1e-30
        for a in range(len(spot)):
            square += (spot[a] - other[a]) ** 2
        stress += (np.sqrt(square) - targets[e]) ** 2
        stretch = targets[e] / np.sqrt(square)
        for a in range(len(spot)):
            better[a] += (other[a] + (spot[a] - other[a]) * stretch) / len(ends)
    return stress


@kernel
def _misfits(offsets: Array, ends: Array, targets: Array, points: Array) -> Array:
    misfits, unused = np.empty(len(points)), np.empty(points.shape[1])
    for i in range(len(points)):
        own = slice(offsets[i], offsets[i + 1])
        misfits[i] = _step(ends[own], targets[own], points, points[i], unused)
    return misfits


@kernel
def _move(
    offsets: Array, ends: Array, targets: Array, samples: Array, directions: Array, points: Array
) -> bool:
    """Each try starts at the right distance from one neighbour, in a random direction."""
    spot, better, moved = np.empty(points.shape[1]), np.empty(points.shape[1]), False
    for k in range(len(samples)):
        i = samples[k]
        near, wanted = ends[offsets[i] : offsets[i + 1]], targets[offsets[i] : offsets[i + 1]]
        best = _step(near, wanted, points, points[i], better)
        for attempt in range(_TRIES):
            e = attempt % len(near)
            for a in range(len(spot)):
                better[a] = points[near[e], a] + wanted[e] * directions[k, attempt, a]
            for _ in range(_STEPS):
                spot, better = better, spot
                stress = _step(near, wanted, points, spot, better)
            if stress < 0.8 * best:
                best, moved = stress, True
                for a in range(len(spot)):
                    points[i, a] = spot[a]
    return moved
