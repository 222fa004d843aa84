"""A stress map that is robust, has fixed samples, lies on a sphere, or follows other variables."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.errors import InputError, require_choice
from mdskit.fitting.axes_from import External, along_variables
from mdskit.fitting.fixed import around_fixed, around_fixed_on_sphere, known_places
from mdskit.fitting.gross_errors import gross_error_warning
from mdskit.fitting.init import starting_directions, starting_map
from mdskit.fitting.job import Job
from mdskit.fitting.judge import Judge
from mdskit.fitting.robust import robust_fit
from mdskit.fitting.sphere import solve_on_sphere, warn_of_poor_sphere
from mdskit.fitting.stress_fit import Solution, ending, solve
from mdskit.fitting.stress_map import Model, finish, given_weights, posed, stress_map
from mdskit.pairs.sources.batch import anchors_in
from mdskit.pairs.sources.stored import KnownPairs
from mdskit.results.map import Map
from mdskit.results.restricted_map import RestrictedMap
from mdskit.solvers.orientation import facing, onto, to_principal_axes, turned_onto
from mdskit.solvers.placement.placer import Placer

_BYTES_PER_PAIR = 90


@dataclass
class Restrictions:
    robust: bool = False
    fixed: Any = None
    geometry: str = "flat"
    axes_from: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.robust, bool | np.bool_):
            raise InputError(f"robust must be True or False, not {self.robust!r}.")
        require_choice("geometry", self.geometry, ("flat", "sphere"))
        self.robust, self.on_sphere = bool(self.robust), self.geometry == "sphere"

    @property
    def used(self) -> list[str]:
        return [own.name for own in fields(self) if _differs(getattr(self, own.name), own.default)]

    def require_compatible(self, job: Job, landmarks: Any) -> None:
        if "axes_from" in (used := self.used) and len(both := set(used) - {"robust"}) > 1:
            raise InputError(
                f"axes_from decides every coordinate, so it cannot be combined with "
                f"{min(both - {'axes_from'})}. Leave one of them out."
            )
        if landmarks not in (None, "auto"):
            raise InputError(
                f"A fit with {used[0]} uses all of the pairs, so it takes no landmarks. Leave them "
                "out, or fit some of the samples and place the others with transform."
            )
        if not job.executor.is_local:
            raise InputError(
                f"A fit with {used[0]} runs on this machine alone, so backend (--scheduler) would "
                "do nothing. Leave it out."
            )
        n = job.source.size
        if self.on_sphere and n < job.dims + 2:
            raise InputError(
                f"It takes {job.dims + 2} samples to find a sphere's radius, and there are {n}."
            )
        count = len(job.source.values) if isinstance(job.source, KnownPairs) else n * n // 2
        require_memory(
            count * (_BYTES_PER_PAIR if self.robust or self.on_sphere else 4),
            f"A fit of {n:,} samples with {used[0]}",
            "Fit some of them (Distances.subset), and place the others with transform.",
        )


def _differs(value: Any, default: Any) -> bool:
    return value is not None if default is None else bool(value != default)


def restricted_map(
    job: Job, method: str, model: Model, init: Any, landmarks: Any, wanted: Restrictions
) -> Map:
    """Gross errors are judged on a free map, since a constraint's own misfit is no error."""
    if not wanted.used:
        return stress_map(job, method, model, init, landmarks)
    wanted.require_compatible(job, landmarks)
    sphere, d = wanted.on_sphere, job.distances
    known = None if wanted.fixed is None else known_places(job, wanted.fixed, sphere)
    external = None if wanted.axes_from is None else External.read(job, wanted.axes_from)
    read_start = starting_directions if sphere else starting_map
    start, given = (None, None) if init is None else read_start(d, init, job.dims)
    job.settings.update(landmarks=None, init=init is not None)
    problem, effort, sammon = posed(job, model, given_weights(job, model), None, init is not None)

    free, robust = solve_on_sphere if sphere else solve, None
    if wanted.robust:
        robust = robust_fit(free, job, problem, effort, start)
        problem, solution = robust.problem, robust.solution
    elif external is None:
        solution = free(job, problem, effort, start)
        if warning := gross_error_warning(job, problem, solution, d.given_ids):
            job.warn(warning)
    if external is not None:
        guess = start if robust is None or start is not None else solution.found.coords
        solution = along_variables(job, problem, effort, guess, external)
    if known is not None:
        hold = around_fixed_on_sphere if sphere else around_fixed
        solution = hold(job, problem, effort, solution, known)
    if sphere:
        warn_of_poor_sphere(job, problem.level, solution)
    finish(job, solution, sammon, d.given_ids)

    coords, placer = solution.found.coords, _placer(job, solution)
    own = ending(job, solution.found)
    if robust is not None:
        placer.noise = Judge.of(solution.rule, robust.judged, problem.level).noise
        own["_outliers"] = np.array([robust.outliers.second, robust.outliers.first])
        own["_outlying_values"] = robust.outliers.values
        job.settings["robust"] = True
    if sphere:
        own["radius"], job.settings["geometry"] = float(np.linalg.norm(coords[0])), "sphere"
    if known is not None:
        own["_fixed"], job.settings["fixed"] = np.sort(known.samples), len(known.samples)
    if external is not None:
        own["_predictors"], own["_coefficients"] = (
            external.predictors,
            external.coefficients(coords),
        )
        job.settings["axes_from"] = external.predictors.names
    m = RestrictedMap(method, coords, solution.diagnosis, placer, **job.record(), **own)
    return m if known is not None else m._moved(*_orientation(coords, start, given, sphere))


def _placer(job: Job, solution: Solution) -> Placer:
    """The rule's map is the final one, but for a size and a shift."""
    anchors, coords = solution.rule.anchor_map.T, solution.found.coords
    size = np.sqrt(coords.var(axis=0).sum() / anchors.var(axis=0).sum())
    placer = Placer.of(solution.rule, anchors_in(job.source, np.arange(len(coords))), anchors)
    shift = coords.mean(axis=0) - size * anchors.mean(axis=0)
    return placer.resized(size).moved(np.eye(len(shift)), shift)


def _orientation(
    coords: Array, start: Array | None, given: Array | None, sphere: bool
) -> tuple[Array, Array]:
    if sphere:
        rotation = facing(coords) if start is None else turned_onto(start[given], coords[given])
        return rotation, np.zeros(len(rotation))
    if start is None:
        return to_principal_axes(coords)
    rotation, _ = onto(start[given], coords[given])
    return rotation, -coords.mean(axis=0) @ rotation
