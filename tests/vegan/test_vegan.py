"""A whole analysis of the example data agrees with vegan's, which write_results.R recorded."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import EXAMPLES, near_p

import mdskit as mk

VEGAN = json.loads(Path(__file__).with_name("results.json").read_text("utf-8"))
COUNTS = pd.read_csv(EXAMPLES / "counts.csv", index_col=0)
SITES = pd.read_csv(EXAMPLES / "sites.csv", index_col=0).iloc[::-1]  # so the join is tested too


@pytest.fixture(scope="module")
def bray():
    return mk.distances(COUNTS, "braycurtis")


@pytest.mark.parametrize("name", VEGAN["distances"])
def test_distances(name):
    assert_allclose(mk.distances(COUNTS, name).to_numpy()[0, 1:9], VEGAN["distances"][name])


def test_wisconsin():
    d = mk.distances(COUNTS, "braycurtis", preprocess="wisconsin")
    assert_allclose(d.to_numpy()[0, 1:9], VEGAN["wisconsin"])


@pytest.mark.parametrize("correction", [None, "lingoes", "cailliez"])
def test_pcoa_eigenvalues(bray, correction):
    m = mk.classical(bray, dims=5, correction=correction)
    assert_allclose(m.eigenvalues, VEGAN["eigenvalues"][correction or "none"])


def test_nmds_reaches_the_best_of_a_hundred_starts(bray):
    assert mk.nonmetric(bray).stress == pytest.approx(VEGAN["nmds_stress"], abs=1e-5)


@pytest.mark.parametrize("by", ["terms", "margin"])
def test_adonis2(bray, by):
    want = VEGAN["adonis2"][by]
    table = mk.permanova(bray, SITES[["soil", "pH", "moisture"]], by=by, permutations=9999).table
    assert list(table["df"]) == want["df"]
    assert_allclose(table["ss"], want["ss"])
    assert_allclose(table["f"].iloc[:3], want["f"])
    assert all(map(near_p, table["p"], want["p"]))


@pytest.mark.parametrize(("center", "error"), [("centroid", 1e-7), ("median", 1e-4)])
def test_betadisper(bray, center, error):
    """vegan stops its search for a median early."""
    want, got = VEGAN["betadisper"][center], mk.permdisp(bray, SITES["soil"], center=center)
    assert got.f == pytest.approx(want["f"], rel=error)
    assert_allclose(got.group_means.sort_index(), want["group_means"], rtol=error)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_mantel(bray, method):
    got = mk.mantel(bray, mk.distances(SITES[["moisture"]]), method=method, permutations=9999)
    assert got.r == pytest.approx(VEGAN["mantel"][method]["r"])
    assert near_p(got.p, VEGAN["mantel"][method]["p"])


def test_envfit(bray):
    fit = mk.envfit(mk.classical(bray), SITES[["pH", "moisture", "soil"]])
    assert_allclose(fit.r2[["pH", "moisture", "soil"]], VEGAN["envfit"]["r2"])
    assert_allclose(np.abs(fit.arrows.loc["pH"]), np.abs(VEGAN["envfit"]["pH"]))  # signs are free


def test_procrustes(bray):
    fit = mk.procrustes(mk.classical(bray), mk.classical(mk.distances(COUNTS, "hellinger")))
    assert fit.disparity == pytest.approx(VEGAN["procrustes"])
