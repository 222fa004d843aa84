"""Every method and the steps around it, on data that nothing was tuned to. It has no targets."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import mdskit as mk
from benchmarks import data
from benchmarks.harness import timed

DATA = {
    "clusters": lambda n: data.matrix(data.clusters(n, seed=7)),
    "heavy tails": lambda n: data.matrix(data.heavy_tails(n, seed=7)),
    "ties": lambda n: data.ratings(n, seed=7),
    "graph": lambda n: data.graph_hops(n, seed=7),
    "duplicates": lambda n: data.matrix(np.tile(data.noisy_digits(n // 5, seed=7), (5, 1))),
}
METHODS = {
    "classical": mk.classical,
    "metric": mk.metric,
    "Sammon": partial(mk.metric, weights="sammon"),
    "interval": partial(mk.metric, level="interval"),
    "spline": partial(mk.metric, level="spline"),
    "nonmetric": mk.nonmetric,
    "isomap": mk.isomap,
}


def table(title, columns, rows):
    print(
        f"\n## {title}\n\n| | {' | '.join(map(str, columns))} |\n|{' --- |' * (len(columns) + 1)}"
    )
    for name, seconds in rows:
        print(f"| {name} | {' | '.join(f'{s:.3f}' for s in seconds)} |", flush=True)


def fit_times(matrix, dims, methods=METHODS):
    return [
        timed(partial(METHODS[name], matrix, dims=dims), seconds=0.3, most=2)[0] for name in methods
    ]


def step_times(method, matrix, folder):
    seconds, m = timed(lambda: method(matrix), most=1)
    steps = [
        m.summary,
        m.shepard,
        m.worst_pairs,
        m.residuals,
        lambda: m.transform(matrix[:1000] + 0.01),
    ]
    steps += [
        partial(m.save, Path(folder, f"map.{kind}")) for kind in ("csv", "npz", "png", "html")
    ]
    return [seconds, *(timed(step, most=1)[0] for step in steps)]


def run(sizes=(30, 1000, 10_000)) -> None:
    steps = [
        "fit",
        "summary",
        "shepard",
        "worst_pairs",
        "residuals",
        "transform",
        "csv",
        "npz",
        "png",
        "html",
    ]
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        for n in sizes:
            # The largest size has its slowest levels in two dimensions only.
            shapes = (
                [(1, 2, 3, 10), list(METHODS)]
                if n < 5000
                else [(1, 2, 3, 10), ["classical", "metric"]]
            )
            matrices = ((name, make(n)) for name, make in DATA.items())
            rows = (
                (f"{name}, {k}-D", fit_times(d, k, shapes[1]))
                for name, d in matrices
                for k in shapes[0]
            )
            table(f"Seconds to fit {n:,} samples", shapes[1], rows)
            matrix = DATA["clusters"](n)
            rows = ((name, step_times(method, matrix, folder)) for name, method in METHODS.items())
            table(f"Seconds for each step, at {n:,} samples", steps, rows)
