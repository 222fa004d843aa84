"""Permutation tests beside scikit-bio's, and the size of the report."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

import mdskit as mk
from benchmarks.harness import heading, row, timed
from mdskit.report.page import report_html


def community(n, groups=4, seed=0):
    """Bray-Curtis distances among samples of groups that differ a little, and those groups."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(groups, size=n)
    means = np.exp(rng.normal(size=40) + 0.02 * rng.normal(size=(groups, 40)))
    counts = rng.poisson(means[labels] * rng.gamma(2, size=(n, 40)))
    return squareform(pdist(counts, "braycurtis")), labels


def compare(job, ours, theirs, statistic, target, least):
    our_time, result = timed(ours)
    their_time, their_value = timed(theirs)
    value = getattr(result, statistic)
    row(
        job,
        f"{our_time:.3f} s, {statistic} = {value:.8g}",
        f"scikit-bio {their_time:.2f} s, {statistic} = {their_value:.8g}",
        f"{their_time / our_time:.1f}x",
        target,
        their_time / our_time >= least and np.isclose(value, their_value, rtol=1e-6),
    )


def run() -> None:
    permutation_tests()
    report()


def report():
    points = np.random.default_rng(0).normal(size=(100_000, 8))
    m = mk.classical(mk.distances(points), dims=3)
    metadata = pd.DataFrame({"group": points[:, :5].argmax(axis=1).astype(str), "x": points[:, 0]})
    seconds, page = timed(lambda: report_html(m, metadata=metadata, groups="group"))
    size = len(page.encode()) / 1e6
    heading("The report")
    row("100,000 points in 3-D", f"{seconds:.1f} s", "", f"{size:.1f} MB", "Under 20 MB", size < 20)


def permutation_tests():
    from skbio.stats import distance as peer

    small, labels = community(50)
    mk.permanova(small, labels), mk.mantel(small, small)
    heading("Group tests, 999 permutations")
    matrix, labels = community(3000)
    theirs = peer.DistanceMatrix(matrix)
    compare(
        "PERMANOVA, 3,000 samples, 4 groups",
        lambda: mk.permanova(matrix, labels),
        lambda: peer.permanova(theirs, labels, permutations=999)["test statistic"],
        "f",
        "10x, same F; aim for 20x",
        10,
    )
    other, _ = community(3000, seed=1)
    their_other = peer.DistanceMatrix(other)
    compare(
        "Mantel, 3,000 samples",
        lambda: mk.mantel(matrix, other),
        lambda: peer.mantel(theirs, their_other, permutations=999)[0],
        "r",
        "Faster, same r",
        1,
    )
