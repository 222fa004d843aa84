"""Kernels over a list of pairs. Maps are laid out as (batch, dims, n), values as (batch, pairs).

A list that holds much of the lower triangle, row by row, has `row_` kernels. They work on whole
rows in vector lanes, and pick out the pairs that are listed.
"""

from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.band_kernels import Fused
from mdskit.compute.jit import kernel


@kernel
def pair_distances(
    start: int, stop: int, first: Array, second: Array, maps: Array, out: Array, fused: Fused
) -> None:
    first, second = first[start:stop], second[start:stop]
    dims = len(fused) if len(fused) < 4 else maps.shape[1]
    for m in range(len(maps)):
        coords, distances = maps[m], out[m, start:stop]
        for p in range(len(first)):
            square = maps.dtype.type(0)
            for a in range(dims):
                step = coords[a, first[p]] - coords[a, second[p]]
                square += step * step
            distances[p] = np.sqrt(square)


@kernel
def row_distances(
    start: int, stop: int, bounds: Array, second: Array, maps: Array, out: Array
) -> None:
    """Row i's pairs are those from bounds[i] to bounds[i + 1]."""
    squares = np.empty(stop, maps.dtype)
    for m in range(len(maps)):
        for i in range(start, stop):
            for a in range(maps.shape[1]):
                along, own = maps[m, a], maps[m, a, i]
                for j in range(i):
                    square = (along[j] - own) * (along[j] - own)
                    squares[j] = squares[j] + square if a else square
            listed, distances = second[bounds[i] : bounds[i + 1]], out[m, bounds[i] : bounds[i + 1]]
            for p in range(len(listed) if len(listed) < i else 0):
                squares[p] = squares[listed[p]]
            for p in range(len(listed)):
                distances[p] = np.sqrt(squares[p])


@kernel
def pair_sums(
    start: int, stop: int, weights: Array | None, distances: Array, disparities: Array
) -> Array:
    """Each map's weighted sums of squared residuals and of squared distances."""
    sums = np.empty((2, len(distances)))
    for m in range(len(distances)):
        have, want = distances[m, start:stop], disparities[m, start:stop]
        misfit = size = 0.0
        for p in range(len(have)):
            weight = 1.0 if weights is None else weights[np.uint64(start + p)]
            misfit += weight * (have[p] - want[p]) * (have[p] - want[p])
            size += weight * have[p] * have[p]
        sums[0, m], sums[1, m] = misfit, size
    return sums


@kernel
def _force(shrink: Any, disparity: Any, distance: Any) -> Any:
    return shrink - disparity / (distance + np.float32(1e-18))


@kernel
def pair_pulls(
    start: int,
    stop: int,
    first: Array,
    second: Array,
    weights: Array | None,
    maps: Array,
    distances: Array,
    disparities: Array,
    shrink: Array,
    fused: Fused,
) -> Array:
    """Each sample's sum of w (shrink - disparity / distance) times its offsets from the others."""
    real = maps.dtype.type
    first, second = first[start:stop], second[start:stop]
    dims = len(fused) if len(fused) < 4 else maps.shape[1]
    pulls = np.zeros(maps.shape, maps.dtype)
    for m in range(len(maps)):
        coords, pull, factor = maps[m], pulls[m], real(shrink[m])
        have, want = distances[m, start:stop], disparities[m, start:stop]
        for p in range(len(first)):
            i, j = first[p], second[p]
            force = _force(factor, want[p], have[p])
            if weights is not None:
                force *= real(weights[np.uint64(start + p)])
            for a in range(dims):
                step = force * (coords[a, i] - coords[a, j])
                pull[a, i] += step
                pull[a, j] -= step
    return pulls


@kernel
def row_pulls(
    start: int,
    stop: int,
    bounds: Array,
    second: Array,
    weights: Array | None,
    maps: Array,
    distances: Array,
    disparities: Array,
    shrink: Array,
) -> Array:
    real = maps.dtype.type
    pulls, (forces, spread) = np.zeros(maps.shape, maps.dtype), np.empty((2, stop), maps.dtype)
    for m in range(len(maps)):
        factor = real(shrink[m])
        for i in range(start, stop):
            own = slice(bounds[i], bounds[i + 1])
            listed, have, want = second[own], distances[m, own], disparities[m, own]
            for p in range(len(listed)):
                weight = real(1 if weights is None else weights[np.uint64(bounds[i] + p)])
                forces[p] = weight * _force(factor, want[p], have[p])
            if len(listed) < i:
                spread[:i] = 0
                for p in range(len(listed)):
                    spread[listed[p]] = forces[p]
            row = spread if len(listed) < i else forces
            for a in range(maps.shape[1]):
                along, pull, here, total = maps[m, a], pulls[m, a], maps[m, a, i], real(0)
                for j in range(i):
                    total += row[j] * (along[j] - here)
                    pull[j] += row[j] * (along[j] - here)
                pull[i] -= total
    return pulls


@kernel
def spread_to_matrix(first: Array, second: Array, values: Array, matrix: Array) -> None:
    for p in range(len(first)):
        matrix[first[p], second[p]] = matrix[second[p], first[p]] = values[p]


@kernel
def count_rows(band: Array, weights: Array | None, top: int, counts: Array) -> None:
    """How many of each row's pairs are known and have weight."""
    for r in range(len(band)):
        row, count = band[r], 0
        for j in range(top + r):
            count += (row[j] == row[j]) & (True if weights is None else weights[r, j] > 0)
        counts[top + r] = count


@kernel
def list_rows(
    band: Array, weights: Array | None, top: int, bounds: Array, ends: Array, values: Array
) -> None:
    """List those pairs from each row's bound on. A second row of `values` takes their weights."""
    for r in range(len(band)):
        i, row, p = top + r, band[r], np.uint64(bounds[top + r])
        for j in range(i):
            if row[j] == row[j] and (True if weights is None else weights[r, j] > 0):
                ends[0, p], ends[1, p], values[0, p] = i, j, row[j]
                if weights is not None:
                    values[1, p] = weights[r, j]
                p += np.uint64(1)
