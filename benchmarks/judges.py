"""INDSCAL beside separate fits, and unfolding beside itself."""

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

import mdskit as mk
from benchmarks.harness import heading, peak_memory, row, timed_in_turn


def run() -> None:
    heading("INDSCAL and unfolding")
    rng = np.random.default_rng(0)
    space = rng.normal(size=(500, 4)) * [1, 1, 0.4, 0.3]
    seen = (pdist(space * weights) for weights in rng.uniform(0.3, 1.5, (50, 4)))
    matrices = [squareform(d * rng.lognormal(0, 0.15, len(d))) for d in seen]
    ours, apart = timed_in_turn(
        lambda: mk.indscal(matrices), lambda: [mk.metric(d, starts=1) for d in matrices], rounds=3
    )
    row(
        "INDSCAL, 50 x 500",
        f"{ours:.2f} s, {mk.indscal(matrices).stress:.4f}",
        f"50 metric fits {apart:.2f} s",
        f"{ours / apart:.1f}x the time",
        "3x",
        ours <= 3 * apart,
    )
    dislike = cdist(rng.normal(size=(50_000, 2)), rng.normal(size=(30, 2)))
    ranks = (dislike + rng.normal(0, 0.3, dislike.shape)).argsort().argsort() + 1
    for options in ({}, {"level": "ordinal", "by_row": True}):
        large, small = timed_in_turn(
            lambda o=options: mk.unfold(ranks, **o),
            lambda o=options: mk.unfold(ranks[:5000], **o),
            rounds=3,
        )
        peak = peak_memory(lambda o=options: mk.unfold(ranks, **o))
        name = f"Unfolding, {'ordinal by row' if options else 'ratio'}, 50,000 x 30"
        ours = f"{large:.2f} s, {mk.unfold(ranks, **options).stress:.4f}, {peak / 1e6:.0f} MB"
        row(
            name,
            ours,
            f"5,000 x 30 {small:.2f} s",
            f"{large / small:.1f}x the time",
            "12x",
            large <= 12 * small,
        )
