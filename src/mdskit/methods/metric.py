"""Metric scaling: a stress fit to the dissimilarities, or to a line or curve of them."""

from typing import Any

from mdskit.errors import require_choice
from mdskit.fitting.job import job_for
from mdskit.fitting.stress_fit import MAX_ITER
from mdskit.fitting.stress_map import Model, stress_map
from mdskit.results.map import Map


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
        return stress_map(job, "metric", model, init, landmarks)
