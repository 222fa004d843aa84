"""A robust fit: Cauchy weights find the gross errors, and the other pairs are fitted as usual."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.list_kernels import spread_to_matrix
from mdskit.compute.threads import each, spans
from mdskit.fitting.job import Job
from mdskit.fitting.judge import Judge
from mdskit.fitting.problem import Problem, is_mappable
from mdskit.fitting.stress_fit import Solution
from mdskit.pairs.sources.source import typical_size
from mdskit.pairs.sources.stored import KnownPairs, Square
from mdskit.samples.ids import named
from mdskit.solvers import tuning
from mdskit.solvers.noise import cauchy_weights
from mdskit.solvers.pair_list import PairList, list_pairs
from mdskit.solvers.placement.gross_errors import residuals_at, without_outliers
from mdskit.solvers.stress.search import Effort

Solver = Callable[[Job, Problem, Effort, Array | None], Solution]

_REWEIGHTINGS, _SEARCHES, _TRIMMINGS = 30, 4, 5
_SETTLED = 0.1
_JUDGED_AT_ONCE, _FREED_CELLS = 2**16, 2**17


class Robust(NamedTuple):
    problem: Problem
    """Without the outliers."""
    solution: Solution
    outliers: PairList
    judged: PairList
    """Some pairs that stand for all of them, outliers included."""


def robust_fit(
    solve: Solver, job: Job, problem: Problem, effort: Effort, init: Array | None
) -> Robust:
    """`solve` is the fit for least squares, on a plane or a sphere."""
    pairs = list_pairs(problem.source, problem.weights)
    some = pairs.thinned(tuning.PARTNERS_WHEN_THINNED, job.rng)
    solution = solve(job, _clipped(problem, pairs, some), replace(effort, tol=1e-4), init)
    solution = _reweighted(solve, job, problem, some, solution)
    searches = init is None and (problem.is_sparse or effort.starts > 2)
    out, judged = np.zeros(0, bool), solution
    for turn in range(_TRIMMINGS + _SEARCHES * searches):
        before, out = out, _outlying(pairs, Judge.of(judged.rule, some, problem.level))
        if turn and np.count_nonzero(out != before) <= 1e-2 * len(pairs) * (some is not pairs):
            out = before
            break
        trimmed = _without(problem, pairs, out)
        # Errors may have led the first search astray, so where minima are many there are more.
        again = searches and turn < _SEARCHES and is_mappable(trimmed.source)
        own = effort if again else replace(effort, starts=1, races=False)
        judged = solution = solve(job, trimmed, own, judged.found.coords)
        if again and problem.is_sparse:  # a part that has unfolded takes back its good pairs
            judged = _reweighted(solve, job, problem, some, solution)
    outliers = pairs.pick(np.flatnonzero(out))
    _warn_of_doubtful_samples(job, pairs, outliers)
    return Robust(trimmed, solution, outliers, some)


def _clipped(problem: Problem, pairs: PairList, some: PairList) -> Problem:
    """For the start, no pair is longer than a usual way round by a third sample.

    True distances never are: most samples are within one end's median, and most within the other's.
    """
    ends, values = np.r_[some.first, some.second], np.tile(some.values, 2)
    order = np.argsort(values)
    order = order[np.argsort(ends[order], kind="stable")]
    counts = np.bincount(ends, minlength=pairs.size)
    medians = values[order[counts.cumsum() - (counts + 1) // 2]]
    medians = np.maximum(medians, 0.1 * values.mean() if not medians.all() else 0)
    if isinstance(source := problem.source, KnownPairs):
        limits = medians[source.first] + medians[source.second]
        return replace(problem, source=replace(source, values=np.minimum(source.values, limits)))
    matrix = source.square()

    def clip(rows: slice) -> None:
        np.minimum(matrix[rows], medians[rows, None] + medians, out=matrix[rows])

    each(clip, spans(pairs.size, 1 + _JUDGED_AT_ONCE // pairs.size))
    scale = 1 / float(np.sqrt(np.mean(np.minimum(values, 2 * medians[ends]) ** 2)))
    return replace(problem, source=Square(matrix, source.missing), scale=scale)


def _reweighted(
    solve: Solver, job: Job, problem: Problem, pairs: PairList, solution: Solution
) -> Solution:
    """Short descents, each under the weights that the last one's residuals give."""
    source = KnownPairs(pairs.size, pairs.first, pairs.second, pairs.values)
    effort, weights = Effort(1, 20 if problem.is_sparse else 4, 1e-3), np.zeros(len(pairs))
    for _ in range(_REWEIGHTINGS):
        before, judge = weights, Judge.of(solution.rule, pairs, problem.level)
        weights = cauchy_weights(judge.scores(pairs))
        if np.mean(np.abs(weights - before) > _SETTLED) < 0.01:
            if (moved := _freed(problem, judge, pairs, weights)) is None:
                break
            judge = replace(judge, rule=replace(judge.rule, anchor_map=moved))
            weights = cauchy_weights(judge.scores(pairs))
        own = replace(source, values=weights * (1 if pairs.weights is None else pairs.weights))
        weighted = replace(problem, source=source, weights=own)
        solution = solve(job, weighted, effort, judge.rule.anchor_map.T)
    return solution


