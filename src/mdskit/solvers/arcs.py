"""Pairs whose distances run along a sphere about the origin."""

from typing import Self

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import each, spans
from mdskit.solvers.pair_list import PairList

_CACHED_PAIRS = 2**16


class Arcs(PairList):
    """Any level, stress or diagnosis of a list works on a sphere when it is given this one."""

    @classmethod
    def of(cls, pairs: PairList) -> Self:
        return cls(pairs.size, pairs.first, pairs.second, pairs.values, pairs.weights)

    def distances(self, maps: Array, out: Array | None = None) -> Array:
        chords = super().distances(maps, out)
        diameters = 2 * np.linalg.norm(maps[:, :, :1], axis=1)

        def bend(part: slice) -> None:
            sines = np.minimum(chords[:, part] / diameters, 1)
            np.multiply(np.arcsin(sines, out=sines), diameters, out=chords[:, part])

        each(bend, spans(len(self), _CACHED_PAIRS))
        return chords

    def pulls(self, maps: Array, distances: Array, disparities: Array, shrink: Array) -> Array:
        """On a unit sphere. Along it, the offset between two samples is their arc's sine long."""
        sines, targets = np.empty_like(distances), np.empty_like(distances)
        antipode = np.pi - 4 * float(np.finfo(distances.dtype).eps) ** 0.5  # all ways lead there
        factors = shrink[:, None].astype(distances.dtype)

        def straighten(part: slice) -> None:
            np.sin(np.minimum(distances[:, part], antipode), out=sines[:, part])
            excess = factors * distances[:, part] - disparities[:, part]
            np.subtract(sines[:, part], excess, out=targets[:, part])

        each(straighten, spans(len(self), _CACHED_PAIRS))
        return super().pulls(maps, sines, targets, np.ones(len(maps)))
