"""Non-metric scaling (NMDS): a stress fit to the order of the dissimilarities."""

from typing import Any

from mdskit.errors import require_choice
from mdskit.fitting.job import job_for
from mdskit.fitting.stress_fit import MAX_ITER
from mdskit.fitting.stress_map import Model, stress_map
from mdskit.results.map import Map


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
        return stress_map(job, "nonmetric", model, init, landmarks)
