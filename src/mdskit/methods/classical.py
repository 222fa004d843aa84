"""Classical scaling, also known as principal coordinates analysis (PCoA)."""

from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, require_choice
from mdskit.fitting.eigen_fit import leading_axes, on_own_axes, ratio_diagnosis, scaled, upright
from mdskit.fitting.job import EXACT_UP_TO, Job, job_for
from mdskit.pairs.distances import Distances
from mdskit.pairs.sources.batch import anchors_in
from mdskit.pairs.sources.features import Features
from mdskit.pairs.sources.stored import kept, subset
from mdskit.results.diagnosis.sampled import SampledDiagnosis
from mdskit.results.map import Map
from mdskit.results.spectrum import Spectrum
from mdskit.samples.containers import real_array
from mdskit.samples.ids import index_ids, join, named
from mdskit.solvers.orientation import positive_signs
from mdskit.solvers.placement.landmarks import Landmarks
from mdskit.solvers.placement.placer import Placer
from mdskit.solvers.spectral.gram import CORRECTIONS
from mdskit.solvers.spectral.pca import PcaPlacement, Scatter


def classical(
    d: Any,
    *,
    dims: int = 2,
    correction: str | None = None,
    sample_weights: Any = None,
    landmarks: int | str | None = "auto",
    backend: Any = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool | None = None,
) -> Map:
    """The leading eigenvectors of the double-centred squared distances.

    `correction` removes negative eigenvalues: "lingoes" adds a constant to the squared distances,
    "cailliez" to the distances. `sample_weights` has one positive weight for each sample.
    """
    require_choice("correction", correction, (None, *CORRECTIONS))
    with job_for(d, dims, seed, threads, progress, backend) as job:
        source = job.source
        if source.missing:
            raise InputError(
                f"Classical scaling needs all pairs; {source.missing:,} are missing (NaN). "
                "Use metric (mk.metric, or mdskit metric), which leaves them out, or give fill."
            )
        weights = _sample_weights(job, sample_weights)
        job.settings.update(correction=correction, sample_weights=weights is not None)
        euclidean = isinstance(source, Features) and source.is_euclidean
        chosen = job.landmarks(landmarks, euclidean or not isinstance(source, Features))
        if chosen is not None:
            return _from_landmarks(job, chosen, correction, weights)
        if isinstance(source, Features) and euclidean and _features_are_leaner(source):
            return _from_features(job, source, weights)
        source = kept(source)
        coords, classical_rule, spectrum, fit = scaled(job, source, weights, correction)
        placer = Placer.of(classical_rule, anchors_in(job.source, np.arange(source.size)), coords)
        diagnosis = ratio_diagnosis(job, source, coords)
        return upright(job, "classical", coords, placer, diagnosis, spectrum, fit)


def is_classical_map(d: Distances, coords: Array) -> bool:
    """Whether these are the classical coordinates. Most others fail a quick test of their axes."""
    spread = coords.T @ coords / (np.abs(coords).max() or 1) ** 2
    on_axes = np.allclose(spread, np.diag(spread.diagonal()), atol=1e-6 * len(coords))
    if d.source.missing or not on_axes or not spread.diagonal().all():
        return False
    found = classical(d, dims=coords.shape[1], progress=False).coords
    return np.allclose(found, coords * positive_signs(coords), atol=1e-5 * np.abs(found).max())


def _features_are_leaner(features: Features) -> bool:
    return features.size > EXACT_UP_TO or features.width <= features.size


def _sample_weights(job: Job, given: Any) -> Array | None:
    if given is None:
        return None
    weights, given_ids = real_array(given).astype(float), job.distances.given_ids
    if weights.ndim != 1:
        raise InputError(f"sample_weights needs one number a sample, not shape {weights.shape}.")
    theirs = index_ids(given.index) if hasattr(given, "iloc") else None
    weights = weights[join(given_ids, job.source.size, theirs, len(weights), "sample_weights")]
    bad = np.flatnonzero(~((weights > 0) & (weights < np.inf)))
    if len(bad):
        raise InputError(
            f"sample_weights must be positive and finite, unlike that of {named(given_ids, bad)}. "
            "To show a sample that does not shape the map, leave it out and place it with "
            "transform."
        )
    return weights


def _from_features(job: Job, features: Features, weights: Array | None) -> Map:
    job.require_spread()
    scatter = Scatter(features, weights, job.executor)
    eigen, fit = leading_axes(job, scatter)
    rule = PcaPlacement(scatter.mean, eigen.vectors.T * (eigen.values > 0))
    placer = Placer.of(rule, features.take(np.arange(0)), np.zeros((0, job.dims)))
    coords = placer.place(features, job.executor)
    spectrum = Spectrum(eigen.values, scatter, features.size)
    return upright(
        job, "classical", coords, placer, ratio_diagnosis(job, features, coords), spectrum, fit
    )


def _from_landmarks(
    job: Job, chosen: Landmarks, correction: str | None, weights: Array | None
) -> Map:
    stand_for = chosen.weights * (1 if weights is None else weights[chosen.samples])
    coords, classical_rule, spectrum, fit = scaled(
        job, subset(job.source, chosen.samples), stand_for, correction
    )
    placer = Placer.of(classical_rule, anchors_in(job.source, chosen.samples), coords)
    coords = job.place_all(placer, chosen)
    diagnosis = SampledDiagnosis(job.source, coords, chosen.samples)
    found = Map("classical", coords, diagnosis, placer, eigen=spectrum, **fit, **job.record())
    return on_own_axes(found, weights)
