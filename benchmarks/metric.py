"""Metric scaling beside s_gd2 and scikit-learn."""

from functools import partial
from itertools import product

import numpy as np
import s_gd2
from scipy.spatial import procrustes
from scipy.spatial.distance import squareform
from scipy.stats import gmean
from sklearn.datasets import load_iris, load_wine
from sklearn.manifold import MDS

import mdskit as mk
from benchmarks import data
from benchmarks.harness import heading, peak_memory, row, timed


def run() -> None:
    heading("Metric, default settings, on a float64 matrix")
    sets = {
        "digits": lambda: data.matrix(data.digits()),
        "Bray-Curtis": lambda: data.bray_curtis(2000),
        "skewed columns": lambda: data.matrix(data.skewed_columns(2000)),
        "MNIST": lambda: data.matrix(data.mnist()),
    }
    for name, make in sets.items():
        matrix = make()
        for dims in (2, 3):
            beside_peers(name, matrix, dims)
    for matrix in (sets["MNIST"](), data.bray_curtis(10_000)):
        seconds, m = timed(lambda d=matrix: mk.metric(d))
        share = peak_memory(lambda d=matrix: mk.metric(d)) / matrix.nbytes
        ours = f"{seconds:.2f} s, {m.stress:.5f}"
        row(f"Memory, {len(matrix):,}", ours, "its matrix", f"{share:.2f}", "0.6", share <= 0.6)
    heading("Metric at 1,000 samples, where the default is up to eight starts")
    beside_peers("clusters", data.matrix(data.clusters(1000)), 2, target=1)
    beside_peers("heavy tails", data.matrix(data.heavy_tails(1000)), 2, target=1)
    beside_peers("graph", data.graph_hops(1000), 2, target=1)
    beside_the_default()
    small_problems()
    near_pairs_only()


def beside_peers(name, matrix, dims, target=50):
    n, condensed = len(matrix), squareform(matrix)
    mk.metric(matrix, dims=dims)
    seconds, m = timed(lambda: mk.metric(matrix, dims=dims), most=15)
    peers = {"s_gd2": lambda: s_gd2.mds_direct(n, condensed, num_dimensions=dims, random_seed=0)}
    if n < 5000:  # it needs minutes there
        model = MDS(dims, init="classical_mds", metric="precomputed")
        peers["scikit-learn"] = lambda: model.fit_transform(matrix)
    runs = {peer: timed(job) for peer, job in peers.items()}
    stresses = {peer: data.ratio_stress(matrix, coords) for peer, (_, coords) in runs.items()}
    ratio = min(time for time, _ in runs.values()) / seconds
    beside = "; ".join(f"{peer} {runs[peer][0]:.1f} s, {stresses[peer]:.5f}" for peer in runs)
    met = ratio >= target and m.stress <= min(stresses.values())
    ours = f"{seconds:.3f} s, {m.stress:.5f}"
    row(
        f"{name}, {n:,}, {dims}-D",
        ours,
        beside,
        f"{ratio:.0f}x",
        f"{target}x, stress no higher",
        met,
    )


def beside_the_default():
    heading("Metric beside scikit-learn's default (a random start), and its classical start")
    for n, target in ((100, 1), (300, 2), (1000, 20)):
        sets = {
            "communities": data.bray_curtis(n),
            "images": data.matrix(data.digits()[:n]),
            "skewed columns": data.matrix(data.skewed_columns(n)),
            "heavy tails": data.matrix(data.heavy_tails(n)),
        }
        ours, theirs, lower = [], [], True
        for matrix in sets.values():
            mk.metric(matrix)
            seconds, m = timed(partial(mk.metric, matrix), most=5)
            models = [
                MDS(init=init, metric="precomputed", random_state=0)
                for init in ("random", "classical_mds")
            ]
            runs = [timed(partial(model.fit_transform, matrix), 0.3) for model in models]
            ours.append(seconds)
            theirs.append([time for time, _ in runs])
            lower &= all(m.stress <= data.ratio_stress(matrix, coords) for _, coords in runs)
        ratio, to_classical = gmean(theirs) / gmean(ours)
        row(
            f"{', '.join(sets)}; {n:,}",
            ", ".join(f"{seconds:.3f}" for seconds in ours) + " s",
            ", ".join(f"{seconds:.3f}" for seconds, _ in theirs) + " s",
            f"{ratio:.1f}x ({to_classical:.1f}x), stress {'no higher' if lower else 'higher'}",
            f"{target}x (geometric mean), stress no higher",
            ratio >= target and lower,
        )


def near_pairs_only():
    heading("Metric from the distances to 15 neighbours of 20,000 points")
    for shape, noise in product(data.SHAPES, (0, 0.02)):
        points = data.long_shape(shape, 20_000)
        known = data.near_pairs(points, noise=noise)
        seconds, m = timed(partial(mk.metric, known), most=1)
        truth, disparity = data.sparse_stress(known, points), procrustes(points, m.coords)[2]
        most_stress, most_disparity = (truth, 0.01) if noise else (1e-6, 1e-6)
        row(
            f"{shape}, {noise:.0%} noise",
            f"{seconds:.1f} s, {m.stress:.3g}",
            f"the truth {truth:.3g}",
            f"disparity {disparity:.1g}",
            f"stress under {most_stress:.3g}, disparity under {most_disparity}",
            m.converged and m.stress < most_stress and disparity < most_disparity,
        )


def small_problems():
    heading("Small metric problems: the worst of 20 seeds, beside the best of 100 random starts")
    wine = load_wine().data
    sets = {
        "Bray-Curtis": data.bray_curtis(20),
        "ratings": data.ratings(40),
        "digits": data.matrix(data.digits()[:100]),
        "iris": data.matrix(load_iris().data),
        "wine": data.matrix(wine / wine.std(axis=0)),
        "graph": data.graph_hops(200),
        "clusters": data.matrix(data.clusters(300)),
    }
    for name, matrix in sets.items():
        rng, n = np.random.default_rng(0), len(matrix)
        best = min(mk.metric(matrix, init=rng.normal(size=(n, 2))).stress for _ in range(100))
        worst = max(mk.metric(matrix, seed=seed).stress for seed in range(20))
        seconds, _ = timed(lambda d=matrix: mk.metric(d))
        model = MDS(init="random", n_init=10, metric="precomputed", random_state=0)
        theirs, coords = timed(lambda d=matrix, model=model: model.fit_transform(d))
        excess = worst / best - 1
        row(
            f"{name}, {n}",
            f"{seconds:.3f} s, {worst:.5f}",
            f"scikit-learn {theirs:.3f} s, {data.ratio_stress(matrix, coords):.5f}",
            f"{theirs / seconds:.0f}x, {excess:+.2%}",
            "1x, +0.1%",
            seconds <= theirs and excess <= 1e-3,
        )
