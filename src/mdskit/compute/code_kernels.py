"""Kernels that turn dissimilarities into 16-bit codes of their rank, and work with those codes.

Code c stands for the values from `edges[c]` up to `edges[c + 1]`, and code 0 for a missing pair.
Bands and maps are laid out as in `band_kernels`.
"""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel

Coder = tuple[Array, Array, int, int]
"""The edges; the code at each value of a float's leading bits; the offset and shift of those."""

_COLUMNS = 1024
"""So many samples' coordinates stay in the CPU's nearest cache from row to row."""


@kernel
def _encode(values: Array, coder: Coder, codes: Array) -> None:
    edges, shortcuts, offset, shift = coder
    one, last = np.uint32(1), len(shortcuts) - 2
    for j in range(len(codes)):
        value = np.float64(values[j])
        leading = ((value.view(np.int64) & (2**63 - 1)) - offset) >> shift  # -0.0 has a sign bit
        place = np.uint32(min(max(leading, 0), last))
        low = np.uint32(shortcuts[place])
        low = np.uint32(low + (value >= edges[low + one]))  # which nearly always settles it
        if value >= edges[low + one]:
            high = np.uint32(shortcuts[place + one])
            while low < high:
                middle = np.uint32((low + high + one) >> one)
                above = value >= edges[middle]
                low, high = middle if above else low, high if above else np.uint32(middle - one)
        codes[j] = low * (value == value)


@kernel
def code_band(
    band: Array, weights: Array | None, first: int, coder: Coder, codes: Array, totals: Array
) -> None:
    """Also add up each code's pairs, their weights, and their weighted excess over its edge."""
    edges = coder[0]
    for r in range(len(band)):
        row, out = band[r], codes[r, : first + r]
        _encode(row, coder, out)
        for j in range(len(out)):
            code, weight = out[j], 1.0 if weights is None else weights[r, j]
            totals[code, 0] += 1
            totals[code, 1] += weight
            totals[code, 2] += weight * (row[j] - edges[code])


@kernel
def _distances(coords: Array, own: Array, left: int, out: Array) -> None:
    """From the point `own` to the samples from `left` on."""
    for j in range(len(out)):
        out[j] = 0
    for a in range(0, len(coords), 2):
        b = min(a + 1, len(coords) - 1)
        x, y, xi, yi = coords[a, left:], coords[b, left:], own[a], own[b]
        counts = coords.dtype.type(b - a)
        for j in range(len(out)):
            out[j] += (x[j] - xi) * (x[j] - xi) + counts * (y[j] - yi) * (y[j] - yi)
    for j in range(len(out)):
        out[j] = np.sqrt(out[j])


@kernel
def sums_by_code(
    codes: Array, weights: Array | None, first: int, maps: Array, cells: Array, sums: Array
) -> None:
    """Add each pair's weighted distance to its code's sum, for each map.

    If `sums` has a second column, code c is split by distance into cells[c, 1] cells, which start
    at cells[c, 0]. That column then takes each cell's weight.
    """
    real, split = maps.dtype.type, sums.shape[2] > 1
    distances, shares = np.empty(_COLUMNS, maps.dtype), np.empty(_COLUMNS, np.uint32)
    for m in range(len(maps)):
        coords, own = maps[m], sums[m].reshape(-1)
        for left in range(0, first + len(codes), _COLUMNS):
            for r in range(max(left - first, 0), len(codes)):
                row, d = codes[r, left:], distances[: min(first + r - left, _COLUMNS)]
                _distances(coords, coords[:, first + r], left, d)
                if not split:
                    for j in range(len(d)):
                        weight = 1 if weights is None else weights[r, np.uint64(left + j)]
                        own[row[j]] += real(weight) * d[j]
                    continue
                for j in range(len(d)):
                    share = d[j] / (real(1) + d[j]) * real(2**16)  # maps are of about unit size
                    shares[j] = np.int32(share if share < real(2**16 - 1) else real(2**16 - 1))
                for j in range(len(d)):
                    weight = 1 if weights is None else weights[r, np.uint64(left + j)]
                    cell = cells[row[j], 0] + (cells[row[j], 1] * shares[j] >> np.uint64(16))
                    own[cell + cell] += real(weight) * d[j]
                    own[cell + cell + np.uint64(1)] += weight


@kernel
def limits_of(levels: Array, masses: Array, cells: Array, tied: Array, limits: Array) -> None:
    """Each code's least and greatest disparity, from the fitted `levels` of its cells.

    Primary ties may also fill the room between their own levels and their neighbours'.
    """
    for m in range(len(levels)):
        mass, out, below = masses[min(m, len(masses) - 1)], limits[m], 0
        for code in range(1, len(cells)):
            start, stop = np.int64(cells[code, 0]), np.int64(cells[code, 0] + cells[code, 1])
            while start < stop and mass[start] == 0:
                start += 1
            while start < stop and mass[stop - 1] == 0:
                stop -= 1
            if start == stop:
                continue
            out[code, 0], out[code, 1] = levels[m, start], levels[m, stop - 1]
            if below and tied[below]:
                out[below, 1] = (out[below, 1] + out[code, 0]) / 2 if tied[code] else out[code, 0]
            if tied[code]:
                out[code, 0] = out[below, 1] if below else 0
            below = code
        if tied[below]:
            out[below, 1] = np.inf


@kernel
def tile_distances(down: Array, across: Array) -> Array:
    """Between the samples of two maps."""
    tile = np.empty((down.shape[1], across.shape[1]))
    for r in range(len(tile)):
        _distances(across, down[:, r], 0, tile[r])
    return tile


@kernel
def disparities(values: Array, distances: Array, coder: Coder, table: Array, out: Array) -> None:
    """`table` has each code's mean value, its limits there, and their slope."""
    codes = np.empty(len(values), np.uint16)
    _encode(values, coder, codes)
    for p, code in enumerate(codes):
        rise = table[code, 3] * (values[p] - table[code, 0])  # NaN for a missing pair
        out[p] = min(max(distances[p], table[code, 1]), table[code, 2]) + rise
