"""Kernels over a list of pairs. Maps are (batch, dims, n), and values (batch, pairs)."""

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
def pair_sums(
    start: int, stop: int, weights: Array | None, distances: Array, disparities: Array, sums: Array
) -> None:
    """Each map's weighted sums of squared residuals and of squared distances."""
    for m in range(len(distances)):
        have, want = distances[m, start:stop], disparities[m, start:stop]
        misfit = size = 0.0
        for p in range(len(have)):
            weight = 1.0 if weights is None else weights[np.uint64(start + p)]
            misfit += weight * (have[p] - want[p]) * (have[p] - want[p])
            size += weight * have[p] * have[p]
        sums[0, m], sums[1, m] = misfit, size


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
