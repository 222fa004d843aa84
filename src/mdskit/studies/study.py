"""Everything known about a map's samples, worked out once for the summary, figures and report."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mdskit.arrays import Array
from mdskit.compute.threads import workers
from mdskit.errors import InputError, listing, require_choice, require_count
from mdskit.inputs import ColumnLike, FrameLike, TableLike
from mdskit.notebook import as_html
from mdskit.pairs.distances import Distances
from mdskit.results.map import Map
from mdskit.results.unfolding_map import UnfoldingMap
from mdskit.samples.ids import GivenIds
from mdskit.samples.metadata import Metadata
from mdskit.samples.table import as_table
from mdskit.samples.variables import Variable
from mdskit.stats.design import complete_design
from mdskit.stats.envfit import EnvFit, feature_scores, fit_variables
from mdskit.stats.gaussian import require_coverage
from mdskit.stats.outlines import KINDS, outline, outline_name
from mdskit.stats.permanova import Permanova, run_permanova
from mdskit.stats.permdisp import Permdisp, run_permdisp
from mdskit.stats.permute import p_text

MOST_TESTED = 20_000
"""A larger map may take seconds while its test takes minutes, so that one has to be asked for."""


@dataclass(eq=False, repr=False)
class Study:
    """A map with its metadata and tests, as `study` returns it.

    Pass it to `Map.plot` or `Map.save` as `study=`, so that the tests run only once.

    Attributes
    ----------
    m : Map
        The map that was studied.
    metadata : Metadata
        The known columns, in the order of the samples.
    groups, strata : Variable or None
        Each has a `name` and `values`, and `levels` unless it is a gradient.
    covariates, arrows : list of Variable
        What PERMANOVA allowed for, and what was fitted to the map.
    species : DataFrame or None
        Their places on the map, the most abundant first.
    ellipse : str
        How groups are outlined.
    coverage : float
        The ellipses' coverage, which was given as `level`.
    permanova : Permanova or None
        The test of the groups, if it ran.
    permdisp : Permdisp or None
        The test of their spread, if it ran.
    envfit : EnvFit or None
        The fit of `arrows` to all the map's axes.
    untested : list of str
        Why a test did not run.
    not_outlined : int or None
        The number of the group that holds an unfolding's columns.

    Examples
    --------
    >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [7, 5], [5, 6]])
    >>> found = mk.study(mk.classical(d), groups=list("aaabbb"))
    >>> round(found.permanova.r2, 2)
    0.92
    """

    m: Map
    metadata: Metadata
    groups: Variable | None
    strata: Variable | None
    covariates: list[Variable]
    arrows: list[Variable]
    species: pd.DataFrame | None
    ellipse: str
    coverage: float
    permanova: Permanova | None = None
    permdisp: Permdisp | None = None
    envfit: EnvFit | None = None
    untested: list[str] = field(default_factory=list)
    not_outlined: int | None = None

    def outlines(self, axes: list[int]) -> dict[int, Array | None]:
        """Each group's outline, for drawing.

        Parameters
        ----------
        axes : list of int
            Positions of one to three axes, from 0.

        Returns
        -------
        dict
            A line for each group's number. None if the group is too small or flat.
        """
        if self.groups is None or self.ellipse == "none":
            return {}
        points = self.m.coords[:, axes]
        return {
            group: outline(points[members], self.ellipse, self.coverage)
            for group, members in enumerate(self.groups.members())
            if group != self.not_outlined
        }

    def outline_name(self, dims: int) -> str:
        """What the outlines are, in words.

        Parameters
        ----------
        dims : int
            How many axes are shown.

        Returns
        -------
        str
        """
        return outline_name(self.ellipse, self.coverage, dims)

    def fitted(self, axes: list[int]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Arrows and centroids, fitted to some axes alone and in their units.

        Parameters
        ----------
        axes : list of int
            Positions of the axes, from 0.

        Returns
        -------
        tips, centroids : DataFrame
            Lengths are in proportion to the correlations, and as long as fits among the samples.
        """
        points = self.m.coords[:, axes]
        if not self.arrows or not np.ptp(points, axis=0).any():
            return pd.DataFrame(np.empty((0, len(axes)))), pd.DataFrame(np.empty((0, len(axes))))
        fit = fit_variables(points, self.arrows, self.strata, 0, 0)
        lengths = np.sqrt(fit.r2[fit.arrows.index])
        vectors, sides = fit.arrows.mul(lengths, axis=0), np.ptp(points, axis=0)
        room = 0.45 * np.maximum(sides, sides.max() / 3)
        tips = vectors / (np.max(abs(vectors.to_numpy()) / room, initial=0) or 1)
        tips += points.mean(axis=0)
        names = [f"{variable}: {level}" for variable, level in fit.centroids.index]
        return tips[lengths > 0], fit.centroids.set_axis(names)

    def notes(self) -> list[str]:
        """What became of the samples and groups."""
        notes = list(self.metadata.notes)
        if (groups := self.groups) is None:
            return notes
        if groups.levels is None:
            notes.append(
                f"{groups.name!r} is numeric, so it is taken as a gradient. If its numbers name "
                "groups, list it in categorical (--categorical)."
            )
        if lacking := np.count_nonzero(~groups.known):
            notes.append(
                f"Samples with no {groups.name!r} ({lacking:,}) are drawn in grey, and left out "
                "of outlines and tests."
            )
        if self.permanova is not None and (others := self.permanova.left_out - lacking):
            notes.append(f"Samples that lack a covariate or stratum ({others:,}) were not tested.")
        axes = list(range(self.m.dims if self.m.dims <= 3 else 2))
        outlines, levels = self.outlines(axes), groups.levels or []
        if bare := [levels[group] for group, line in outlines.items() if line is None]:
            flat = ["at one spot", "on one line", "in one plane"][len(axes) - 1]
            notes.append(
                f"No {self.outline_name(len(axes))} for {listing(bare, 10)}: it takes "
                f"{len(axes) + 1} or more samples, not all {flat}."
            )
        return notes

    def findings(self) -> list[str]:
        """The tests' results, or why there are none."""
        lines = [] if self.permanova is None else self.permanova.lines()
        if self.permanova is not None and self.strata is not None:
            lines.append(f"Samples were permuted within {self.strata.name!r}.")
        if self.permanova is not None and self.permdisp is not None:
            lines.append(self.permdisp.line())
            if max(self.permanova.p, self.permdisp.p) <= 0.05:
                lines.append("The groups differ in spread, which PERMANOVA also responds to.")
        if self.envfit is not None:
            lines += [
                f"Fit of {name!r} to the map: R² = {r2:.3g}, {p_text(p, self.envfit.permutations)}"
                for name, r2, p, _ in self.envfit.table.itertuples()
            ]
        return lines + self.untested

    def summary(self) -> list[str]:
        """The `notes` and then the `findings`, as `print` shows them.

        Returns
        -------
        list of str

        Examples
        --------
        >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [7, 5], [5, 6]])
        >>> found = mk.study(mk.classical(d), groups=list("aaabbb"))
        >>> found.summary()[0].split(":")[0]
        "PERMANOVA of 'groups'"
        """
        return self.notes() + self.findings()

    def __repr__(self) -> str:
        return "\n".join([f"Study of {len(self.m):,} samples", *self.summary()])

    def _repr_html_(self) -> str:
        tables = [test.table for test in (self.permanova, self.envfit) if test is not None]
        return as_html(repr(self), *tables)

    def to_json(self) -> dict[str, Any]:
        """The tests' results, in types that `json.dumps` takes.

        Returns
        -------
        dict
            An entry for each test that ran. A number that is missing or infinite is None.

        Examples
        --------
        >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [7, 5], [5, 6]])
        >>> found = mk.study(mk.classical(d), groups=list("aaabbb"))
        >>> list(found.to_json())
        ['permanova', 'permdisp']
        """
        found: dict[str, Any] = {}
        if (test := self.permanova) is not None:
            found["permanova"] = _fields(test, "f", "r2", "p", "by", "permutations", "seed") | {
                "strata": self.strata and self.strata.name,
                "left_out": test.left_out,
                "table": _records(test.table.rename_axis("term")),
            }
        if (spread := self.permdisp) is not None:
            names = "f", "p", "p_anova", "df", "center", "exact", "permutations"
            means = spread.group_means.to_dict()
            found["permdisp"] = _fields(spread, *names) | {"group_means": means}
        if (fit := self.envfit) is not None:
            found["envfit"] = _records(fit.table.join(fit.arrows).rename_axis("variable"))
        if self.untested:
            found["untested"] = self.untested
        return json.loads(json.dumps(found), parse_constant=lambda _: None)


