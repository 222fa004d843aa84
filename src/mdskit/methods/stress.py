"""Metric and non-metric scaling: one stress fit, at different levels of measurement."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, require_choice
from mdskit.methods.collapse import collapse_warning
from mdskit.methods.connected import loose_warning, require_connected
from mdskit.methods.diagnosis.base import Diagnosis
from mdskit.methods.diagnosis.listed import ListDiagnosis
from mdskit.methods.diagnosis.sampled import SampledDiagnosis
from mdskit.methods.given_map import starting_map
from mdskit.methods.job import Job, job_for
from mdskit.methods.map import Map
from mdskit.methods.orientation import onto, to_principal_axes
from mdskit.methods.stress_fit import MAX_ITER, Problem, effort_for, ending, solve
from mdskit.pairs.batch import anchors_in
from mdskit.pairs.labels import labels_at
from mdskit.pairs.source import Source
from mdskit.pairs.stored import Square, kept, subset
from mdskit.pairs.weights import is_sammon, sammon_weights, smallest_distance, weights_for
from mdskit.solvers.landmarks import Landmarks
from mdskit.solvers.placement import Placer
from mdskit.solvers.search import Found, default_starts
from mdskit.solvers.settling import Settling
from mdskit.solvers.starts import root_mean_square_distance


def metric(
    d: Any,
    *,
    dims: int = 2,
    level: str = "ratio",
    weights: Any = None,
    init: Any = None,
    starts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float | None = None,
    landmarks: int | str | None = "auto",
    backend: Any = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Map:
    """The map whose distances are closest to the dissimilarities. Missing pairs are left out.

    `level` is what may be done to the dissimilarities first: "ratio" keeps them, "interval" adds
    a constant, and "spline" bends them along a smooth rising curve. `weights` is a matrix, or
    "sammon" for 1 / dissimilarity. `init` is a map to start from, whose orientation is kept.
    A start ends when an iteration lowers the squared stress by less than `tol` of itself.
    """
    require_choice("level", level, ("ratio", "interval", "spline"))
    with job_for(d, dims, seed, threads, progress, backend) as job:
        job.settings["level"] = level
        model = Model(level, "primary", weights, starts, max_iter, tol)
        return _stress_map(job, "metric", model, init, landmarks)


def nonmetric(
    d: Any,
    *,
    dims: int = 2,
    ties: str = "primary",
    weights: Any = None,
    init: Any = None,
    starts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float | None = None,
    landmarks: int | str | None = "auto",
    backend: Any = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Map:
    """The map whose distances best keep the order of the dissimilarities (NMDS).

    "primary" `ties` may get different distances at no cost; "secondary" ones should stay equal.
    The other options are those of `metric`.
    """
    require_choice("ties", ties, ("primary", "secondary"))
    with job_for(d, dims, seed, threads, progress, backend) as job:
        job.settings["ties"] = ties
        model = Model("ordinal", ties, weights, starts, max_iter, tol)
        return _stress_map(job, "nonmetric", model, init, landmarks)


@dataclass
class Model:
    level: str
    ties: str
    weights: Any
    starts: int | None
    max_iter: int
    tol: float | None


def _stress_map(job: Job, method: str, model: Model, init: Any, landmarks: Any) -> Map:
    sammon = is_sammon(model.weights)
    weights = None if sammon else weights_for(job.distances, model.weights)
    job.settings.update(weights="sammon" if sammon else weights and "matrix", init=init is not None)
    if job.source.missing:
        job.notes.append(f"Missing pairs ({job.source.missing:,}) were left out of the fit.")
    start, given = (None, None) if init is None else starting_map(job.distances, init, job.dims)
    chosen = job.landmarks(landmarks, exact_is_cheap=bool(job.source.missing or weights))
    if chosen is not None and weights is not None:
        raise InputError("Landmarks cannot honour a matrix of weights. Use landmarks=None.")

    found, diagnosis, placer = _fit(job, model, weights, chosen, start)
    coords = found.coords
    if chosen is not None:
        coords = job.place_all(placer, chosen)
        if model.level == "ordinal":
            size = root_mean_square_distance(coords.T)
            coords, placer = coords / size, placer.resized(1 / size)
        assert isinstance(placer.rule, Settling)
        diagnosis = SampledDiagnosis(
            job.source, coords, chosen.samples, model.level, model.ties, placer.rule.sammon_least
        )
    fitted = Map(method, coords, diagnosis, placer, **ending(job, found), **job.record())
    if start is None:
        return fitted.moved(*to_principal_axes(coords))
    turn, _ = onto(start[given], coords[given])
    return fitted.moved(turn, -coords.mean(axis=0) @ turn)


def _fit(
    job: Job, model: Model, weights: Source | None, chosen: Landmarks | None, start: Array | None
) -> tuple[Found, Diagnosis, Placer]:
    """Of all the samples, or of the landmarks alone."""
    samples, labels, importance = np.arange(job.source.size), job.distances.labels, None
    if chosen is not None:
        samples, importance = chosen.samples, chosen.uneven_weights
        labels = labels_at(labels, samples)
    source = kept(job.source) if chosen is None else subset(job.source, samples)
    require_connected(source, weights, labels)
    job.require_spread()
    if warning := loose_warning(source, job.dims, labels):
        job.doubt(warning)
    least = _sammon_least(job, source, model) if is_sammon(model.weights) else None
    problem = Problem(
        source, _all_weights(source, weights, least, importance), model.level, model.ties
    )
    usual = default_starts(source.size, model.level == "ratio") if start is None else 1
    effort = effort_for(job, model.starts, usual, model.max_iter, model.tol)

    found, diagnosis, rule = solve(job, problem, effort, None if start is None else start[samples])
    if isinstance(diagnosis, ListDiagnosis) and (warning := collapse_warning(diagnosis, labels)):
        job.doubt(warning)
    rule.sammon_least, rule.anchor_weights = least, importance
    if chosen is not None:
        # Long steps add noise as far as the distances disagree, and otherwise only speed.
        rule.rough_heat = 0.6 if diagnosis.stress < 0.05 else 0.1
    placer = Placer.of(rule, anchors_in(job.source, samples), rule.anchors.T)
    return found, diagnosis, placer.resized(np.abs(found.coords).max() / np.abs(rule.anchors).max())


def _sammon_least(job: Job, source: Source, model: Model) -> float:
    """Near-duplicates count as this far apart. A free transform would part them to gain weight."""
    return max(smallest_distance(source), (1e-6 if model.level == "ratio" else 0.02) / job.scale)


def _all_weights(
    source: Source, weights: Source | None, sammon_least: float | None, importance: Array | None
) -> Source | None:
    """The user's weights or Sammon's, times those of landmarks that stand for unequal numbers."""
    if sammon_least is not None:
        weights = kept(sammon_weights(source, sammon_least))
    if importance is None:
        return weights
    return Square(np.outer(importance, importance) * (1 if weights is None else weights.square()))
