import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from support import cloud, expected, near_p, square_distances

import mdskit as mk


def test_anosim_matches_vegan(dune):
    (d, env), want = dune, expected("anosim_dune")
    got = mk.anosim(d, env["Management"], permutations=9999)
    assert got.r == pytest.approx(want["R"], rel=1e-8) and near_p(got.p, want["p"])


def test_r_is_the_gap_in_mean_ranks_with_ties():
    d, groups = np.rint(square_distances(cloud(140))), np.arange(140) % 7 // 3
    ranks, same = rankdata(squareform(d)), pdist(groups[:, None]) == 0
    want = (ranks[~same].mean() - ranks[same].mean()) / (len(ranks) / 2)
    assert mk.anosim(d, groups, permutations=0).r == pytest.approx(want)