def _fields(result: object, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.reset_index().to_dict("records")


def study(
    m: Map,
    *,
    metadata: FrameLike | None = None,
    groups: str | ColumnLike | None = None,
    strata: str | ColumnLike | None = None,
    covariates: str | Sequence[str] | FrameLike = (),
    arrows: str | Sequence[str] | FrameLike = (),
    categorical: str | Sequence[str] = (),
    species: TableLike | None = None,
    ellipse: str = "data",
    level: float = 0.95,
    permutations: int = 999,
    seed: int = 0,
    test: bool = True,
) -> Study:
    """Join metadata to a map by id, and test groups on the distances that it was made from.

    Parameters
    ----------
    m : Map
        The result of any method.
    metadata : DataFrame, optional
        What is known about the samples, joined by id. Unmatched samples are named in a note.
    groups : str or one value for each sample, optional
        A column of the metadata, or the values themselves. It colours the map, and is tested
        by PERMANOVA and PERMDISP. A numeric column is a gradient.
    strata : str or one value for each sample, optional
        Blocks within which samples are permuted.
    covariates : str, list of str or DataFrame, optional
        Columns to allow for in PERMANOVA.
    arrows : str, list of str or DataFrame, optional
        Columns to fit to the map: an arrow if numeric, else centroids.
    categorical : str or list of str, optional
        Columns whose numbers name groups.
    species : table, optional
        Abundances. The 40 most abundant are drawn at their weighted averages.
    ellipse : {"data", "mean", "hull", "none"}, default "data"
        How each group is outlined. "mean" is the confidence region for its mean.
    level : float, default 0.95
        The ellipses' coverage.
    permutations : int, default 999
        How many permutations each test uses.
    seed : int, default 0
        Seeds the permutations.
    test : bool, default True
        False skips the tests.

    Returns
    -------
    Study

    Examples
    --------
    >>> d = mk.distances([[0, 0], [1, 0], [0, 2], [5, 5], [7, 5], [5, 6]])
    >>> found = mk.study(mk.classical(d), groups=list("aaabbb"))
    >>> round(found.permanova.f, 1)
    45.2
    """
    require_choice("ellipse", ellipse, KINDS)
    require_coverage(level)
    permutations = require_count("permutations", permutations, 0)
    seed = require_count("seed", seed, 0)
    joint = isinstance(m, UnfoldingMap)  # metadata is about its rows or its columns, seldom both
    known = known_about(m.given_ids, len(m), m.distances, metadata, categorical, partial=joint)
    found = Study(
        m,
        known,
        known.one(groups, "groups"),
        known.one(strata, "strata", categorical=True),
        known.several(covariates, "covariates"),
        known.several(arrows, "arrows"),
        None if species is None else _species(m, species),
        ellipse,
        float(level),
    )
    if found.groups is None and (found.covariates or (found.strata and not found.arrows)):
        raise InputError("strata and covariates refine a test of groups. Give groups (--groups).")
    if found.groups is not None and not found.groups.known.any():
        raise InputError(f"No sample on the map has a value of {found.groups.name!r}.")
    with workers():
        if found.arrows:
            count = permutations if test else 0
            found.envfit = fit_variables(m.coords, found.arrows, found.strata, count, seed)
        if test and found.groups is not None:
            _test_groups(found, found.groups, permutations, seed)
    if isinstance(m, UnfoldingMap):
        _tell_rows_from_columns(found, m)
    return found


def known_about(
    given_ids: GivenIds, count: int, d: Any, metadata: Any, categorical: Any, partial: bool = False
) -> Metadata:
    """The columns that came with the distances, and then those of `metadata`."""
    known = Metadata(given_ids, count, categorical or (), partial)
    if (own := getattr(d, "metadata", None)) is not None:
        known.add(own if given_ids else own.reset_index(drop=True))
    if metadata is not None:
        known.add(metadata)
    known.several(known.categorical, "categorical")  # refuses a misspelt name
    return known


def _tell_rows_from_columns(found: Study, m: UnfoldingMap) -> None:
    """A joint map's columns are one more group, or the only other one."""
    is_column, groups = np.arange(len(m)) >= m.row_count, found.groups
    if groups is None:
        found.groups = Variable("", is_column.astype(int), ["Rows", "Columns"])
        found.ellipse = "none"
    elif groups.levels is not None and not groups.known[is_column].any():
        codes = np.where(is_column, len(groups.levels), groups.values)
        found.groups = Variable(groups.name, codes, [*groups.levels, "Columns"])
        found.not_outlined = len(groups.levels)


def as_study(m: Map, **options: Any) -> Study:
    """The ready one in `study=`, or a new one from the other options."""
    ready = options.pop("study", None)
    if ready is None:
        return study(m, **options)
    if options or not np.array_equal(ready.m.coords, m.coords):
        raise InputError("A ready study goes with its own map, and with no other study options.")
    return ready


def _species(m: Map, table: TableLike) -> pd.DataFrame:
    features = as_table(table)
    totals = np.asarray(features.values.sum(axis=0))
    scores = feature_scores(m, features).rename(index=str)
    return scores.iloc[np.argsort(totals, kind="stable")[::-1]].dropna()


def _test_groups(found: Study, groups: Variable, permutations: int, seed: int) -> None:
    if found.m.distances is not None:
        found.m.distances.source.require_unchanged()
    try:
        d = _testable_distances(found.m)
        design = complete_design(d, [groups, *found.covariates], found.strata, "PERMANOVA")
        found.permanova = run_permanova(design, "margin", permutations, seed)
        if groups.levels is not None:
            found.permdisp = run_permdisp(d, design, permutations, seed)
    except InputError as reason:
        skipped = "PERMANOVA" if found.permanova is None else "PERMDISP"
        found.untested.append(f"{skipped} was not run. {reason}")


def _testable_distances(m: Map) -> Distances:
    if m.method in ("indscal", "unfold"):
        raise InputError("It needs one matrix of distances, which this fit does not have.")
    if m.distances is None:
        raise InputError("It needs the input distances, which a saved map does not hold.")
    if m.approximate or len(m) > MOST_TESTED:
        why = "this fit used landmarks" if m.approximate else f"n is over {MOST_TESTED:,}"
        raise InputError(
            f"It needs every pair, and {why}. mk.permanova(d, groups) runs it at any size."
        )
    return m.distances
