"""Non-metric scaling beside scikit-learn and vegan, and the cost of weights and gaps."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import MDS

import mdskit as mk
from benchmarks import data
from benchmarks.harness import heading, peak_memory, row, timed, timed_in_turn

MONO_MDS = """
suppressMessages(library(vegan)); n <- as.integer(commandArgs(TRUE))
d <- as.dist(matrix(readBin("matrix", "double", n * n), n))
start <- matrix(readBin("start", "double", 2 * n), n)
seconds <- system.time(fit <- monoMDS(d, start, k = 2))[3]
writeBin(c(seconds, fit$points), "result")
"""


def stress(matrix, coords):
    """Stress-1 with primary ties, computed without mdskit."""
    d = pdist(coords)
    d = d[np.lexsort((d, squareform(matrix)))]
    return float(np.linalg.norm(d - isotonic_regression(d).x) / np.linalg.norm(d))


def mono_mds(matrix):
    """Its time, without that of the classical start, and its map."""
    with tempfile.TemporaryDirectory() as folder:
        matrix.tofile(Path(folder, "matrix"))
        mk.classical(matrix).coords.T.copy().tofile(Path(folder, "start"))
        subprocess.run(["Rscript", "-e", MONO_MDS, str(len(matrix))], cwd=folder, check=True)
        result = np.fromfile(Path(folder, "result"))
    return result[0], result[1:].reshape(2, -1).T


def has_vegan():
    found = shutil.which("Rscript")
    return (
        found
        and not subprocess.run([found, "-e", "library(vegan)"], capture_output=True).returncode
    )


def run() -> None:
    heading("Non-metric, default settings (one start at these sizes)")
    vegan = has_vegan()
    sets = {
        "digits": data.matrix(data.digits()),
        "Bray-Curtis": data.bray_curtis(1000),
        "MNIST": data.matrix(data.mnist()[::5]),
        "ratings": data.ratings(1000),
        "heavy tails": data.matrix(data.heavy_tails(1000)),
    }
    model = MDS(metric_mds=False, init="classical_mds", metric="precomputed")
    for name, matrix in sets.items():
        mk.nonmetric(matrix)
        seconds, m = timed(lambda d=matrix: mk.nonmetric(d))
        peers = [("scikit-learn", 20, *timed(lambda d=matrix: model.fit_transform(d)))]
        peers += [("monoMDS", 5, *mono_mds(matrix))] if vegan else []
        for peer, target, theirs, coords in peers:
            reached, ratio = stress(matrix, coords), theirs / seconds
            row(
                f"{name}, {len(matrix):,}",
                f"{seconds:.2f} s, {m.stress:.6f}",
                f"{peer} {theirs:.1f} s, {reached:.6f}",
                f"{ratio:.0f}x",
                f"{target}x, stress no higher",
                ratio >= target and m.stress <= reached,
            )
    large = data.bray_curtis(10_000)
    seconds, m = timed(lambda: mk.nonmetric(large))
    share = peak_memory(lambda: mk.nonmetric(large)) / large.nbytes
    ours = f"{seconds:.1f} s, {m.stress:.6f}"
    row("Memory, 10,000", ours, "its matrix", f"{share:.2f}", "3", share <= 3)
    weights_and_gaps(sets["digits"])


def weights_and_gaps(matrix):
    heading("Weights and missing pairs on digits, beside our own plain fit")
    rng, pairs = np.random.default_rng(0), len(matrix) * (len(matrix) - 1) // 2
    gappy = np.where(squareform(rng.random(pairs) < 0.3), np.nan, matrix)
    weights = squareform(rng.uniform(0.2, 2, pairs))
    for method in (mk.metric, mk.nonmetric):
        for name, d, w in (
            ("weights", matrix, weights),
            ("Sammon", matrix, "sammon"),
            ("30% missing", gappy, None),
        ):
            m = method(d, weights=w)
            seconds, plain = timed_in_turn(partial(method, d, weights=w), partial(method, matrix))
            ours, ratio = f"{seconds:.3f} s, {m.stress:.5f}", seconds / plain
            row(
                f"{method.__name__}, {name}",
                ours,
                f"{plain:.3f} s",
                f"{ratio:.1f}x the time",
                "3x",
                ratio <= 3,
            )
