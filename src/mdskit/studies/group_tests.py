"""The tests that a study runs on the distances. To add one, add it to `TESTS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import pandas as pd

from mdskit.compute.threads import workers
from mdskit.errors import InputError
from mdskit.pairs.distances import Distances
from mdskit.results.constrained_map import ConstrainedMap
from mdskit.results.map import Map
from mdskit.samples.variables import Variable
from mdskit.stats.anosim import run_anosim
from mdskit.stats.design import Design, complete_design
from mdskit.stats.permanova import Permanova, run_permanova
from mdskit.stats.permdisp import Permdisp, run_permdisp
from mdskit.stats.terms import Term
from mdskit.studies.depth import check_depth

MOST_TESTED = 20_000
"""A larger map may take seconds while its test takes minutes, so that one has to be asked for."""
PAIRED_GROUPS = range(3, 9)


class Finding(Protocol):
    def lines(self) -> list[str]: ...

    def to_json(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Request:
    """What to test. `groups` is among the `terms`, unless a formula left it out."""

    groups: Variable
    terms: list[Term]
    strata: Variable | None
    subject: Variable | None
    pairwise: bool | None
    anosim: bool
    permutations: int
    seed: int


@dataclass(eq=False)
class GroupTests:
    """What each test found, under its name in lower case, and why others did not run."""

    request: Request | None = None
    found: dict[str, Any] = field(default_factory=dict)
    untested: list[str] = field(default_factory=list)

    @property
    def row(self) -> int:
        """PERMANOVA's row for the groups, or else its first."""
        assert self.request is not None
        names = [term.name for term in self.found["permanova"].design.terms]
        return names.index(name) if (name := self.request.groups.name) in names else 0

    @cached_property
    def pairwise(self) -> pd.DataFrame | None:
        test: Permanova | None = self.found.get("permanova")
        if self.request is None or test is None or self.request.pairwise is False:
            return None
        name = self.request.groups.name
        factor = next((term.factor for term in test.design.terms if term.name == name), None)
        if factor is None or not (
            self.request.pairwise or len(factor.levels or ()) in PAIRED_GROUPS
        ):
            return None
        spread: Permdisp | None = self.found.get("permdisp")
        with workers():
            table = test.pairwise(name)
            if spread is None:
                return table
            return table.join(spread.pairwise()[["p", "p_adjusted"]].add_prefix("permdisp_"))


@dataclass(frozen=True)
class _Case:
    """`alone` has the groups as its only term. It is None for a gradient."""

    d: Distances
    design: Design
    alone: Design | None
    request: Request

    @property
    def counts(self) -> tuple[int, int]:
        return self.request.permutations, self.request.seed


TESTS: dict[str, Callable[[_Case], Finding | None]] = {
    "PERMANOVA": lambda case: run_permanova(case.design, "margin", *case.counts),
    "Depth": lambda case: check_depth(case.d.depths, case.design),
    "PERMDISP": lambda case: (
        None if case.alone is None else run_permdisp(case.alone, case.d.given_ids, *case.counts)
    ),
    "ANOSIM": lambda case: (
        run_anosim(case.alone, *case.counts) if case.alone and case.request.anosim else None
    ),
}
"""Each gives None where it does not apply, and raises InputError where it cannot run."""


def run_tests(m: Map, request: Request) -> GroupTests:
    """The others qualify PERMANOVA, so they run only if it does."""
    if m.distances is not None:
        m.distances.source.require_unchanged()
    tests = GroupTests(request)
    try:
        case = _case(m, request)
    except InputError as reason:
        return replace(tests, untested=[f"PERMANOVA was not run. {reason}"])
    for name, test in TESTS.items():
        try:
            if (finding := test(case)) is not None:
                tests.found[name.lower()] = finding
        except InputError as reason:
            tests.untested.append(f"{name} was not run. {reason}")
            if not tests.found:
                break
    return tests


def _case(m: Map, request: Request) -> _Case:
    d, conditions = _testable_distances(m), []
    terms, strata, subject = request.terms, request.strata, request.subject
    if isinstance(m, ConstrainedMap) and (own := m._design) is not None:
        # A test beside a dbRDA allows for what the map does.
        modelled = {term.name for term in own.terms}
        terms = [term for term in terms if term.name not in modelled]
        first = sorted(own.terms, key=lambda term: term.name != request.groups.name)
        names = {term.name for term in terms}
        terms += first
        conditions = [term for term in own.conditions if term.name not in names]
        strata, subject = strata or own.strata, subject or own.subject
    design = complete_design(d, terms, "PERMANOVA", strata, subject, conditions)
    alone = [term for term in design.terms if term.name == request.groups.name and term.factor]
    return _Case(
        d, design, replace(design, terms=alone[:1], conditions=[]) if alone else None, request
    )


def _testable_distances(m: Map) -> Distances:
    if m.method in ("indscal", "unfold"):
        raise InputError("It needs one matrix of distances, which this fit does not have.")
    if m.distances is None:
        raise InputError("It needs the input distances, which a saved map does not hold.")
    if len(m) > MOST_TESTED:
        raise InputError(
            f"It needs every pair, and n is over {MOST_TESTED:,}. mk.permanova(d, groups) runs it "
            "at any size."
        )
    return m.distances
