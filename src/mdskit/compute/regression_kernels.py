"""Kernels that fit lines and splines to distances, for a batch of maps at a time."""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel

_BLOCK = 2048
"""So many pairs stay in the CPU's nearest cache from one loop to the next."""


@kernel
def line_moments(
    values: Array, weights: Array | None, bounds: Array, centres: Array, distances: Array
) -> Array:
    """Between each two bounds, weighted sums of distance times 1, and times value - centre."""
    moments = np.empty((len(centres), 2, len(distances)))
    for m in range(len(distances)):
        for b, centre in enumerate(centres):
            x, y = values[bounds[b] : bounds[b + 1]], distances[m, bounds[b] : bounds[b + 1]]
            plain = linear = 0.0
            for p in range(len(x)):
                term = y[p] * (1.0 if weights is None else weights[np.uint64(bounds[b] + p)])
                plain += term
                linear += term * (x[p] - centre)
            moments[b, 0, m], moments[b, 1, m] = plain, linear
    return moments


@kernel
def line_values(values: Array, bounds: Array, centres: Array, lines: Array, out: Array) -> None:
    """The lines with these coefficients on the terms of `line_moments`."""
    for m in range(len(out)):
        for b, centre in enumerate(centres):
            x, fitted = values[bounds[b] : bounds[b + 1]], out[m, bounds[b] : bounds[b + 1]]
            level, slope = lines[b, 0, m], lines[b, 1, m]
            for p in range(len(x)):
                fitted[p] = level + slope * (x[p] - centre)


@kernel
def line_spreads(values: Array, weights: Array | None, groups: Array, intercept: bool) -> Array:
    """Each group's weight, its mean value or else 0, and its sum of squares about that."""
    found = np.empty((3, len(groups) - 1))
    for g in range(len(groups) - 1):
        x, mass, total, squares = values[groups[g] : groups[g + 1]], 0.0, 0.0, 0.0
        for p in range(len(x)):
            weight = 1.0 if weights is None else weights[np.uint64(groups[g] + p)]
            mass += weight
            total += weight * x[p]
        centre = total / mass if intercept else 0.0
        for p in range(len(x)):
            weight = 1.0 if weights is None else weights[np.uint64(groups[g] + p)]
            squares += weight * (x[p] - centre) * (x[p] - centre)
        found[0, g], found[1, g], found[2, g] = mass, centre, squares
    return found


@kernel
def spline_moments(
    start: int, stop: int, values: Array, weights: Array | None, knots: Array, distances: Array
) -> Array:
    """Weighted sums of distance times 1, and times u and u*u for each piece of the spline.

    u rises from 0 to 1 across its piece, and is constant outside it.
    """
    moments = np.zeros((len(distances), 2 * len(knots) - 1))
    for m in range(len(distances)):
        for first in range(start, stop, _BLOCK):
            block = slice(first, min(first + _BLOCK, stop))
            x, y = values[block], distances[m, block]
            for piece in range(len(knots) - 1):
                left, stretch = knots[piece], 1 / (knots[piece + 1] - knots[piece])
                plain = linear = square = 0.0
                for p in range(len(x)):
                    u = min(max((x[p] - left) * stretch, 0.0), 1.0)
                    term = y[p] * (1.0 if weights is None else weights[np.uint64(first + p)])
                    plain += term
                    linear += term * u
                    square += term * u * u
                moments[m, 0] += 0.0 if piece else plain
                moments[m, 2 * piece + 1] += linear
                moments[m, 2 * piece + 2] += square
    return moments


@kernel
def spline_values(
    start: int, stop: int, values: Array, knots: Array, coefficients: Array, out: Array
) -> None:
    """The splines with these coefficients on the terms of `spline_moments`."""
    for m in range(len(out)):
        for first in range(start, stop, _BLOCK):
            block = slice(first, min(first + _BLOCK, stop))
            x, fitted = values[block], out[m, block]
            fitted[:] = coefficients[m, 0]
            for piece in range(len(knots) - 1):
                left, stretch = knots[piece], 1 / (knots[piece + 1] - knots[piece])
                linear, square = coefficients[m, 2 * piece + 1], coefficients[m, 2 * piece + 2]
                for p in range(len(x)):
                    u = min(max((x[p] - left) * stretch, 0.0), 1.0)
                    fitted[p] += u * (linear + square * u)


@kernel
def follow_curve(knots: Array, heights: Array, shortcuts: Array, values: Array, out: Array) -> None:
    """Linear interpolation. `shortcuts` has the piece that each of many equal cells starts in."""
    cells, last = len(shortcuts) - 1, len(knots) - 2
    stretch = cells / knots[last]
    slopes = np.empty(last + 1)
    for k in range(last + 1):
        slopes[k] = (heights[k + 1] - heights[k]) / (knots[k + 1] - knots[k])
    for p in range(len(values)):
        value = values[p]
        k = shortcuts[np.uint64(value * stretch if value * stretch < cells else cells)]
        while k < last and value > knots[k + np.uint32(1)]:
            k += np.uint32(1)
        out[p] = heights[k] + slopes[k] * (value - knots[k])
