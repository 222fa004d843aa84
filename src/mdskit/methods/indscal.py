"""Individual differences scaling: one space for several subjects, who each see it in their way."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import workers
from mdskit.errors import InputError, require_choice
from mdskit.fitting.collapse import collapse_warning
from mdskit.fitting.job import Job, job_for
from mdskit.fitting.stress_fit import MAX_ITER, effort_for, ending, stress_placement_for
from mdskit.fitting.subject_input import by_subject, consensus_of, matched_subjects, shared_notes
from mdskit.pairs.distances import Distances
from mdskit.results.diagnosis.base import Diagnosis
from mdskit.results.diagnosis.listed import ListDiagnosis
from mdskit.results.diagnosis.ratio import RatioDiagnosis
from mdskit.results.subjects_map import SubjectsDiagnosis, SubjectsMap
from mdskit.solvers.graph.components import require_connected
from mdskit.solvers.orientation import positive_signs, to_principal_axes
from mdskit.solvers.pair_list import list_pairs
from mdskit.solvers.passes import Passes
from mdskit.solvers.placement.least_stress import StressPlacement
from mdskit.solvers.stress.disparities import LEVELS, level_for
from mdskit.solvers.stress.indscal_loss import SubjectsLoss, common_axes
from mdskit.solvers.stress.objective import BandStress, ListStress, Stress
from mdskit.solvers.stress.search import Effort, SearchResult, best_descent, default_starts, search
from mdskit.solvers.stress.starts import root_mean_square_distance

MODELS = ("indscal", "idioscal", "identity")


def indscal(
    matrices: Iterable[Any] | Mapping[Any, Any],
    *,
    dims: int = 2,
    model: str = "indscal",
    level: str = "ratio",
    ties: str = "primary",
    starts: int | None = None,
    max_iter: int = MAX_ITER,
    tol: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> SubjectsMap:
    """A shared map from a list of matrices, a dict of them by subject, or a long table.

    Under "indscal" each subject stretches the axes, under "idioscal" it has any linear map, and
    under "identity" all see the same map. Each has its own transform, and all count equally.
    """
    require_choice("model", model, MODELS)
    require_choice("level", level, LEVELS)
    require_choice("ties", ties, ("primary", "secondary"))
    with workers(threads, progress):
        subjects = by_subject(matrices)
        first, matched = next(iter(subjects.values())), matched_subjects(subjects)
        average = consensus_of([*matched.values()])
    consensus = Distances.over(average, first.given_ids, shared_notes(subjects))
    with job_for(consensus, dims, seed, threads, progress) as job:
        job.settings.update(model=model, level=level, ties=ties)
        if dims >= len(consensus):
            raise InputError(f"dims must be below the number of samples, which is {len(first)}.")
        require_connected(consensus.source, None, consensus.given_ids)
        stresses = [_stress(name, own, level, ties) for name, own in matched.items()]
        loss = SubjectsLoss(stresses, model, dims)
        usual = int(np.clip(2e6 // loss.pair_count, 1, 16))
        found = _fit(job, loss, effort_for(job, starts, usual, max_iter, tol))
        coords, views = _standard_form(loss, found.coords)
        judged = [
            _judge(stress, view @ coords) for stress, view in zip(loss.subjects, views, strict=True)
        ]
        diagnoses, rules = map(list, zip(*judged, strict=True))
        _check_collapse(job, list(subjects), diagnoses)
        weights = views.swapaxes(1, 2) if model == "idioscal" else views.diagonal(0, 1, 2).copy()
        return SubjectsMap(
            "indscal",
            np.ascontiguousarray(coords.T),
            SubjectsDiagnosis(diagnoses),
            None,
            subjects=list(subjects),
            subject_weights=weights,
            subject_stress=np.array([diagnosis.stress for diagnosis in diagnoses]),
            subject_rules=rules,
            **ending(job, found),
            **job.record(),
        )


def _stress(name: str, own: Passes, level: str, ties: str) -> Stress:
    if level == "ratio":  # subjects count equally when each one's mean square is exactly 1
        squares, count = np.sum(own.totals(), axis=1)
        return BandStress(Passes(own.source, None, own.scale * np.sqrt(count / squares)))
    pairs = list_pairs(own.source)
    if own.size > 2 and np.ptp(pairs.values) == 0:
        raise InputError(f"Subject {name!r} gave every pair the same value. Leave it out.")
    return ListStress(pairs, level_for(level, pairs, ties))


def _fit(job: Job, loss: SubjectsLoss, effort: Effort) -> SearchResult:
    """From the metric map of the consensus. INDSCAL finds its axes from a free fit first."""
    dims, count = job.dims, len(loss.subjects)
    shared = BandStress(Passes(job.source))
    usual = Effort(min(default_starts(loss.size, True), 2 * effort.starts), MAX_ITER, 1e-4)
    coords = search(shared, dims, usual, job.rng).coords
    views = np.tile(np.eye(dims), (count, 1, 1))
    others = [
        search(shared, dims, Effort(1, 5, 1e-2), job.rng, None).coords
        for _ in range(effort.starts - 1)
    ]
    turned = [np.linalg.qr(job.rng.standard_normal((dims, dims)))[0] @ other for other in others]
    starts = [loss.packed(start, views) for start in [coords, *turned]]
    if loss.model == "indscal" and dims > 1:
        free = SubjectsLoss(loss.subjects, "idioscal", dims)
        rough = replace(effort, max_iter=8, tol=1e-3)
        found = best_descent(free, free.packed(coords, views)[None], rough)
        coords, views = free.unpacked(found.coords[None])
        starts[0] = loss.packed(*common_axes(coords[0], views[0]))
    return best_descent(loss, np.array(starts), effort)


def _standard_form(loss: SubjectsLoss, unknowns: Array) -> tuple[Array, Array]:
    """Each subject's map gets unit size, and the shared one is that of the average subject."""
    (coords,), (views,) = loss.unpacked(unknowns[None])
    coords = coords - coords.mean(axis=1, keepdims=True)
    views = views / root_mean_square_distance(views @ coords)[:, None, None]
    if loss.model == "indscal":
        sizes = np.sqrt(np.mean(views.diagonal(0, 1, 2) ** 2, axis=0))
        coords, views = coords * sizes[:, None], np.abs(views) / np.where(sizes, sizes, 1)
        rotation = np.eye(loss.dims)[:, np.argsort(-coords.var(axis=1), kind="stable")]
        return (
            rotation * positive_signs(coords.T @ rotation)
        ).T @ coords, rotation.T @ views @ rotation
    metrics = views.swapaxes(1, 2) @ views
    average = _root(metrics.mean(axis=0))
    rotation, _ = to_principal_axes((average @ coords).T)
    back = np.linalg.pinv(average) @ rotation
    return rotation.T @ average @ coords, _root(back.T @ metrics @ back)


def _root(matrices: Array) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.swapaxes(-1, -2)


def _judge(stress: Stress, coords: Array) -> tuple[Diagnosis, StressPlacement]:
    """How a subject's own map fits, and the rule that places new samples on it."""
    if isinstance(stress, ListStress):
        listed = ListDiagnosis(stress.pairs, stress.level, coords.T)
        return listed, stress_placement_for(listed, coords, 1.0)
    assert isinstance(stress, BandStress)
    own = RatioDiagnosis(stress.passes, coords.T / stress.passes.scale).at_best_size()
    return own, StressPlacement(coords, float(np.abs(coords).max() / np.abs(own.coords).max()))


def _check_collapse(job: Job, names: list[str], diagnoses: list[Diagnosis]) -> None:
    for name, diagnosis in zip(names, diagnoses, strict=True):
        if isinstance(diagnosis, ListDiagnosis) and (
            warning := collapse_warning(diagnosis, job.distances.given_ids)
        ):
            job.warn(f"Subject {name!r}: {warning}")
            return
