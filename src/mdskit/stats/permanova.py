"""PERMANOVA: how much of the variation in distances do groups and other terms explain?"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from mdskit.arrays import Array
from mdskit.compute.threads import each, workers
from mdskit.errors import InputError, listing, require_choice
from mdskit.inputs import ColumnLike, DistancesLike, FrameLike
from mdskit.notebook import as_html
from mdskit.pairs.distances import as_distances
from mdskit.samples.variables import Variable, as_columns, is_vector, is_whole, variables
from mdskit.stats.design import (
    FIXED_BY_STRATA,
    Design,
    complete_design,
    left_out_text,
    require_replicates,
)
from mdskit.stats.linear_algebra import group_means, orthonormal, standardized
from mdskit.stats.pair_sums import sums_of_squares
from mdskit.stats.permute import f_ratio, p_text, p_values, permuted


@dataclass(frozen=True, eq=False, repr=False)
class Permanova:
    """The result of `permanova`.

    Attributes
    ----------
    f, r2, p : float
        The first term's pseudo-F, its share of the total sum of squares, and its p-value.
    table : DataFrame
        `df`, `ss`, `r2`, `f` and `p` for each term, and then the rows "Residual" and "Total".
    notes : list of str
        Why a term could not be tested.
    design : Design
        The samples, terms and strata that were used.
    by, permutations, seed
        As they were given.

    Examples
    --------
    >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [9, 5], [5, 8]])
    >>> mk.permanova(d, list("aaabbb")).table["df"].tolist()
    [1, 4, 5]
    """

    f: float
    r2: float
    p: float
    table: pd.DataFrame
    notes: list[str]
    design: Design
    by: str
    permutations: int
    seed: int

    @property
    def left_out(self) -> int:
        """How many samples were left out for a missing value."""
        return self.design.left_out

    def lines(self) -> list[str]:
        """One sentence for each term that was tested."""
        residual_df = self.table["df"].iloc[-2]
        return [
            f"PERMANOVA of {term!r}: F({df}, {residual_df}) = {f:.4g}, R² = {r2:.3g}, "
            + p_text(p, self.permutations)
            for term, df, _, r2, f, p in self.table.iloc[:-2].itertuples()
            if df
        ] + self.notes

    def _heading(self) -> str:
        within = "" if self.design.strata is None else " within strata"
        order = f", by {self.by}" if len(self.design.terms) > 1 else ""
        return (
            f"PERMANOVA{order}: {len(self.design):,} samples, {self.permutations:,} "
            f"permutations{within}{left_out_text(self.left_out)}"
        )

    def __repr__(self) -> str:
        table = self.table.to_string(na_rep="", float_format="{:.4g}".format)
        return "\n".join([self._heading(), table, *self.notes])

    def _repr_html_(self) -> str:
        return as_html(self._heading(), self.table, *self.notes)

    def pairwise(self, term: str | None = None, adjust: str = "holm") -> pd.DataFrame:
        """The same test for each two groups, with the other terms and the strata.

        Parameters
        ----------
        term : str, optional
            Whose groups to compare. By default, the first term that has groups.
        adjust : {"holm", "bonferroni", "fdr"}, default "holm"
            The correction for testing many pairs. "fdr" is Benjamini and Hochberg's.

        Returns
        -------
        DataFrame
            `first`, `second`, `n`, `f`, `r2`, `p` and `p_adjusted`, with NaN for a pair that cannot
            be tested.

        Examples
        --------
        >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [9, 5], [5, 8]])
        >>> pairs = mk.permanova(d, list("aabbcc")).pairwise()
        >>> (pairs["first"] + pairs["second"]).tolist()
        ['ab', 'ac', 'bc']
        """
        require_choice("adjust", adjust, _ADJUSTMENTS)
        self.design.source.require_unchanged()
        factors = {t.name: i for i, t in enumerate(self.design.terms) if t.levels}
        if not factors:
            raise InputError("Pairwise tests need groups, and every term here is numeric.")
        require_choice("term", term, [None, *factors])
        place = factors[next(iter(factors)) if term is None else term]
        factor = self.design.terms[place]
        groups = dict(zip(factor.levels or (), factor.members(), strict=True))

        def compare(pair: tuple[str, str]) -> tuple[Any, ...]:
            design = self.design.among(np.sort(np.r_[groups[pair[0]], groups[pair[1]]]))
            try:
                row = run_permanova(design, self.by, self.permutations, self.seed).table.iloc[place]
            except InputError:
                return *pair, len(design), np.nan, np.nan, np.nan
            return *pair, len(design), row["f"], row["r2"], row["p"]

        rows = each(compare, list(combinations(groups, 2)), "Pairwise PERMANOVA")
        table = pd.DataFrame(rows, columns=["first", "second", "n", "f", "r2", "p"])
        ranked = table["p"].dropna().sort_values(kind="stable")
        table["p_adjusted"] = _ADJUSTMENTS[adjust](ranked, np.arange(len(ranked))).clip(upper=1)
        return table


_ADJUSTMENTS = {
    "holm": lambda p, rank: (p * (len(p) - rank)).cummax(),
    "bonferroni": lambda p, rank: p * len(p),
    "fdr": lambda p, rank: (p * len(p) / (rank + 1)).iloc[::-1].cummin(),
}


def permanova(
    d: DistancesLike,
    groups: ColumnLike | FrameLike,
    *,
    strata: ColumnLike | None = None,
    by: str = "margin",
    permutations: int = 999,
    seed: int = 0,
    threads: int | None = None,
) -> Permanova:
    """Test whether groups differ, on the distances themselves, as vegan's `adonis2` does.

    Parameters
    ----------
    d : Distances or matrix
        Dissimilarities, with no pair missing.
    groups : one value for each sample, or DataFrame
        Each sample's group, or a frame of additive terms whose numeric columns are gradients.
        It is joined by id where both sides have ids. Samples that lack a value are left out.
    strata : one value for each sample, optional
        Blocks within which samples are permuted.
    by : {"margin", "terms"}, default "margin"
        Whether each term is tested after all the others, or after those before it.
    permutations : int, default 999
        How many random orders give the p-value. 0 gives none.
    seed : int, default 0
        Seeds the permutations.
    threads : int, optional
        How many cores to use, by default all. It never changes the result.

    Returns
    -------
    Permanova

    Examples
    --------
    >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [9, 5], [5, 8]])
    >>> test = mk.permanova(d, list("aaabbb"))
    >>> round(test.f, 1), round(test.r2, 2)
    (19.3, 0.83)
    """
    require_choice("by", by, ("margin", "terms"))
    with workers(threads):
        d = as_distances(d)
        frame = as_columns(groups, "groups")
        labelling = is_vector(groups) and is_whole(frame.iloc[:, 0])
        terms = variables(frame, d.given_ids, len(d), "groups", categorical=labelling)
        return run_permanova(complete_design(d, terms, strata, "PERMANOVA"), by, permutations, seed)


def run_permanova(design: Design, by: str, permutations: int, seed: int) -> Permanova:
    model = _Model(design.terms, by)
    df, residual_df = model.df[:-1], len(design) - 1 - model.df[-1]
    require_replicates(residual_df, "PERMANOVA")
    aliased, fixed = df == 0, np.array([design.is_fixed(term) for term in design.terms])
    notes = _untestable(design.terms, aliased, fixed & ~aliased)
    if np.all(aliased | fixed):
        raise InputError(" ".join(notes))

    def statistic(orders: Array) -> Array:
        return sums_of_squares(design, model.codes, model.columns, orders)

    sums = permuted(statistic, len(design), permutations, seed, design.strata, pooled=True)
    total = sums[0, 0]
    if total == 0:
        raise InputError("All the distances are zero, so PERMANOVA has no variation to explain.")
    shares = sums[:, 1:] @ model.recipes.T / total
    explained, residual = shares[:, :-1], 1 - shares[:, -1:]
    f = np.where(aliased, np.nan, f_ratio(explained, df, residual, residual_df))
    p = np.where(fixed, np.nan, p_values(f))
    r2, blank = np.r_[explained[0], residual[0], 1], [np.nan, np.nan]
    table = pd.DataFrame(
        {
            "df": [*df, residual_df, len(design) - 1],
            "ss": r2 * total,
            "r2": r2,
            "f": [*f[0], *blank],
            "p": [*p, *blank],
        },
        index=[*(term.name for term in design.terms), "Residual", "Total"],
    )
    first = float(f[0, 0]), float(r2[0]), float(p[0])
    return Permanova(*first, table, notes, design, by, permutations, seed)


def _untestable(terms: list[Variable], aliased: Array, fixed: Array) -> list[str]:
    reasons = [
        (aliased, "the other terms already account for it. Drop one of them."),
        (fixed, FIXED_BY_STRATA),
    ]
    return [
        f"{listing(terms[i].name for i in np.flatnonzero(which))} cannot be tested: {reason}"
        for which, reason in reasons
        if which.any()
    ]


class _Model:
    """Each term's sum of squares, then the whole model's, as `recipes` over what a pass computes.

    A pass gives the part between the groups of one factor, and the part along each of `columns`.
    The factor with the most levels is taken as groups, and projected out of the columns.
    """

    def __init__(self, terms: list[Variable], by: str) -> None:
        widest = max(terms, key=lambda term: len(term.levels or ()))
        self._factor = widest if widest.levels else None
        self.codes = widest.values if widest.levels else None
        self._count = len(widest.values)
        parts = [
            self._gain([term], terms[:i] + (terms[i + 1 :] if by == "margin" else []))
            for i, term in enumerate(terms)
        ] + [self._gain(terms, [])]
        # The parts often share a column, and each distinct one costs a product.
        distinct = {c.tobytes(): c for _, *bases in parts for c in np.hstack(bases).T}
        place = {key: i for i, key in enumerate(distinct, 1)}
        self.columns = np.reshape(list(distinct.values()), (-1, self._count)).T
        self.recipes = np.zeros((len(parts), 1 + len(distinct)))
        for recipe, (grouped, added, removed) in zip(self.recipes, parts, strict=True):
            recipe[0] = grouped
            recipe[[place[column.tobytes()] for column in added.T]] += 1
            recipe[[place[column.tobytes()] for column in removed.T]] -= 1
        widths = np.r_[len(widest.levels or ()) - 1, np.ones(len(distinct))]
        self.df = (self.recipes @ widths).astype(int)

    def _gain(self, new: list[Variable], given: list[Variable]) -> tuple[bool, Array, Array]:
        """What `new` adds to `given`: whether the groups, plus one basis, minus another."""
        before, after = self._basis(given), self._basis(given + new)
        if self._factor in new or before.size == 0:
            return self._factor in new, after, before
        return False, orthonormal(after - before @ (before.T @ after)), before[:, :0]

    def _basis(self, terms: list[Variable]) -> Array:
        blocks = [_columns(term) for term in terms if term is not self._factor]
        columns = standardized(np.hstack([np.empty((self._count, 0)), *blocks]))
        if self.codes is not None and self._factor in terms:
            columns -= group_means(columns, self.codes)[self.codes]
        return orthonormal(columns)


def _columns(term: Variable) -> Array:
    values = term.values[:, None]
    return values if term.levels is None else values == np.arange(1, len(term.levels))