def _freed(problem: Problem, judge: Judge, pairs: PairList, weights: Array) -> Array | None:
    """The map with stuck samples placed afresh, if any then has fewer pairs against it."""
    usual, rule = replace(pairs, weights=weights).sample_weights() / pairs.counts(), judge.rule
    stuck = np.argsort(usual)[: np.count_nonzero(usual < 0.8 * np.median(usual))]
    if not len(stuck := stuck[: 1 + _FREED_CELLS // pairs.size]):
        return None
    tile = problem.source.block(stuck, slice(0, pairs.size)).astype(float)
    tile[np.arange(len(stuck)), stuck] = np.nan
    points = rule.place(without_outliers(tile, rule, judge.noise))
    old, new = (
        np.nanmean(cauchy_weights(judge.noise.scores(*residuals_at(tile, at, rule))), axis=1)
        for at in (rule.anchor_map.T[stuck], points)
    )
    if not (better := new > old + 0.1).any():
        return None
    moved = rule.anchor_map.copy()
    moved[:, stuck[better]] = points[better].T
    return moved


def _outlying(pairs: PairList, judge: Judge) -> Array:
    """A mask. Each sample keeps enough of its best pairs to be held in place."""
    parts = spans(len(pairs), _JUDGED_AT_ONCE)
    scores = np.concatenate(each(lambda part: judge.scores(pairs.pick(part)), parts))
    out, needed = scores > judge.noise.cutoff, len(judge.rule.anchor_map) + 1
    kept = pairs.counts() - pairs.pick(np.flatnonzero(out)).counts()
    for sample in np.flatnonzero(kept < needed):
        own = np.flatnonzero((pairs.first == sample) | (pairs.second == sample))
        out[own[np.argsort(scores[own])[:needed]]] = False
    return out


def _without(problem: Problem, pairs: PairList, out: Array) -> Problem:
    if problem.is_sparse:
        kept = pairs.pick(~out)
        source = KnownPairs(kept.size, kept.first, kept.second, kept.values)
        weights = None if kept.weights is None else replace(source, values=kept.weights)
        return replace(problem, source=source, weights=weights)
    if not out.any():
        return problem
    gone, matrix = pairs.pick(np.flatnonzero(out)), problem.source.square()
    spread_to_matrix(gone.first, gone.second, np.full(len(gone), np.nan), matrix)
    rest = Square(matrix, problem.source.missing + len(gone))
    return replace(problem, source=rest, scale=1 / (typical_size(rest) or 1 / problem.scale))


def _warn_of_doubtful_samples(job: Job, pairs: PairList, outliers: PairList) -> None:
    if len(doubtful := np.flatnonzero(outliers.counts() > pairs.counts() / 2)):
        job.warn(
            f"Most distances of sample {named(job.distances.given_ids, doubtful)} are outliers, "
            "so its place is doubtful. Check it, or leave it out."
        )
