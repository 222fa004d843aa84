"""The samples that a test of groups can use, with their terms and strata."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdskit.arrays import Array, Selection
from mdskit.errors import InputError
from mdskit.pairs.distances import Distances
from mdskit.pairs.sources.source import Source
from mdskit.samples.variables import Variable, grouping

FIXED_BY_STRATA = "it never varies within a stratum. Drop strata (--strata), or choose others."


@dataclass(frozen=True, eq=False)
class Design:
    """`terms` and `strata` have a value for each of `samples`, which are positions in `source`."""

    source: Source
    samples: Array
    terms: list[Variable]
    strata: Array | None

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def left_out(self) -> int:
        return self.source.size - len(self)

    def among(self, chosen: Array) -> Design:
        strata = None if self.strata is None else self.strata[chosen]
        terms = [term.among(chosen) for term in self.terms]
        return Design(self.source, self.samples[chosen], terms, strata)

    def block(self, rows: slice, columns: slice) -> Array:
        return self.source.block(self._selection(rows), self._selection(columns))

    def _selection(self, span: slice) -> Selection:
        return self.samples[span] if self.left_out else span

    def is_fixed(self, term: Variable) -> bool:
        """Whether no permutation within the strata can change the term."""
        if self.strata is None:
            return False
        _, first, stratum = np.unique(self.strata, return_index=True, return_inverse=True)
        return bool(np.all(term.values == term.values[first][stratum]))


def complete_design(d: Distances, terms: list[Variable], strata: Any, test: str) -> Design:
    """The samples that have a value for every term, and a stratum."""
    d.source.require_unchanged()
    require_complete(d, test)
    blocks = None if strata is None else as_strata(strata, d)
    needed = terms if blocks is None else [*terms, blocks]
    samples = np.flatnonzero(np.all([variable.known for variable in needed], axis=0))
    everyone = Design(d.source, np.arange(len(d)), terms, None if blocks is None else blocks.values)
    design = everyone.among(samples)
    for term in design.terms:
        if len(np.unique(term.values)) < 2:
            raise InputError(
                f"{term.name!r} does not vary among the {len(design):,} samples with complete "
                f"values. {test} needs two or more groups."
            )
    return design


def as_strata(strata: Any, d: Distances) -> Variable:
    return (
        strata if isinstance(strata, Variable) else grouping(strata, d.given_ids, len(d), "strata")
    )


def require_complete(d: Distances, test: str) -> None:
    if d.source.missing:
        raise InputError(
            f"{test} needs every distance, and pairs are missing ({d.source.missing:,}). "
            "Leave out the samples concerned, or give those pairs a value with fill (--fill)."
        )


def require_replicates(residual_df: int, test: str) -> None:
    if residual_df < 1:
        raise InputError(
            f"{test} needs more samples than groups and terms, to measure the variation within "
            "groups. Use fewer groups; to test a numeric variable, give it as a frame's column."
        )


def left_out_text(count: int) -> str:
    return f"; {count:,} left out for a missing value" if count else ""
