"""What classical scaling and Isomap share: solving for the axes, and making a Map of them."""

from dataclasses import replace
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.methods.diagnosis.base import Diagnosis
from mdskit.methods.diagnosis.ratio import RatioDiagnosis
from mdskit.methods.diagnosis.sampled import SampledDiagnosis
from mdskit.methods.job import EXACT_UP_TO, Job
from mdskit.methods.map import Map
from mdskit.methods.orientation import positive_signs, to_principal_axes
from mdskit.methods.spectrum import Spectrum
from mdskit.pairs.source import Source
from mdskit.solvers.eigen import Eigenpairs, Operator, leading_pairs
from mdskit.solvers.gram import Gower, Gram, axes, corrected_source, correction_constant, positive
from mdskit.solvers.passes import Passes
from mdskit.solvers.placement import Placer


def leading_axes(job: Job, operator: Operator) -> tuple[Eigenpairs, dict[str, Any]]:
    """The leading pairs, padded with zeros to `dims`, and how the search ended."""
    pairs = leading_pairs(operator, job.dims, job.rng)
    lacking = job.dims - len(pairs.values)
    pairs.values = np.pad(positive(pairs.values), (0, lacking))
    pairs.vectors = np.pad(pairs.vectors, ((0, lacking), (0, 0)))
    if not pairs.values.all():
        found = np.count_nonzero(pairs.values)
        job.doubt(
            f"Only {found} of the {job.dims} axes {'has' if found == 1 else 'have'} a positive "
            f"eigenvalue, so the rest are zero. Use dims={found} (--dims {found})."
        )
    if not pairs.converged:
        job.doubt("The axes have not converged, because their eigenvalues are too nearly equal.")
    return pairs, {"n_iter": pairs.steps, "converged": pairs.converged}


def scaled(
    job: Job, source: Source, weights: Array | None = None, correction: str | None = None
) -> tuple[Array, Gower, Spectrum, dict[str, Any]]:
    """Classical scaling of any source: coordinates, the rule for new samples, and eigenvalues."""
    constant = correction_constant(source, job.scale, correction, job.rng) if correction else 0.0
    if correction:
        job.settings["constant"] = constant
        job.notes.append(f"The {correction.title()} correction's constant is {constant:.6g}.")
        source = corrected_source(source, correction, constant)
    executor = job.executor if source.size == job.source.size else None
    gram = Gram(Passes(source, None, job.scale, executor), weights)
    pairs, fit = leading_axes(job, gram)
    coords, gower = axes(gram, pairs)
    spectrum = Spectrum(pairs.values / job.scale**2, gram, source.size, job.scale**-2)
    return coords, replace(gower, correction=correction, constant=constant), spectrum, fit


def ratio_diagnosis(job: Job, source: Source, coords: Array) -> Diagnosis:
    """Exact, unless that would mean computing more distances than the fit did."""
    if source.computed and source.size > 2 * EXACT_UP_TO:
        return SampledDiagnosis(source, coords)
    return RatioDiagnosis(Passes(source, None, job.scale), coords)


def upright(
    job: Job,
    method: str,
    coords: Array,
    placer: Placer,
    diagnosis: Diagnosis,
    spectrum: Spectrum,
    fit: dict[str, Any],
) -> Map:
    """The map, with the largest entry of each axis positive."""
    found = Map(method, coords, diagnosis, placer, eigen=spectrum, **fit, **job.record())
    return found.moved(np.diag(positive_signs(coords)), np.zeros(job.dims))


def on_own_axes(found: Map, weights: Array | None = None) -> Map:
    """Turn a landmark map to the axes of all its samples, and take its eigenvalues from them."""
    found = found.moved(*to_principal_axes(found.coords, weights))
    assert found.eigen is not None
    found.eigen.leading = np.sum(found.coords.T**2 * (1 if weights is None else weights), axis=1)
    return found
