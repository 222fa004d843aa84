"""Individual differences scaling: one space for several subjects, who each see it in their way."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.errors import InputError, listing, require_choice
from mdskit.methods.collapse import collapse_warning
from mdskit.methods.connected import require_connected
from mdskit.methods.diagnosis.base import Diagnosis
from mdskit.methods.diagnosis.listed import ListDiagnosis
from mdskit.methods.diagnosis.ratio import RatioDiagnosis
from mdskit.methods.job import Job, job_for
from mdskit.methods.orientation import positive_signs, to_principal_axes
from mdskit.methods.stress_fit import MAX_ITER, effort_for, ending, settling_for
from mdskit.methods.subjects_map import SubjectsDiagnosis, SubjectsMap
from mdskit.pairs.distances import Distances, as_distances, real_array
from mdskit.pairs.labels import as_labels, is_frame, join
from mdskit.pairs.source import Source, typical_size
from mdskit.pairs.stored import Square, kept, subset
from mdskit.solvers.disparities import level_for
from mdskit.solvers.pair_list import list_pairs
from mdskit.solvers.passes import Passes
from mdskit.solvers.search import (
    Effort,
    Found,
    best_descent,
    default_starts,
    root_mean_square_distance,
    search,
)
from mdskit.solvers.settling import Settling
from mdskit.solvers.stress import BandStress, ListStress, Stress
from mdskit.solvers.subjects import SubjectsLoss, common_axes

MODELS = ("indscal", "idioscal", "identity")
LEVELS = ("ratio", "interval", "ordinal")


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
    subjects = _subjects(matrices)
    sources = _matched(subjects, level)
    first = next(iter(subjects.values()))
    consensus = Distances.over(_consensus(sources), first.labels, _notes(subjects))
    with job_for(consensus, dims, seed, threads, progress) as job:
        job.settings.update(model=model, level=level, ties=ties)
        if dims >= len(consensus):
            raise InputError(f"dims must be below the number of samples, which is {len(first)}.")
        require_connected(consensus.source, None, consensus.labels)
        loss = SubjectsLoss([_stress(source, level, ties) for source in sources], model, dims)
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


def _subjects(matrices: Any) -> dict[str, Distances]:
    if is_frame(matrices):
        matrices = _split_long_table(matrices)
    if isinstance(matrices, str | Distances) or not isinstance(matrices, Iterable):
        raise InputError("Give a list of matrices, one a subject. For files, see mk.read_subjects.")
    by_name = matrices if isinstance(matrices, Mapping) else dict(enumerate(matrices, 1))
    if len(by_name) < 2:
        raise InputError("Give the matrices of two or more subjects. For one, use metric.")
    subjects = {}
    for name, matrix in zip(as_labels(by_name, what="subject"), by_name.values(), strict=True):
        try:
            subjects[name] = as_distances(matrix)
        except InputError as error:
            raise InputError(f"Subject {name!r}: {error}") from None
    return subjects


def _split_long_table(frame: Any) -> dict[str, Any]:
    from scipy.sparse import coo_array

    if frame.shape[1] != 4:
        raise InputError("A long table has four columns: subject, one id, the other, and value.")
    codes, ids = frame.iloc[:, 1:3].astype(str).stack().factorize()
    ends, values, split = codes.reshape(-1, 2), frame.iloc[:, 3].to_numpy(), {}
    for name, rows in frame.groupby(frame.iloc[:, 0].to_numpy(), sort=False).indices.items():
        try:
            pairs = coo_array((real_array(values[rows]), ends[rows].T), shape=(len(ids),) * 2)
            split[name] = Distances(pairs, ids=ids)
        except InputError as error:
            raise InputError(f"Subject {str(name)!r}: {error}") from None
    return split


def _matched(subjects: dict[str, Distances], level: str) -> list[Source]:
    """Each subject's dissimilarities, in the first one's order of samples."""
    (leader, first), sources = next(iter(subjects.items())), []
    n = len(first)
    require_memory(20 * n * n * len(subjects), "This many matrices", "Use fewer samples.")
    for name, own in subjects.items():
        if first.labels and own.labels and (odd := set(first.labels) ^ set(own.labels)):
            raise InputError(
                f"Subjects {leader!r} and {name!r} have different ids: only one has "
                f"{listing(sorted(odd))}. Give all the same ids, with NaN for pairs not judged."
            )
        order = join(first.labels, n, own.labels, len(own), f"subject {name!r}")
        source = (
            kept(own.source) if np.array_equal(order, np.arange(n)) else subset(own.source, order)
        )
        if n > 1 and typical_size(source) == 0:
            raise InputError(f"Subject {name!r} has no distance above zero. Leave it out.")
        if level != "ratio" and n > 2 and np.ptp(list_pairs(source).values) == 0:
            raise InputError(f"Subject {name!r} gave every pair the same value. Leave it out.")
        sources.append(source)
    return sources


def _notes(subjects: dict[str, Distances]) -> list[str]:
    first, *others = subjects.values()
    notes = [note for note in first.notes if all(note in own.notes for own in others)]
    missing = sum(own.source.missing for own in subjects.values())
    return notes + [f"Missing pairs ({missing:,} over all subjects) were left out."] * bool(missing)


def _consensus(sources: list[Source]) -> Square:
    """The root mean square over subjects, each at unit size."""
    total, count = np.zeros((2, sources[0].size, sources[0].size))
    for source in sources:
        squares = source.square(scale=1 / (typical_size(source) or 1)) ** 2
        known = ~np.isnan(squares)
        np.add(total, squares, out=total, where=known)
        count += known
    return Square(np.sqrt(total / np.where(count, count, np.nan)), int(np.sum(count == 0)) // 2)


def _stress(source: Source, level: str, ties: str) -> Stress:
    if level != "ratio":
        pairs = list_pairs(source)
        return ListStress(pairs, level_for(level, pairs, ties))
    # Subjects count equally when each one's mean square is exactly 1.
    rough = Passes(source, None, 1 / typical_size(source))
    _, _, squares, count = rough.residual_sums(np.zeros((0, source.size))).sum(axis=1)
    return BandStress(Passes(source, None, rough.scale * np.sqrt(count / squares)))


def _fit(job: Job, loss: SubjectsLoss, effort: Effort) -> Found:
    """From the metric map of the consensus. INDSCAL finds its axes from a free fit first."""
    dims, count = job.dims, len(loss.subjects)
    shared = BandStress(Passes(job.source))
    usual = Effort(min(default_starts(loss.size, True), 2 * effort.starts), MAX_ITER, 1e-4)
    coords, views = (
        search(shared, dims, usual, job.rng).coords,
        np.tile(np.eye(dims), (count, 1, 1)),
    )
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
        turn = np.eye(loss.dims)[:, np.argsort(-coords.var(axis=1), kind="stable")]
        return (turn * positive_signs(coords.T @ turn)).T @ coords, turn.T @ views @ turn
    metrics = views.swapaxes(1, 2) @ views
    average = _root(metrics.mean(axis=0))
    turn, _ = to_principal_axes((average @ coords).T)
    back = np.linalg.pinv(average) @ turn
    return turn.T @ average @ coords, _root(back.T @ metrics @ back)


def _root(matrices: Array) -> Array:
    values, vectors = np.linalg.eigh(matrices)
    return vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.swapaxes(-1, -2)


def _judge(stress: Stress, coords: Array) -> tuple[Diagnosis, Settling]:
    """How a subject's own map fits, and the rule that places new samples on it."""
    if isinstance(stress, ListStress):
        listed = ListDiagnosis(stress.pairs, stress.level, coords.T)
        return listed, settling_for(listed, coords, 1.0)
    assert isinstance(stress, BandStress)
    own = RatioDiagnosis(stress.passes, coords.T / stress.passes.scale).at_best_size()
    return own, Settling(coords, float(np.abs(coords).max() / np.abs(own.coords).max()))


def _check_collapse(job: Job, names: list[str], diagnoses: list[Diagnosis]) -> None:
    for name, diagnosis in zip(names, diagnoses, strict=True):
        if isinstance(diagnosis, ListDiagnosis) and (
            warning := collapse_warning(diagnosis, job.distances.labels)
        ):
            job.doubt(f"Subject {name!r}: {warning}")
            return
