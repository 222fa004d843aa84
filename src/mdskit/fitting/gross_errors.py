"""Noticing an ordinary fit that a few wrong dissimilarities dominate.

A remote sample also puts most of the stress into a few pairs, and those are no errors. So the
pairs must as well contradict the ways round by other samples, which true distances never do.
"""

import numpy as np

from mdskit.arrays import Array
from mdskit.fitting.job import Job
from mdskit.fitting.problem import Problem
from mdskit.fitting.stress_fit import Solution
from mdskit.results.diagnosis.base import Fitted
from mdskit.samples.ids import GivenIds, named
from mdskit.solvers.pair_list import PairList

_LEAST_STRESS, _LEAST_SAMPLES = 0.005, 10
_FEW, _DOMINANT, _DOMINANT_AMONG_FEW = 0.1, 0.82, 0.6
"""Normal residuals have 44% of their squares in the worst tenth, and road distances about 75%.

A sample with few known pairs gives way to an error, which spreads it over the others.
"""
_GLIMPSED_ROWS, _CHECKED_PAIRS = 12, 9


def gross_error_warning(
    job: Job, problem: Problem, solution: Solution, given_ids: GivenIds
) -> str | None:
    diagnosis, n = solution.diagnosis, problem.source.size
    if job.source.computed or job.distances.edges is not None or n < _LEAST_SAMPLES:
        return None  # what was computed here has no errors
    if not diagnosis.stress > _LEAST_STRESS or not _may_be_dominated(problem, solution):
        return None
    worst = diagnosis.worst(_CHECKED_PAIRS)
    worst = worst.pick(worst.misfit > worst.misfit[0] / 4)
    if np.mean(_break_triangles(problem, solution, worst)) <= 0.5:
        return None
    ends = (named(given_ids, [end]) for end in sorted([worst[0][0], worst[1][0]]))
    return (
        f"A few pairs dominate the stress and contradict the others, the worst being "
        f"{' and '.join(ends)}. If they are errors, they bend the map: robust=True (--robust) "
        "finds them and leaves them out."
    )


def _may_be_dominated(problem: Problem, solution: Solution) -> bool:
    """From a few rows, so that an ordinary fit pays next to nothing."""
    n, rule = problem.source.size, solution.rule
    if problem.is_sparse:
        pairs = solution.diagnosis.sample(20_000)
        targets, distances, weights = pairs.disparity, pairs.distance, pairs.weight
    else:
        rows, everyone = problem.source.some_rows(_GLIMPSED_ROWS if n > 100 else 50), slice(0, n)
        values = problem.source.block(rows, everyone)
        known = values > 0
        distances = rule.distances(rule.anchor_map.T[rows])[known]
        targets, weights = rule.targets(values[known], distances), np.ones(1)
        if problem.weights is not None:
            weights = problem.weights.block(rows, everyone)[known]
    misfit, size = np.sum(weights * (targets - distances) ** 2), np.sum(weights * distances**2)
    if 2 * misfit < solution.diagnosis.stress**2 * size:
        return True  # most of the stress is in pairs that these rows escaped
    if problem.level == "ratio" and len(targets):  # long errors swell the whole map
        ratios = targets / (distances + 1e-300)
        distances = distances * np.partition(ratios, len(ratios) // 2)[len(ratios) // 2]
    dominant = _DOMINANT_AMONG_FEW if problem.is_sparse else _DOMINANT
    # Errors that dwarf all else leave no map to have residuals from.
    return (
        _top_share(weights * (targets - distances) ** 2) > dominant or _top_share(targets**2) > 0.95
    )


def _top_share(squares: Array) -> float:
    squares = np.sort(squares[squares > 0])  # a free tie has no residual, and tells nothing
    return float(squares[int((1 - _FEW) * len(squares)) :].sum() / (squares.sum() or 1))


def _break_triangles(problem: Problem, solution: Solution, pairs: Fitted) -> Array:
    """Whether each is out of the bounds that third samples set, by a good part of its residual."""
    rule, everyone = solution.rule, slice(0, problem.source.size)
    listed = PairList(everyone.stop, pairs.first, pairs.second, pairs.dissimilarity)
    distances = rule.among_anchors(listed)
    own = rule.targets(pairs.dissimilarity.astype(float), distances)
    sides = []
    for end in (pairs.first.astype(np.intp), pairs.second.astype(np.intp)):
        values = problem.source.block(end, everyone).astype(float)
        targets = rule.targets(values, rule.distances(rule.anchor_map.T[end]))
        sides.append(np.where(np.isnan(values), np.nan, targets))
    breach = np.fmax(own[:, None] - sides[0] - sides[1], abs(sides[0] - sides[1]) - own[:, None])
    far_out = breach > 0.25 * np.abs(own - distances)[:, None]
    return far_out.sum(axis=1) > 0.1 * np.sum(~np.isnan(breach), axis=1)
