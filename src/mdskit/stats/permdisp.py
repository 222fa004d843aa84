"""PERMDISP: are some groups more spread out than others?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import checkpoint, each, workers
from mdskit.errors import InputError, require_choice
from mdskit.inputs import ColumnLike, DistancesLike
from mdskit.notebook import as_html
from mdskit.pairs.distances import Distances, as_distances
from mdskit.samples.ids import frame_index
from mdskit.samples.variables import grouping
from mdskit.solvers.spectral.gram import double_centred
from mdskit.stats.design import (
    FIXED_BY_STRATA,
    Design,
    complete_design,
    left_out_text,
    require_replicates,
)
from mdskit.stats.linear_algebra import centred
from mdskit.stats.permute import f_ratio, p_text, p_values, permuted

EXACT_SAMPLES = 1_500
"""Up to here, medians come from all the principal coordinates, at a cost that grows as n cubed."""


@dataclass(frozen=True, eq=False, repr=False)
class Permdisp:
    """The result of `permdisp`: an analysis of variance of the distances to the groups' centres.

    Attributes
    ----------
    f, p : float
        The F statistic, and its p-value from permutations.
    p_anova : float
        Its p-value from the F distribution.
    df : (int, int)
        The degrees of freedom between and within groups.
    distances : Series
        Each sample's distance from the centre of its group, under the input's own index.
    group_means : Series
        Their mean in each group.
    center, permutations
        As they were given.
    exact : bool
        False if the medians were found from the distances alone.
    left_out : int
        How many samples were left out for a missing value.

    Examples
    --------
    >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [9, 5], [5, 8]])
    >>> mk.permdisp(d, list("aaabbb")).df
    (1, 4)
    """

    f: float
    p: float
    p_anova: float
    df: tuple[int, int]
    distances: pd.Series
    group_means: pd.Series
    center: str
    exact: bool
    permutations: int
    left_out: int

    def line(self) -> str:
        """The result in one sentence."""
        center = {"median": "spatial medians", "centroid": "centroids"}[self.center]
        return (
            f"PERMDISP of {self.group_means.name!r}: F{self.df} = {self.f:.4g}, "
            f"{p_text(self.p, self.permutations)}, around {center}"
            + ("" if self.exact else " found from the distances alone")
        )

    def __repr__(self) -> str:
        means = self.group_means.to_string(float_format="{:.4g}".format, name=False)
        return f"{self.line()}{left_out_text(self.left_out)}\nMean distance to the centre:\n{means}"

    def _repr_html_(self) -> str:
        means = self.group_means.to_frame("Mean distance to the centre")
        return as_html(self.line() + left_out_text(self.left_out), means)


def permdisp(
    d: DistancesLike,
    groups: ColumnLike,
    *,
    center: str = "median",
    exact: bool | None = None,
    strata: ColumnLike | None = None,
    permutations: int = 999,
    seed: int = 0,
    threads: int | None = None,
) -> Permdisp:
    """Test whether groups differ in spread, as vegan's `betadisper` and `permutest` do.

    Parameters
    ----------
    d : Distances or matrix
        Dissimilarities, with no pair missing.
    groups : one value for each sample
        Each sample's group, joined by id where both sides have ids.
    center : {"median", "centroid"}, default "median"
        A group's centre: its spatial median, or its mean.
    exact : bool, optional
        True, the default up to 1,500 samples, finds a median on the real and the imaginary
        principal coordinates separately, as vegan does. False finds one from the distances
        alone: the same for Euclidean distances, and close to it for others.
    strata : one value for each sample, optional
        Blocks within which samples are permuted.
    permutations : int, default 999
        How many random orders give the p-value. 0 gives none.
    seed : int, default 0
        Seeds the permutations.
    threads : int, optional
        How many cores to use, by default all. It never changes the result.

    Returns
    -------
    Permdisp

    Examples
    --------
    >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [9, 5], [5, 8]])
    >>> mk.permdisp(d, list("aaabbb"), center="centroid").group_means.round(2).to_dict()
    {'a': 1.02, 'b': 2.31}
    """
    require_choice("center", center, ("median", "centroid"))
    with workers(threads):
        d = as_distances(d)
        terms = [grouping(groups, d.given_ids, len(d), "groups")]
        design = complete_design(d, terms, strata, "PERMDISP")
        return run_permdisp(d, design, permutations, seed, center, exact)


def run_permdisp(
    d: Distances,
    design: Design,
    permutations: int,
    seed: int,
    center: str = "median",
    exact: bool | None = None,
) -> Permdisp:
    groups = design.terms[0]
    codes, sizes = groups.values, np.bincount(groups.values)
    df = len(sizes) - 1, len(design) - len(sizes)
    require_replicates(df[1], "PERMDISP")
    if design.is_fixed(groups):
        raise InputError(f"{groups.name!r} cannot be tested: {FIXED_BY_STRATA}")
    exact = center == "centroid" or (len(design) <= EXACT_SAMPLES if exact is None else exact)
    spread = _distances_to_centres(design, center == "median", exact)
    means = np.bincount(codes, spread) / sizes
    residuals = spread - means[codes]
    within, between = residuals @ residuals, sizes @ (means - spread.mean()) ** 2
    if within <= 1e-12 * (spread @ spread):
        raise InputError(
            "PERMDISP has no variation to work with: in each group, all samples are equally far "
            "from the centre. It needs groups of three or more distinct samples."
        )
    f = between / df[0] / (within / df[1])

    # vegan always permutes residuals. Within strata, that would count their differences as effects.
    values = residuals if design.strata is None else spread - spread.mean()

    def statistic(orders: Array) -> Array:
        share = groups.between(values, orders) / (values @ values)
        return f_ratio(share, df[0], 1 - share, df[1])

    # Residuals in their own order do not give the observed F, so that takes the place of row 0.
    null = permuted(statistic, len(design), permutations, seed, design.strata)[1:]
    return Permdisp(
        f=float(f),
        p=float(p_values(np.r_[f, null])),
        p_anova=float(fdtrc(*df, f)),
        df=df,
        distances=pd.Series(
            spread, frame_index(d.given_ids, len(d), design.samples), name="distance"
        ),
        group_means=pd.Series(means, groups.levels, name=groups.name),
        center=center,
        exact=exact,
        permutations=permutations,
        left_out=design.left_out,
    )


def _distances_to_centres(design: Design, median: bool, exact: bool) -> Array:
    members = design.terms[0].members()
    if median and exact:
        real, imaginary = _principal_coordinates(design)

        def measure(group: Array) -> Array:
            return _to_median(_gram(real[group])) - _to_median(_gram(imaginary[group]))
    else:

        def measure(group: Array) -> Array:
            gram = _double_centred(design, group)
            return _to_median(gram) if median else gram.diagonal().copy()

    squares = np.empty(len(design))
    squares[np.concatenate(members)] = np.concatenate(each(measure, members, "PERMDISP"))
    return np.sqrt(np.maximum(squares, 0))


def _double_centred(design: Design, group: Array) -> Array:
    """Inner products about the group's centroid, from the distances among its members."""
    shares = np.full(len(group), 1 / len(group))
    return double_centred(design.source.square(design.samples[group]), shares)


