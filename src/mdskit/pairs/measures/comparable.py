"""Warnings on new counts, which land near the middle of a map if they resemble nothing on it."""

from typing import Any

import numpy as np

from mdskit.pairs.measures.recipe import Recipe
from mdskit.samples.ids import named
from mdskit.samples.table import Table

DEPTH_RATIO = 3


def compares_amounts(recipe: Recipe) -> bool:
    return recipe.distance in ("braycurtis", "ruzicka") and recipe.preprocess not in (
        "proportions",
        "wisconsin",
    )


def warnings_on_new_rows(new: Table, fitted: Any, recipe: Recipe) -> list[str]:
    """`new` has the fitted columns first. `fitted` holds the rows that it is measured against."""
    warnings, width = [], recipe.feature_count
    if new.values.shape[1] > width:
        unknown = np.flatnonzero(_totals(new.values[:, width:]) > _totals(new.values) / 2)
        if len(unknown):
            warnings.append(
                f"Most of new sample {named(new.given_ids, unknown)} is in columns that the map "
                "was not fitted on, so its place says little. Check that the names match as "
                "written."
            )
    if compares_amounts(recipe) and recipe.preprocess != "standardize":
        depths, usual = _totals(new.values), _totals(fitted)
        odd = np.flatnonzero(
            (depths > DEPTH_RATIO * usual.max()) | (DEPTH_RATIO * depths < usual.min())
        )
        if len(odd):
            warnings.append(
                f"The total of new sample {named(new.given_ids, odd)} is far outside the fitted "
                f"totals ({usual.min():,.6g} to {usual.max():,.6g}), so its place may show "
                'sequencing depth. Fit with preprocess="proportions" (--preprocess proportions).'
            )
    return warnings


def _totals(values: Any) -> Any:
    return np.asarray(values.sum(axis=1, dtype=float)).ravel()
