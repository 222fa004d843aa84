"""Classical scaling beside ARPACK and scikit-bio."""

import warnings

import numpy as np
import skbio
from scipy.sparse.linalg import eigsh

import mdskit as mk
from benchmarks import data
from benchmarks.harness import heading, peak_memory, row, timed


def arpack(matrix):
    centred = matrix * matrix
    centred -= centred.mean(axis=0)
    centred -= centred.mean(axis=1)[:, None]
    centred *= -0.5
    values, vectors = eigsh(centred, 2, which="LA")
    return values[::-1], (vectors * np.sqrt(values))[:, ::-1]


def fsvd(matrix):
    with warnings.catch_warnings(action="ignore"):
        found = skbio.stats.ordination.pcoa(skbio.DistanceMatrix(matrix), "fsvd", 2, seed=0)
    return found.eigvals.to_numpy()


def run() -> None:
    heading("Classical, on a float64 matrix, with the error in eigenvalues and coordinates")
    mk.classical(data.bray_curtis(300))
    compare("MNIST", data.matrix(data.mnist()))
    compare("Bray-Curtis", data.bray_curtis(5000))
    compare("Bray-Curtis", data.bray_curtis(10_000))


def compare(name, matrix):
    job = f"{name}, {len(matrix):,}"
    seconds, m = timed(lambda: mk.classical(matrix))
    exact_seconds, (values, coords) = timed(lambda: arpack(matrix))
    rough_seconds, rough = timed(lambda: fsvd(matrix))
    value_error = np.abs(m.eigenvalues / values - 1).max()
    error = np.abs(np.abs(m.coords) - np.abs(coords)).max() / np.abs(coords).max()
    ours, exact = f"{seconds:.3f} s, {value_error:.0e}, {error:.0e}", value_error < 1e-8
    for beside, theirs, target in (
        (f"NumPy and ARPACK {exact_seconds:.2f} s", exact_seconds, 3),
        (
            f"scikit-bio {rough_seconds:.2f} s, {np.abs(rough / values - 1).max():.0e}",
            rough_seconds,
            2,
        ),
    ):
        ratio = theirs / seconds
        row(
            job,
            ours,
            beside,
            f"{ratio:.1f}x",
            f"{target}x",
            ratio >= target and exact and error < 1e-6,
        )
    share = peak_memory(lambda: mk.classical(matrix)) / matrix.nbytes
    row(f"{job}, memory", "", "its matrix", f"{share:.2f}", "0.6", share <= 0.6)
