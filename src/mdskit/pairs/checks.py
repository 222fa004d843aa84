"""Checking dissimilarities in one pass, and wrapping them in the source that suits them."""

import math
from typing import Any, NoReturn

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import frozen, kernel
from mdskit.compute.threads import each, spans
from mdskit.errors import InputError
from mdskit.pairs.labels import Labels, named
from mdskit.pairs.source import TILE_CELLS
from mdskit.pairs.stored import KnownPairs, Square, Triangle, cut, float_type, is_dask

_SIDE = 128
_LABEL = "Checking the input"
_SYMMETRIZE = "symmetrize=True (--symmetrize)"


def checked_square(
    matrix: Any, labels: Labels, symmetrize: bool, tolerance: float, any_diagonal: bool = False
) -> Square:
    """Halves may differ by `tolerance`, or by the rounding of their dtype."""
    if isinstance(matrix, np.ndarray) and abs(matrix.strides[0]) < abs(matrix.strides[1]):
        matrix = matrix.T  # the same distances, with rows that are contiguous
    n = len(matrix)
    bands = spans(n, max(_SIDE, (64 if is_dask(matrix) else 1) * TILE_CELLS // n))[::-1]
    scans = np.array(_scan_bands(matrix, bands))
    lows, highs, gaps, missing, lone = scans.T
    high, noise = highs.max(), float(np.finfo(float_type(matrix)).eps)

    def tiles(band: int) -> tuple[Array, Array, int]:
        rows, everyone = bands[band], slice(0, n)
        tile, mirror = cut(matrix, rows, everyone).copy(), cut(matrix, everyone, rows).T.copy()
        np.fill_diagonal(tile[:, rows], 0)
        np.fill_diagonal(mirror[:, rows], 0)
        return tile, mirror, rows.start

    written = np.asarray(matrix.diagonal(), float)
    diagonal = np.where(np.isnan(written) | any_diagonal, 0, written)
    _refuse_similarities(diagonal, high)
    if np.isinf(high) or lows.min() < -4 * noise * high:
        tile, mirror, start = tiles(highs.argmax() if np.isinf(high) else lows.argmin())
        worst = np.fmax(tile, mirror) if np.isinf(high) else -np.fmin(tile, mirror)
        i, j = np.unravel_index(np.nanargmax(worst), worst.shape)
        _refuse_entry(labels, start + i, j, high if np.isinf(high) else lows.min())
    if not symmetrize:
        _require_zero_diagonal(diagonal, math.sqrt(noise) * high * 4, labels)
        if gaps.max() > _allowed_gap(high, noise, tolerance):
            tile, mirror, start = tiles(gaps.argmax())
            i, j = np.unravel_index(np.nanargmax(abs(tile - mirror)), tile.shape)
            _refuse_asymmetry(labels, start + i, j, tile[i, j], mirror[i, j])
    # Halves a few bits apart are already their own average, and reading one of them is faster.
    average = bool(lone.any() or gaps.max() > 32 * noise * high)
    return Square(matrix, int(missing.sum()), average, bool(np.any(written != 0)))


def _scan_bands(matrix: Any, bands: list[slice]) -> list[Array]:
    def halves(rows: slice) -> tuple[Any, Any, int]:
        return matrix[rows, : rows.stop], matrix[: rows.stop, rows], rows.start

    if is_dask(matrix):  # where its chunks are
        import dask

        return list(dask.compute(*(dask.delayed(_scan_halves)(*halves(rows)) for rows in bands)))
    if Square(matrix).has_ready_rows:  # whole rows, which need no copy
        return each(lambda r: _scan_halves(matrix[r], matrix, r.start, r.start), bands, _LABEL)
    return each(lambda rows: _scan_halves(*halves(rows)), bands, _LABEL)


def _scan_halves(lower: Array, upper: Array, start: int, shift: int = 0) -> Array:
    real, found = float_type(lower), np.zeros(5)
    lower, upper = (frozen(np.require(half, real, ["C", "A"])) for half in (lower, upper))
    _scan(lower, upper, start, shift, np.empty((_SIDE, _SIDE + 8), real), found)
    return found


@kernel
def _scan(lower: Array, upper: Array, start: int, shift: int, mirror: Array, found: Array) -> None:
    """Compare rows of the lower half with columns of the upper, a cache-sized tile at a time.

    Finds the lowest and highest entry, the largest gap between halves, and how many pairs are
    missing from both halves or from one.
    """
    # The extremes are kept by column, because LLVM does not vectorise a running maximum.
    lows, highs, gaps = np.zeros((3, _SIDE), mirror.dtype)
    absent = lone = 0
    for top in range(0, len(lower), _SIDE):
        height = min(_SIDE, len(lower) - top)
        for left in range(0, start + top + height, _SIDE):
            width = min(_SIDE, start + top + height - left)
            for c in range(width):
                column, copy = upper[left + c, shift + top :], mirror[c]
                for r in range(height):
                    copy[r] = column[r]
            for r in range(height):
                row = lower[top + r, left:]
                for c in range(min(width, start + top + r - left)):
                    a, b = row[c], mirror[c, r]
                    low, high = (a, b) if a < b or b != b else (b, a)
                    low, high = (low if low == low else high), (high if high == high else low)
                    lows[c] = low if low < lows[c] else lows[c]
                    highs[c] = high if high > highs[c] else highs[c]
                    gaps[c] = high - low if high - low > gaps[c] else gaps[c]
                    absent += (a != a) & (b != b)
                    lone += (a != a) != (b != b)
    for c in range(_SIDE):
        found[0], found[1] = min(found[0], lows[c]), max(found[1], highs[c])
        found[2] = max(found[2], gaps[c])
    found[3], found[4] = absent, lone


def checked_triangle(values: Array, labels: Labels, lower: bool = False) -> Triangle:
    size = (1 + math.isqrt(1 + 8 * len(values))) // 2
    if size * (size - 1) // 2 != len(values):
        raise InputError(
            f"A condensed vector holds n(n-1)/2 distances, and {len(values):,} fits no n. "
            "For a table of features, use mk.distances(table)."
        )
    source = Triangle(values, size, lower)

    def count_missing(span: slice) -> int:
        part = source.values[span]
        if part.min() >= 0 and part.max() < np.inf:
            return 0
        for place in np.flatnonzero((part < 0) | np.isinf(part))[:1]:
            _refuse_entry(labels, *source.pair_at(span.start + place), part[place])
        return int(np.isnan(part).sum())

    source.missing = sum(each(count_missing, spans(len(values), TILE_CELLS), _LABEL))
    return source


def checked_pairs(
    size: int,
    rows: Array,
    columns: Array,
    values: Array,
    labels: Labels,
    symmetrize: bool,
    tolerance: float,
) -> KnownPairs:
    """A pair may be listed in either direction or both. What is listed twice is averaged."""
    noise = float(np.finfo(float_type(values)).eps)
    values = values.astype(float)
    known = ~np.isnan(values)
    own, other = known & (rows == columns), known & (rows != columns)
    diagonal = np.zeros(size)
    diagonal[rows[own]] = values[own]
    rows, columns, values = rows[other].astype(np.int64), columns[other], values[other]
    high = values.max(initial=0)
    _refuse_similarities(diagonal, high)
    for place in np.flatnonzero((values < 0) | np.isinf(values))[:1]:
        _refuse_entry(labels, rows[place], columns[place], values[place])
    keys = np.maximum(rows, columns) * size + np.minimum(rows, columns)
    order = np.argsort(keys)
    keys, values = keys[order], values[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    least, most = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    first, second = np.divmod(keys[starts], size)
    if not symmetrize:
        _require_zero_diagonal(diagonal, math.sqrt(noise) * high * 4, labels)
        if np.any(most - least > _allowed_gap(high, noise, tolerance)):
            worst = np.argmax(most - least)
            _refuse_asymmetry(labels, first[worst], second[worst], least[worst], most[worst])
    return KnownPairs(size, first, second, least / 2 + most / 2)


def _allowed_gap(high: float, noise: float, tolerance: float) -> float:
    return tolerance + high * max(1e-8, 32 * noise)


def _refuse_similarities(diagonal: Array, high: float) -> None:
    top = diagonal[0]
    if top >= high and any(np.allclose(diagonal, usual, rtol=1e-5) for usual in (1, 100)):
        raise InputError(
            f"These look like similarities: the diagonal is {top:g} and no other value is larger. "
            "Convert them with mk.from_similarity(s), or --similarity linear."
        )


def _require_zero_diagonal(diagonal: Array, rounding: float, labels: Labels) -> None:
    worst = int(np.argmax(abs(diagonal)))
    if abs(diagonal[worst]) > rounding:
        raise InputError(
            f"Sample {named(labels, [worst])} is at distance {diagonal[worst]:g} from itself, "
            f"which should be 0. {_SYMMETRIZE} zeroes the diagonal. For similarities, use "
            "mk.from_similarity (--similarity); for features, mk.distances (--distance)."
        )


def _pair(labels: Labels, i: Any, j: Any) -> str:
    return f"{named(labels, [min(i, j)])} and {named(labels, [max(i, j)])}"


def _refuse_entry(labels: Labels, i: Any, j: Any, value: float) -> NoReturn:
    kind = "infinite" if np.isinf(value) else f"negative ({value:g})"
    raise InputError(
        f"The distance between {_pair(labels, i, j)} is {kind}. Correct it, or mark the pair as "
        "missing with NaN or an empty cell."
    )


def _refuse_asymmetry(labels: Labels, i: Any, j: Any, one: float, other: float) -> NoReturn:
    raise InputError(
        f"The distances are not symmetric: between {_pair(labels, i, j)} they are {one:.10g} one "
        f"way and {other:.10g} the other. Correct them, or average the two with {_SYMMETRIZE}."
    )
