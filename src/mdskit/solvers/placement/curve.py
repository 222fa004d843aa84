"""A fit's transform of dissimilarities, kept as a short polyline so that new pairs can use it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.jit import frozen
from mdskit.compute.regression_kernels import follow_curve

_KNOTS, _SAMPLED = 200, 50_000


@dataclass
class Curve:
    """Beyond the fitted range it runs along lines through the origin."""

    knots: Array
    heights: Array

    @classmethod
    def through(cls, dissimilarities: Array, disparities: Array) -> Self:
        """Tied dissimilarities get the mean of their disparities."""
        count, rng = len(dissimilarities), np.random.default_rng(0)
        some = rng.integers(count, size=_SAMPLED) if count > _SAMPLED else np.arange(count)
        picks = np.union1d(some, [dissimilarities.argmin(), dissimilarities.argmax()])
        values, tie = np.unique(dissimilarities[picks], return_inverse=True)
        means = np.bincount(tie, disparities[picks]) / np.bincount(tie)
        from_top = np.r_[np.linspace(1, len(values), _KNOTS), np.geomspace(1, len(values), 20)]
        kept = np.unique(len(values) - from_top.round().astype(int))
        knots, heights = values[kept], means[kept]
        if knots[-1] == 0:
            return cls(np.arange(3.0), np.full(3, heights[0]))
        if knots[0] > 0:
            knots, heights = np.r_[0, knots], np.r_[min(0, heights[0]), heights]
        return cls(np.r_[knots, 2 * knots[-1]], np.r_[heights, 2 * heights[-1]])

    @cached_property
    def _shortcuts(self) -> Array:
        cells = np.linspace(0, self.knots[-2], 4097)
        return (np.searchsorted(self.knots, cells, side="right") - 1).astype(np.uint32)

    def __call__(self, values: Array) -> Array:
        out = np.empty(values.shape, values.dtype)
        follow_curve(self.knots, self.heights, self._shortcuts, frozen(values.ravel()), out.ravel())
        return out
