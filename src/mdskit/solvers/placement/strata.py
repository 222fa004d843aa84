"""Sampling that counts outliers. A few of them can hold most of a sum over pairs.

Samples are ranked by remoteness and cut into strata, which are single samples at the top and grow
from there. One is drawn from each, and stands for all of it.
"""

import numpy as np

from mdskit.arrays import Array


def stratum_edges(size: int, most: int) -> Array:
    """Bounds of up to `most` runs of ranks. Half go by equal counts, and half by equal ratios."""
    if size <= most:
        return np.arange(size + 1)
    ranks = np.r_[0, np.geomspace(1, size, 256)]
    share = (ranks / size + np.log1p(ranks) / np.log1p(size)) / 2
    return np.unique(np.interp(np.linspace(0, 1, most + 1), share, ranks).round().astype(int))


def one_from_each(ranked: Array, edges: Array, rng: np.random.Generator) -> Array:
    return ranked[rng.integers(edges[:-1], edges[1:])]


def remoteness(tile: Array) -> Array:
    """From a scouts x samples tile, each sample's median squared dissimilarity to a few scouts.

    Unlike a mean, it is not swayed by a scout that is an outlier itself.
    """
    few = np.sort(tile[:9], axis=0)  # missing ones come last
    middle = np.count_nonzero(~np.isnan(few), axis=0) // 2
    return np.nan_to_num(np.square(few[middle, np.arange(few.shape[1])], dtype=float))
