"""Every method in 1, 2, 3 and 10 dimensions, on awkward data. It has no targets."""

import warnings
from functools import partial

import numpy as np

import mdskit as mk
from benchmarks import data
from benchmarks.harness import SURVEY_SIZES, seconds_table, timed

DATA = {
    "clusters": lambda n: data.matrix(data.clusters(n, seed=11)),
    # The power keeps ten dimensions from fitting exactly.
    "heavy tails": lambda n: data.matrix(data.heavy_tails(n, seed=11)) ** 0.9,
    "ties": lambda n: data.ratings(n, seed=11),
    "graph": lambda n: data.graph_hops(n, seed=11),
    "duplicates": lambda n: data.matrix(np.tile(data.noisy_digits(n // 5, seed=11), (5, 1))),
}
METHODS = {"classical": mk.classical, "isomap": mk.isomap, "metric": mk.metric}
METHODS |= {"Sammon": partial(mk.metric, weights="sammon"), "nonmetric": mk.nonmetric}
METHODS |= {level: partial(mk.metric, level=level) for level in ("interval", "spline")}


def fit_times(n):
    for name, make in DATA.items():
        matrix = make(n)
        for dims in (1, 2, 3, 10):
            fits = (partial(method, matrix, dims=dims) for method in METHODS.values())
            yield f"{name}, {dims}-D", [timed(fit, seconds=1, most=2)[0] for fit in fits]


def run(sizes=SURVEY_SIZES) -> None:
    with warnings.catch_warnings(action="ignore"):
        for n in sizes:
            seconds_table(f"Seconds to fit {n:,} samples", METHODS, fit_times(n))