def _principal_coordinates(design: Design) -> tuple[Array, Array]:
    job = f"Exact PERMDISP of {len(design):,} samples"
    require_memory(40 * len(design) ** 2, job, "Use exact=False.")
    values, vectors = np.linalg.eigh(_double_centred(design, np.arange(len(design))))
    vectors *= np.sqrt(abs(values))
    rounding = 1e-12 * values[-1]
    return vectors[:, values > rounding], vectors[:, values < -rounding]


def _gram(points: Array) -> Array:
    offsets = centred(points)
    return offsets @ offsets.T


def _to_median(gram: Array) -> Array:
    """Squared distances to the spatial median, by Weiszfeld's iteration on inner products."""
    lengths = squares = gram.diagonal().copy()
    size = abs(lengths).mean()
    if size == 0:
        return squares
    # Non-Euclidean distances give negative squares. Lifting them all keeps the weights finite.
    lift = 1e-14 * size
    large = len(gram) > EXACT_SAMPLES
    for _ in range(100 if large else 2000):
        checkpoint()
        lift = max(lift, -2 * squares.min())
        weights = (squares + lift) ** -0.5
        weights /= weights.sum()
        pull = gram @ weights
        before, squares = squares, lengths - 2 * pull + weights @ pull
        if abs(squares - before).max() < (1e-7 if large else 1e-10) * size:
            break
    return squares
