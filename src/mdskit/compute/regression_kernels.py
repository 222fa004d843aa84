"""The kernel that applies a fitted curve."""

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import allocating_kernel


@allocating_kernel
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
