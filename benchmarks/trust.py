"""How often regions hold the truth, how often dims="auto" is right, and what the checks cost."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist, pdist
from sklearn.manifold import trustworthiness

import mdskit as mk
from benchmarks import data
from benchmarks.harness import heading, peak_memory, row, timed
from benchmarks.nonmetric import has_vegan

META_MDS = """
suppressMessages(library(vegan)); table <- as.matrix(read.csv("table.csv", header = FALSE))
once <- function(seed) {set.seed(seed); system.time(metaMDS(table, trace = 0))[[3]]}
cat(median(sapply(1:5, once)))
"""


def planted(rng, n=30, dims=2):
    return rng.normal(size=(n, dims)) * np.linspace(1.3, 1, dims)


def noisy(points, rng, noise):
    exact = pdist(points)
    return exact * abs(1 + noise * rng.normal(size=len(exact)))


def by_residuals(method, rng):
    truth = planted(rng)
    return method(noisy(truth, rng, 0.1)), truth


def by_features(method, rng):
    """Each feature is a random direction in the plane, with noise. The truth has endless ones."""
    points, noise = planted(rng), 0.5
    table = points @ rng.normal(size=(2, 60)) + noise * rng.normal(size=(len(points), 60))
    return method(mk.distances(table)), method(np.hypot(pdist(points), noise * 2**0.5)).coords


def by_reads(method, rng):
    """Species peak at places in the plane. The truth is the map of the exact proportions."""
    shares = np.exp(-cdist(planted(rng), planted(rng, 40), "sqeuclidean") / 6)
    shares /= shares.sum(axis=1, keepdims=True)
    counts = rng.multinomial(2000, shares)
    return tuple(method(mk.distances(table, "braycurtis")) for table in (counts, shares))


def by_subjects(method, rng):
    truth = planted(rng, 12)
    return method([noisy(truth * rng.uniform(0.6, 1.4, 2), rng, 0.15) for _ in range(15)]), truth


def by_cells(method, rng):
    truth = planted(rng, 45)
    exact = cdist(truth[:30], truth[30:])
    return method(exact * abs(1 + 0.1 * rng.normal(size=exact.shape))), truth


CASES = [
    ("residuals", "metric", by_residuals),
    ("residuals", "nonmetric", by_residuals),
    ("residuals", "classical", by_residuals),
    ("residuals", "unfold", by_cells),
    ("features", "classical", by_features),
    ("features", "metric", by_features),
    ("features", "nonmetric", by_features),
    ("reads", "classical", by_reads),
    ("reads", "nonmetric", by_reads),
    ("subjects", "indscal", by_subjects),
]


def coverage(resample, method, plant, sets=20, replicates=100):
    """The share of true places that their 95% regions hold, once the truth is aligned."""
    held = []
    for seed in range(sets):
        fit = partial(getattr(mk, method), **{} if method == "classical" else {"starts": 4})
        m, truth = plant(fit, np.random.default_rng(seed))
        truth, centre = np.asarray(truth) - np.mean(np.asarray(truth), axis=0), m.coords.mean(0)
        rotation, size = orthogonal_procrustes(truth, m.coords - centre)
        aligned = truth @ rotation * size / np.sum(truth**2) + centre
        held.append(mk.bootstrap(m, replicates, resample, seed=seed).contains(aligned).mean())
    return float(np.mean(held))


def regions(sets=20):
    for resample, method, plant in CASES:
        share = coverage(resample, method, plant, sets)
        job = f"95% regions, {method}, resampling {resample}"
        row(job, f"{share:.1%}", "The truth", f"{sets} sets", "90% to 98%", 0.9 <= share <= 0.98)


def dimensions(sets=40):
    for method in (mk.metric, mk.nonmetric, mk.classical):
        right = 0
        for seed in range(sets):
            rng, dims = np.random.default_rng(seed), 2 + seed % 4
            right += method(noisy(planted(rng, 50, dims), rng, 0.15), dims="auto").dims == dims
        job, met = f'dims="auto", {method.__name__}', right >= 0.9 * sets
        row(job, f"{right} of {sets}", "The truth", "2-D to 5-D, 15% noise", "9 in 10", met)


def replicates():
    if not has_vegan():
        return
    table = data.community(100)
    m = mk.nonmetric(mk.distances(table, "braycurtis", preprocess="metamds"))
    mk.bootstrap(m, 10)
    ours, _ = timed(lambda: mk.bootstrap(m, 200))
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "table.csv"), table, delimiter=",")
        theirs = float(subprocess.check_output(["Rscript", "-e", META_MDS], cwd=folder))
    beside, ratio = f"One metaMDS: {theirs:.2f} s", ours / theirs
    job = "200 NMDS replicates of 100 samples"
    row(job, f"{ours:.2f} s", beside, f"{ratio:.1f}x its time", "At most 3x", ratio <= 3)


def neighborhoods(n=10_000):
    table = data.noisy_digits(n)
    m = mk.classical(mk.distances(table))
    mk.classical(mk.distances(table[:50])).neighborhoods()
    jobs = (
        lambda: m.neighborhoods(10)["trustworthiness"].mean(),
        lambda: trustworthiness(table, m.coords, n_neighbors=10),
    )
    (ours, value), (theirs, reference) = map(timed, jobs)
    held, their_held = (peak_memory(job) / 1e6 for job in jobs)
    row(
        f"Trustworthiness, {n:,} samples",
        f"{value:.6f}, {ours:.2f} s, {held:,.0f} MB",
        f"scikit-learn: {reference:.6f}, {theirs:.2f} s, {their_held:,.0f} MB",
        f"{theirs / ours:.1f}x faster, 1/{their_held / held:.0f} of the memory",
        "Same value, 10x, 1/10",
        abs(value - reference) < 1e-6 and theirs >= 10 * ours and their_held >= 10 * held,
    )


def run() -> None:
    heading("Trust")
    regions()
    dimensions()
    replicates()
    neighborhoods()
