"""The estimators and `transform` beside the functions, and how soon the command starts."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import mdskit as mk
from benchmarks import data
from benchmarks.harness import heading, row, timed, timed_in_turn

CITIES = Path(__file__).parents[1] / "examples" / "data" / "cities.csv"


def run() -> None:
    estimators()
    placement()
    start_up()


def estimators():
    heading("Estimators on digits, beside our own functions")
    rows = data.digits()
    matrix = data.matrix(rows)
    pairs = {
        "MDS": (mk.MDS(), rows, lambda: mk.metric(mk.distances(rows))),
        "MDS, precomputed": (mk.MDS(metric="precomputed"), matrix, lambda: mk.metric(matrix)),
        "MDS, non-metric": (
            mk.MDS(metric_mds=False),
            rows,
            lambda: mk.nonmetric(mk.distances(rows), ties="secondary"),
        ),
        "ClassicalMDS, precomputed": (
            mk.ClassicalMDS(metric="precomputed"),
            matrix,
            lambda: mk.classical(matrix),
        ),
        "Isomap": (mk.Isomap(n_neighbors=10), rows, lambda: mk.isomap(mk.distances(rows))),
    }
    for name, (model, given, function) in pairs.items():
        ours, plain = timed_in_turn(lambda model=model, x=given: model.fit(x), function)
        row(
            name,
            f"{ours:.3f} s",
            f"{plain:.3f} s",
            f"{ours / plain - 1:+.0%}",
            "+10%",
            ours <= 1.1 * plain,
        )


def placement():
    heading("transform of a held-out fifth of digits, beside a fit of all rows")
    rows = np.random.default_rng(0).permutation(data.digits())
    fitted, whole = mk.metric(mk.distances(rows[360:])), mk.metric(mk.distances(rows))
    seconds, placed = timed(lambda: fitted.transform(rows[:360]))
    stress = data.ratio_stress(data.matrix(rows), np.vstack([placed, fitted.coords]))
    excess = stress / whole.stress - 1
    row(
        "Metric",
        f"{seconds:.3f} s, {stress:.5f}",
        f"{whole.stress:.5f}",
        f"{excess:+.2%}",
        "+1%",
        excess <= 0.01,
    )


def start_up():
    heading("The command on a 20-sample CSV, beside importing sklearn.manifold")
    with tempfile.TemporaryDirectory() as folder:
        settings = os.environ | {"NUMBA_CACHE_DIR": folder}

        def python(*arguments):
            subprocess.run(
                [sys.executable, *arguments], env=settings, check=True, capture_output=True
            )

        def command():
            python("-m", "mdskit", "metric", CITIES, "-o", Path(folder, "coords.csv"))

        first, _ = timed(command, most=1)
        cached, theirs = timed_in_turn(
            command, lambda: python("-c", "import sklearn.manifold"), rounds=7
        )
    for name, seconds, target in (("Kernels cached", cached, 1), ("First run", first, 6)):
        ratio = seconds / theirs
        row(
            name,
            f"{seconds:.2f} s",
            f"{theirs:.2f} s",
            f"{ratio:.2f}x the time",
            f"{target}x",
            ratio <= target,
        )
