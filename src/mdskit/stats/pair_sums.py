"""One pass over the squared distances, for many orders of the samples at once."""

from collections.abc import Sequence

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel
from mdskit.compute.threads import checkpoint, each, spans
from mdskit.stats.spaces import Space
from mdskit.stats.squares import Squares

_HEIGHT, _WIDTH = 128, 1024
_ORDERS = 128


def explained_by(squares: Squares, spaces: Sequence[Space], orders: Array) -> tuple[float, Array]:
    """The total sum of squares, and the part in each space (columns) under each order (rows)."""
    # Spaces often share their groups or a column, and each distinct one costs as much as a pass.
    groupings = {s.codes.tobytes(): (s.codes, 1 / s.sizes) for s in spaces if len(s.sizes) > 1}
    columns = {column.tobytes(): column for space in spaces for column in space.columns.T}
    total, within, along = pair_sums(squares, [*groupings.values()], [*columns.values()], orders)
    between = dict(zip(groupings, total - within, strict=True))
    by_column = dict(zip(columns, along, strict=True))
    parts = np.zeros((len(spaces), len(orders)))
    for part, space in zip(parts, spaces, strict=True):
        part += between.get(space.codes.tobytes(), 0)
        part += sum(by_column[column.tobytes()] for column in space.columns.T)
    return total, parts.T


def observed_sums(squares: Squares, spaces: Sequence[Space]) -> tuple[float, Array]:
    """`explained_by`, for the samples as they stand."""
    total, parts = explained_by(squares, spaces, np.arange(len(squares), dtype=np.int32)[None])
    return total, parts[0]


def pair_sums(
    squares: Squares, groupings: list[tuple[Array, Array]], columns: list[Array], orders: Array
) -> tuple[float, Array, Array]:
    """The total, each grouping's sum within groups, and each column's sum of squares, by order.

    A grouping is its codes, and a weight for each group. The columns are centred and of unit
    length. All is float64, so orders that tie with the observed one differ by rounding alone.
    """
    chunks = spans(len(orders), _ORDERS)
    drawn = [_in_orders(codes, orders) for codes, _ in groupings]
    stacked = np.array(columns)

    def band_sums(rows: slice) -> Array:
        sums = np.zeros((1 + len(groupings) + len(columns), len(orders)))
        for left in spans(rows.stop, _WIDTH):
            tile = squares.tile(rows, left)
            if left.stop > rows.start:
                tile = np.tril(tile, rows.start - left.start - 1)
            sums[0] += tile.sum() / len(squares)
            for within, codes, (_, weights) in zip(sums[1:], drawn, groupings, strict=False):
                _add_within(tile, codes[:, rows].copy(), codes[:, left].copy(), weights, within)
                checkpoint()
            for chunk in chunks if columns else ():
                down, across = orders[chunk, rows].astype(int), orders[chunk, left].astype(int)
                for along, column in zip(sums[1 + len(groupings) :], stacked, strict=True):
                    products = column.take(across, mode="clip") @ tile.T
                    along[chunk] -= np.einsum("pr,pr->p", products, column.take(down))
                checkpoint()
        return sums

    sums = np.sum(each(band_sums, spans(len(squares), _HEIGHT)[::-1], "Permuting"), axis=0)
    return float(sums[0, 0]), sums[1 : 1 + len(groupings)], sums[1 + len(groupings) :]


def _in_orders(codes: Array, orders: Array) -> Array:
    codes = codes.astype(np.promote_types(np.min_scalar_type(codes.max()), np.uint16))
    return np.concatenate(each(lambda span: codes[orders[span]], spans(len(orders), 64)))


@kernel
def _add_within(tile: Array, down: Array, across: Array, weights: Array, within: Array) -> None:
    """Add the cells whose row and column are in one group, each times that group's weight."""
    last = len(tile) - 1
    for first in range(0, len(within), 128):  # so few orders' codes stay in the cache
        for r0 in range(0, len(tile), 4):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            row0, row1, row2, row3 = tile[r0], tile[r1], tile[r2], tile[r3]
            for order in range(first, min(first + 128, len(within))):
                g0, g1, g2, g3 = down[order, r0], down[order, r1], down[order, r2], down[order, r3]
                groups = across[order]
                s0 = s1 = s2 = s3 = 0.0
                for c in range(len(groups)):
                    group, v0, v1, v2, v3 = groups[c], row0[c], row1[c], row2[c], row3[c]
                    s0 += v0 if group == g0 else 0.0
                    s1 += v1 if group == g1 else 0.0
                    s2 += v2 if group == g2 else 0.0
                    s3 += v3 if group == g3 else 0.0
                within[order] += (
                    s0 * weights[g0]
                    + s1 * weights[g1] * (r1 > r0)
                    + s2 * weights[g2] * (r2 > r1)
                    + s3 * weights[g3] * (r3 > r2)
                )
