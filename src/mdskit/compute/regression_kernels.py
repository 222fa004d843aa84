"""Kernels that regress distances on dissimilarities, for a batch of maps at a time."""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel

TIED, NEW_VALUE, NEW_GROUP = 0, 1, 2
"""How a pair follows the one before it in a sorted list. Each group is fitted by itself."""


@kernel
def fit_lines(
    values: Array,
    weights: Array | None,
    groups: Array,
    intercept: bool,
    distances: Array,
    out: Array,
) -> None:
    """Least-squares lines that never fall, one between each two bounds in `groups`."""
    for g in range(len(groups) - 1):
        start, stop = groups[g], groups[g + 1]
        x = values[start:stop]
        total = centre = 0.0
        for p in range(len(x) if intercept else 0):
            weight = 1.0 if weights is None else weights[np.uint64(start + p)]
            total += weight
            centre += weight * x[p]
        centre = centre / total if intercept else 0.0
        for m in range(len(distances)):
            y, fitted = distances[m, start:stop], out[m, start:stop]
            xx = xy = level = 0.0
            for p in range(len(x)):
                weight = 1.0 if weights is None else weights[np.uint64(start + p)]
                xx += weight * (x[p] - centre) * (x[p] - centre)
                xy += weight * (x[p] - centre) * y[p]
                level += weight * y[p]
            level = level / total if intercept else 0.0
            slope = xy / xx if xy > 0 and xx > 1e-24 * total * centre * centre else 0.0
            for p in range(len(x)):
                fitted[p] = level + slope * (x[p] - centre)


@kernel
def spline_moments(values: Array, weights: Array | None, knots: Array, distances: Array) -> Array:
    """Weighted sums of distance times 1, and times u and u*u for each piece of the spline.

    u rises from 0 to 1 across its piece, and is constant outside it.
    """
    moments = np.empty((len(distances), 2 * len(knots) - 1))
    for m in range(len(distances)):
        y = distances[m]
        for piece in range(len(knots) - 1):
            left, stretch = knots[piece], 1 / (knots[piece + 1] - knots[piece])
            plain = linear = square = 0.0
            for p in range(len(y)):
                u = min(max((values[p] - left) * stretch, 0.0), 1.0)
                term = y[p] * (1.0 if weights is None else weights[p])
                plain += term
                linear += term * u
                square += term * u * u
            moments[m, 0] = plain
            moments[m, 2 * piece + 1], moments[m, 2 * piece + 2] = linear, square
    return moments


@kernel
def spline_values(values: Array, knots: Array, coefficients: Array, out: Array) -> None:
    """The splines with these coefficients on the terms of `spline_moments`."""
    for m in range(len(out)):
        fitted = out[m]
        for p in range(len(values)):
            fitted[p] = coefficients[m, 0]
        for piece in range(len(knots) - 1):
            left, stretch = knots[piece], 1 / (knots[piece + 1] - knots[piece])
            linear, square = coefficients[m, 2 * piece + 1], coefficients[m, 2 * piece + 2]
            for p in range(len(values)):
                u = min(max((values[p] - left) * stretch, 0.0), 1.0)
                fitted[p] += u * (linear + square * u)


@kernel
def tie_keys(steps: Array, start: int, stop: int, bits: tuple[int, int], distances: Array) -> Array:
    """Integers that sort a range of pairs by dissimilarity and then distance.

    From the top, each holds the run of ties, the distance, and the pair's place. NumPy sorts
    plain integers several times faster than anything with a key.
    """
    distance_bits, place_bits = bits
    keys = np.empty((len(distances), stop - start), np.int64)
    for m in range(len(distances)):
        y, longest, run = distances[m, start:stop], 1e-300, 0
        for p in range(len(y)):
            longest = max(longest, y[p])
        stretch = (2.0**distance_bits - 1) / longest
        for p in range(len(y)):
            run += p > 0 and steps[start + p] != TIED
            keys[m, p] = ((run << distance_bits | np.int64(y[p] * stretch)) << place_bits) | p
    return keys


@kernel
def unpack_keys(keys: Array, start: int, place_bits: int, order: Array) -> None:
    for m in range(len(keys)):
        for p in range(keys.shape[1]):
            order[m, start + p] = start + (keys[m, p] & ((1 << place_bits) - 1))


@kernel
def fit_monotone(
    steps: Array,
    weights: Array | None,
    order: Array | None,
    room: int,
    distances: Array,
    out: Array,
) -> bool:
    """Isotonic regression by pooling adjacent violators. False if it needs `room` for more pools.

    With an `order` that sorts each run of ties by distance, ties may part (the primary approach).
    Without, each run starts as one pool (the secondary approach).
    """
    count = len(steps)
    sums, masses, ends = np.empty(room), np.empty(room), np.empty(room + 1, np.int64)
    for m in range(len(distances)):
        y, fitted = distances[m], out[m]
        pools = bottom = p = ends[0] = 0
        while p < count:
            bottom = pools if steps[p] == NEW_GROUP else bottom
            total = mass = 0.0
            while True:
                k = np.uint64(p if order is None else order[m, p])
                weight = 1.0 if weights is None else weights[k]
                total += weight * y[k]
                mass += weight
                p += 1
                if order is not None or p == count or steps[p] != TIED:
                    break
            while pools > bottom and sums[pools - 1] * mass >= total * masses[pools - 1]:
                pools -= 1
                total += sums[pools]
                mass += masses[pools]
            if pools == room:
                return False
            sums[pools], masses[pools] = total, mass
            pools += 1
            ends[pools] = p
        for pool in range(pools):
            level = sums[pool] / masses[pool]
            for q in range(ends[pool], ends[pool + 1]):
                fitted[np.uint64(q if order is None else order[m, q])] = level
    return True


@kernel
def bin_sums(bounds: Array, weights: Array | None, distances: Array) -> Array:
    sums = np.empty((len(distances), len(bounds) - 1))
    for m in range(len(distances)):
        for b in range(len(bounds) - 1):
            y, total = distances[m, bounds[b] : bounds[b + 1]], 0.0
            for p in range(len(y)):
                total += y[p] * (1.0 if weights is None else weights[np.uint64(bounds[b] + p)])
            sums[m, b] = total
    return sums


@kernel
def fill_bins(bounds: Array, levels: Array, out: Array) -> None:
    for m in range(len(out)):
        for b in range(len(bounds) - 1):
            fitted, level = out[m, bounds[b] : bounds[b + 1]], levels[m, b]
            for p in range(len(fitted)):
                fitted[p] = level


@kernel
def run_bounds(steps: Array, cuts: Array) -> Array:
    """For rising cuts, the start and end of each run of ties that one falls inside."""
    bounds = np.full((len(cuts) + 1, 2), len(steps))
    start = stop = 0
    for k in range(len(cuts)):
        if cuts[k] >= stop:
            start = stop = cuts[k]
            while start < len(steps) and steps[start] == TIED:
                start -= 1
            while stop < len(steps) and steps[stop] == TIED:
                stop += 1
        bounds[k, 0], bounds[k, 1] = start, stop
    return bounds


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
