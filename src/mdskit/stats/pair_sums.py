"""PERMANOVA's pass over the squared distances, for many orders of the samples at once."""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import kernel
from mdskit.compute.threads import checkpoint, each, spans
from mdskit.stats.design import Design

_HEIGHT, _WIDTH = 128, 1024


def sums_of_squares(design: Design, codes: Array | None, columns: Array, orders: Array) -> Array:
    """For each order: the total, the part between the groups in `codes`, and each column's part.

    The columns are centred and of unit length. Groups cost one pass however many they are.
    All is float64, so orders that tie with the observed one differ from it by rounding alone.
    """
    if codes is not None:
        shares = 1 / np.bincount(codes)
        codes = codes.astype(np.promote_types(np.min_scalar_type(len(shares)), np.uint16))
        drawn = np.concatenate(each(lambda span: codes[orders[span]], spans(len(orders), 64)))

    def band_sums(rows: slice) -> Array:
        sums = np.zeros((2 + columns.shape[1], len(orders)))
        for left in spans(rows.stop, _WIDTH):
            tile = np.square(design.block(rows, left), dtype=float)
            if left.stop > rows.start:
                tile = np.tril(tile, rows.start - left.start - 1)
            sums[0] += tile.sum() / len(design)
            if codes is not None:
                _add_within(tile, drawn[:, rows].copy(), drawn[:, left].copy(), shares, sums[1])
            for place, column in enumerate(columns.T, 2):
                checkpoint()
                products = column.take(orders[:, left]) @ tile.T
                sums[place] -= np.einsum("pr,pr->p", products, column.take(orders[:, rows]))
            checkpoint()
        return sums

    sums = np.sum(each(band_sums, spans(len(design), _HEIGHT)[::-1], "PERMANOVA"), axis=0)
    if codes is not None:
        sums[1] = sums[0] - sums[1]
    return sums.T


@kernel
def _add_within(tile: Array, down: Array, across: Array, shares: Array, within: Array) -> None:
    """Add the cells whose row and column are in one group, each divided by that group's size."""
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
                    s0 * shares[g0]
                    + s1 * shares[g1] * (r1 > r0)
                    + s2 * shares[g2] * (r2 > r1)
                    + s3 * shares[g3] * (r3 > r2)
                )
