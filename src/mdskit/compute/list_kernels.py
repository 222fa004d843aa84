"""Kernels over a list of pairs. Maps are laid out as (batch, dims, n), values as (batch, pairs)."""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.band_kernels import Fused
from mdskit.compute.jit import kernel


@kernel
def pair_distances(
    first: Array, second: Array, start: int, stop: int, maps: Array, out: Array, fused: Fused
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
    weights: Array | None, start: int, stop: int, distances: Array, disparities: Array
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
def pair_pulls(
    first: Array,
    second: Array,
    weights: Array | None,
    start: int,
    stop: int,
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
            force = factor - want[p] / max(have[p], real(1e-18))
            if weights is not None:
                force *= real(weights[np.uint64(start + p)])
            for a in range(dims):
                step = force * (coords[a, i] - coords[a, j])
                pull[a, i] += step
                pull[a, j] -= step
    return pulls


@kernel
def spread_to_matrix(first: Array, second: Array, values: Array, matrix: Array) -> None:
    for p in range(len(first)):
        matrix[first[p], second[p]] = matrix[second[p], first[p]] = values[p]
