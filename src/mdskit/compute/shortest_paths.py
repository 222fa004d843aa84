"""Shortest paths. Neighbouring origins go through the graph together, as lanes of one vector."""

from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import checkpoint, each, spans

_LANES = 32
_EDGES_PER_CALL = 20_000_000


def shortest_paths(graph: Any, origins: Array | None = None) -> Array:
    """Path lengths from `origins`, or all, in a symmetric CSR graph. Stored zeros are edges."""
    n = graph.shape[0]
    offsets, ends = graph.indptr.astype(np.int64), graph.indices.astype(np.uint32)
    lengths = graph.data.astype(float)
    count = n if origins is None else len(origins)
    require_memory(
        8 * n * count, f"Shortest paths among {n:,} samples", "Use landmarks (--landmarks)."
    )
    rows = _neighbourhoods(offsets, ends) if origins is None else np.arange(count)
    origins = rows if origins is None else origins.astype(np.int64)
    paths = np.empty((count, n))
    sweeps = max(2, _EDGES_PER_CALL // max(len(ends), 1) // 2 * 2)

    def solve(group: slice) -> None:
        best = np.full((n, _LANES), np.inf)
        best[origins[group], np.arange(len(origins[group]))] = 0
        order = _breadth_first(offsets, ends, origins[group])
        stale = np.ones(n, np.bool_)
        while _relax(offsets, ends, lengths, order, sweeps, best, stale):
            checkpoint()
        _unpack(best, rows[group], paths)

    each(solve, spans(count, _LANES), "Finding shortest paths")
    return paths


@kernel
def _neighbourhoods(offsets: Array, ends: Array) -> Array:
    """All nodes, in an order in which each run of `_LANES` is close together."""
    n = len(offsets) - 1
    order, queue = np.empty(n, np.int64), np.empty(n, np.int64)
    taken, visitor = np.zeros(n, np.bool_), np.full(n, -1)
    count = 0
    for seed in range(n):
        if taken[seed]:
            continue
        queue[0], visitor[seed] = seed, seed
        head, tail, goal = 0, 1, (count // _LANES + 1) * _LANES
        while head < tail and count < goal:
            node = queue[head]
            head += 1
            if not taken[node]:
                taken[node], order[count] = True, node
                count += 1
            for e in range(offsets[node], offsets[node + 1]):
                if visitor[ends[e]] != seed:
                    visitor[ends[e]], queue[tail] = seed, ends[e]
                    tail += 1
    return order


@kernel
def _breadth_first(offsets: Array, ends: Array, origins: Array) -> Array:
    n = len(offsets) - 1
    order, seen = np.empty(n, np.int64), np.zeros(n, np.bool_)
    head, tail = 0, len(origins)
    for k in range(tail):
        order[k], seen[origins[k]] = origins[k], True
    while head < tail:
        for e in range(offsets[order[head]], offsets[order[head] + 1]):
            if not seen[ends[e]]:
                seen[ends[e]], order[tail] = True, ends[e]
                tail += 1
        head += 1
    return order[:tail]


@kernel
def _relax(
    offsets: Array,
    ends: Array,
    lengths: Array,
    order: Array,
    sweeps: int,
    best: Array,
    stale: Array,
) -> bool:
    """Sweep outwards and back, updating nodes whose neighbours changed. True if not finished."""
    lanes = np.empty(_LANES)
    for sweep in range(sweeps):
        changed = False
        for k in range(len(order)):
            node = order[k if sweep % 2 == 0 else len(order) - 1 - k]
            if not stale[node]:
                continue
            stale[node], own = False, best[node]
            for lane in range(_LANES):
                lanes[lane] = own[lane]
            for e in range(offsets[node], offsets[node + 1]):
                other, length = best[ends[e]], lengths[e]
                for lane in range(best.shape[1]):
                    through = other[lane] + length
                    lanes[lane] = through if through < lanes[lane] else lanes[lane]
            shorter = 0
            for lane in range(best.shape[1]):
                shorter += lanes[lane] < own[lane]
                own[lane] = lanes[lane]
            if shorter:
                changed = True
                for e in range(offsets[node], offsets[node + 1]):
                    stale[ends[e]] = True
        if not changed:
            return False
    return True


@kernel
def _unpack(best: Array, rows: Array, paths: Array) -> None:
    for first in range(0, len(best), 64):
        for lane in range(len(rows)):
            row = paths[rows[lane]]
            for node in range(first, min(first + 64, len(best))):
                row[node] = best[node, lane]
