"""Distances from features, beside SciPy's `pdist`."""

from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

import mdskit as mk
from benchmarks import data
from benchmarks.harness import heading, row, timed


def full_matrix(table, name):
    return mk.distances(table, name).to_numpy()


def run() -> None:
    heading("Distances among 4,000 samples of 300 features (the full square, checks included)")
    counts = data.community(4000, species=300)
    tables = {"counts": counts, "proportions": counts / counts.sum(axis=1, keepdims=True)}
    for name in ("braycurtis", "cityblock", "jaccard"):
        for kind, table in tables.items():
            full_matrix(table[:50], name)
            ours, matrix = timed(partial(full_matrix, table, name))
            theirs, reference = timed(partial(pdist, table, name), most=2)
            error = np.max(abs(squareform(matrix, checks=False) / reference - 1))
            row(
                f"{name}, {kind}",
                f"{ours:.3f} s",
                f"pdist {theirs:.2f} s",
                f"{theirs / ours:.1f}x, equal to {error:.0e}",
                "6x, equal to 1e-12",
                theirs >= 6 * ours and error <= 1e-12,
            )
