"""A million samples, matrices on disk, sparse pairs and Dask. It writes a 10 GB temporary file."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from scipy.spatial.distance import cdist
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA
from sklearn.manifold import MDS
from sklearn.neighbors import kneighbors_graph

import mdskit as mk
from benchmarks import data
from benchmarks.harness import heading, peak_memory, row, timed


def run() -> None:
    a_million()
    shapes()
    on_disk()
    on_a_cluster()


def unseen_stress(rows, coords):
    first, second = np.random.default_rng(1).integers(len(rows), size=(2, 500_000))
    delta, d = (np.linalg.norm(x[first] - x[second], axis=1) for x in (rows, coords))
    return float(np.sqrt(1 - (delta @ d) ** 2 / (delta @ delta) / (d @ d)))


def a_million():
    heading("1,000,000 x 64 (digits resampled with noise), with Stress-1 on random pairs")
    rows = data.noisy_digits(1_000_000)
    mk.metric(mk.distances(rows[:12_000]))
    seconds, m = timed(lambda: mk.metric(mk.distances(rows)))
    theirs, _ = timed(lambda: MDS(init="classical_mds").fit(rows[:2000]))
    stress, peak = unseen_stress(rows, m.coords), peak_memory(lambda: mk.metric(mk.distances(rows)))
    beside = f"scikit-learn on 2,000 rows {theirs:.1f} s"
    met = seconds <= theirs and peak <= 1e9
    row(
        "Metric",
        f"{seconds:.1f} s, {peak / 1e6:.0f} MB",
        beside,
        f"{theirs / seconds:.1f}x",
        "1x, 1 GB",
        met,
    )
    references = {
        "PCA": (unseen_stress(rows, PCA(2).fit_transform(rows)), -0.1),
        "exact fit of 5,000": (mk.metric(mk.distances(rows[:5000])).stress, 0.01),
    }
    for name, (other, target) in references.items():
        excess = stress / other - 1
        row(
            "Its stress",
            f"{stress:.4f}",
            f"{name} {other:.4f}",
            f"{excess:+.1%}",
            f"{target:+.0%}",
            excess <= target,
        )
    methods = [
        (method, "euclidean") for method in (mk.classical, mk.metric, mk.nonmetric, mk.isomap)
    ]
    for method, distance in [*methods, (mk.classical, "cosine")]:
        small, _ = timed(lambda f=method, by=distance: f(mk.distances(rows[:100_000], by)), most=3)
        large, m = timed(lambda f=method, by=distance: f(mk.distances(rows, by)), most=3)
        ours, ratio = f"{large:.1f} s, {m.stress:.4f}", large / small
        row(
            f"{method.__name__}, {distance}",
            ours,
            f"100,000 rows {small:.2f} s",
            f"{ratio:.1f}x the time",
            "12x",
            ratio <= 12,
        )


def shapes():
    heading("Unrolling a Swiss roll, with the Procrustes disparity to its true coordinates")
    rows, turn = make_swiss_roll(200_000, random_state=0)
    truth = np.c_[(turn * np.hypot(turn, 1) + np.arcsinh(turn)) / 2, rows[:, 1]]
    graph = kneighbors_graph(rows[:100_000], 20, mode="distance")
    jobs = {
        "Isomap, 200,000": lambda: mk.isomap(mk.distances(rows)),
        "Metric, 100,000 with 20 neighbours each": lambda: mk.metric(graph),
    }
    for name, job in jobs.items():
        seconds, m = timed(job)
        disparity = mk.procrustes(truth[: len(m)], m.coords).disparity
        row(
            name,
            f"{seconds:.1f} s, {peak_memory(job) / 1e6:.0f} MB",
            "",
            f"{disparity:.1e}",
            "0.01",
            disparity < 0.01,
        )


def on_disk(n=50_000):
    heading("Exact fits of 50,000 samples from a memory-mapped float32 file (10 GB)")
    rows = data.noisy_digits(n)[:, 16:32]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "matrix.npy")
        matrix = np.lib.format.open_memmap(path, "w+", np.float32, (n, n))
        for first in range(0, n, 1000):
            matrix[first : first + 1000] = cdist(rows[first : first + 1000], rows)
        matrix.flush()
        del matrix
        for method in (mk.classical, mk.metric):
            seconds, m = timed(lambda f=method: f(mk.read(path), landmarks=None))
            peak = peak_memory(lambda f=method: f(mk.read(path), landmarks=None))
            row(
                method.__name__,
                f"{seconds:.1f} s, {m.stress:.4f}",
                "",
                f"{peak / 1e6:.0f} MB",
                "1 GB",
                peak <= 1e9,
            )


@contextmanager
def two_workers():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def on_a_cluster():
    heading("Exact metric of 20,000 samples on 2 single-thread Dask workers, beside 2 threads")
    features = mk.distances(data.noisy_digits(20_000))
    with two_workers() as client:
        mk.metric(mk.distances(data.noisy_digits(3000)), backend=client)
        for name, make in (
            ("From features", lambda: features),
            ("From a matrix", features.to_numpy),
        ):
            d = make()
            local, here = timed(lambda d=d: mk.metric(d, landmarks=None, threads=2), seconds=6)
            spread, there = timed(
                lambda d=d: mk.metric(d, landmarks=None, backend=client), seconds=6
            )
            gap, ratio = abs(there.stress - here.stress), spread / local
            ours = f"{spread:.1f} s, stress differs by {gap:.0e}"
            row(
                name,
                ours,
                f"{local:.1f} s",
                f"{ratio:.2f}x the time",
                "1.5x, 1e-6",
                ratio <= 1.5 and gap <= 1e-6,
            )
