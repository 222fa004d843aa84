"""Running the stress solver on one set of pairs, and bringing its map to the right size."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, require_count
from mdskit.fitting.job import Job
from mdskit.fitting.problem import Problem
from mdskit.pairs.sources.stored import subset
from mdskit.results.diagnosis.base import Diagnosis
from mdskit.results.diagnosis.listed import ListDiagnosis
from mdskit.results.diagnosis.ratio import RatioDiagnosis
from mdskit.solvers import tuning
from mdskit.solvers.orientation import to_principal_axes
from mdskit.solvers.pair_list import list_pairs
from mdskit.solvers.passes import Passes
from mdskit.solvers.placement.least_stress import StressPlacement
from mdskit.solvers.stress.disparities import level_for
from mdskit.solvers.stress.objective import BandStress, ListStress
from mdskit.solvers.stress.search import Effort, SearchResult, search
from mdskit.solvers.stress.starts import unit_sized

MAX_ITER = 2000


def effort_for(job: Job, starts: int | None, usual: int, max_iter: int, tol: Any) -> Effort:
    if tol is not None and not (isinstance(tol, Real) and 0 <= float(tol) < 1):
        raise InputError(f"tol must be at least 0 and below 1, not {tol!r}.")
    effort = Effort(
        usual if starts is None else require_count("starts", starts),
        require_count("max_iter", max_iter),
        None if tol is None else max(float(tol), 1e-16),
    )
    job.settings.update(vars(effort))
    return effort


def ending(job: Job, found: SearchResult) -> dict[str, Any]:
    """How a search ended, as fields of the Map."""
    if not found.converged:
        job.warn(
            f"The fit has not converged after {found.iterations:,} iterations, so a better map may "
            "exist. Raise max_iter (--max-iter)."
        )
    return {
        "converged": found.converged,
        "n_iter": found.iterations,
        "starts": found.starts,
        "agreement": (found.agreeing, found.independent),
    }


def solve(
    job: Job, problem: Problem, effort: Effort, init: Array | None
) -> tuple[SearchResult, Diagnosis, StressPlacement]:
    """The best map, as (n, dims) at its final size; how well it fits; and how to add to it."""
    if problem.runs_in_bands:
        executor = job.executor if problem.source.size == job.source.size else None
        passes = Passes(problem.source, problem.weights, problem.scale, executor)
        found = _search(job, BandStress(passes), effort, init)
        diagnosis = RatioDiagnosis(passes, found.coords.T / problem.scale).at_best_size()
        rule = StressPlacement(
            np.ascontiguousarray(diagnosis.coords.T * problem.scale), problem.scale
        )
        return replace(found, coords=diagnosis.coords), diagnosis, rule

    pairs = list_pairs(problem.source, problem.weights)
    if init is None and problem.level == "ordinal":
        init = _nearly_exact_map(job, problem)
    level = level_for(problem.level, pairs, problem.ties)
    bands = None if pairs.is_sparse else Passes(problem.source, problem.weights, problem.scale)
    found = _search(job, ListStress(pairs, level, bands), effort, init)
    anchor_map, size = unit_sized(found.coords), 1.0
    if problem.level != "ordinal":
        size = pairs.best_size(anchor_map)
    lean = len(pairs) > tuning.FLOAT32_DIAGNOSIS_ABOVE_PAIRS and found.loss > 1e-4
    listed = ListDiagnosis(pairs, level, anchor_map.T * size, np.float32 if lean else np.float64)
    rule = (
        StressPlacement(anchor_map, 1 / size)
        if level.is_ratio
        else stress_placement_for(listed, anchor_map, size)
    )
    return replace(found, coords=anchor_map.T * size), listed, rule


def stress_placement_for(listed: ListDiagnosis, anchor_map: Array, size: float) -> StressPlacement:
    """The rule for a map that is `size` times `anchor_map`, through its fitted transform."""
    # Disparities are the distances' projection, which is shorter than the targets they settled on.
    return StressPlacement(anchor_map, 1.0, listed.curve(1 / size / (1 - listed.stress**2)))


def _search(
    job: Job, stress: BandStress | ListStress, effort: Effort, init: Array | None
) -> SearchResult:
    """n samples span at most n - 1 dimensions. Further axes are zero."""
    dims = min(job.dims, stress.size - 1)
    if init is not None and dims < job.dims:
        init = (init @ to_principal_axes(init)[0])[:, :dims]
    found = search(stress, dims, effort, job.rng, None if init is None else init.T)
    return replace(found, coords=np.pad(found.coords, ((0, job.dims - dims), (0, 0))))


def _nearly_exact_map(job: Job, problem: Problem) -> Array | None:
    """The metric map, if it all but fits. Ranks alone would fit as well with a distorted one."""
    source, rng = problem.source, job.rng.spawn(1)[0]
    effort, probe = Effort(2, 200, None), replace(job, rng=rng)
    if source.size > tuning.PROBE_SAMPLES and not problem.is_sparse:
        samples = np.sort(rng.choice(source.size, tuning.PROBE_SAMPLES, replace=False))
        few = subset(source, samples)
        if few.missing < tuning.PROBE_SAMPLES**2 / 4 and np.nanmax(few.matrix) > 0:
            glimpse = solve(
                probe, Problem(few, None, problem.scale, "ratio"), Effort(1, 20, 1e-3), None
            )[1]
            if glimpse.stress > 2 * tuning.NEARLY_EXACT_STRESS:
                return None
    found, diagnosis, _ = solve(probe, replace(problem, level="ratio"), effort, None)
    return found.coords if diagnosis.stress < tuning.NEARLY_EXACT_STRESS else None
