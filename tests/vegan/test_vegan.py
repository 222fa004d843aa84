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
    table = mk.permanova(bray, SITES[["soil", "pH", "moisture"]], by=by, permutations=0).table
    assert list(table["df"]) == want["df"]
    assert_allclose(table["ss"], want["ss"])
    assert_allclose(table["f"].iloc[:3], want["f"])


def test_residuals_are_permuted_as_in_a_partial_dbrda(bray):
    want = VEGAN["freedman_lane"]
    p = mk.permanova(bray, "soil + pH + moisture", data=SITES, permutations=9999).table["p"]
    assert near_p(p["soil"], want["soil"]) and near_p(p["pH"], want["pH"])
    p = mk.permanova(bray, "soil * pH + moisture", data=SITES, permutations=9999).table["p"]
    assert near_p(p["soil:pH"], want["soil:pH"])


def test_dbrda(bray):
    want = VEGAN["dbrda"]
    m = mk.dbrda(bray, "soil + moisture", data=SITES, condition="pH", dims=4, permutations=0)
    assert_allclose(m.eigenvalues, [*want["eigenvalues"], want["residual_eigenvalue"]])
    assert_allclose([m.r2, m.r2_adjusted], want["r2"])
    assert_allclose(m.coords[:5, 0] * np.sign(m.coords[0, 0] * want["sites"][0]), want["sites"])
    assert_allclose(np.abs(m.arrows.loc["moisture"].iloc[:2]), np.abs(want["arrow"]))


def test_varpart(bray):
    got = mk.varpart(bray, {"a": "soil", "b": "pH", "c": "moisture"}, data=SITES, permutations=0)
    in_vegan_order = ["a", "b", "c", "a & b", "b & c", "a & c", "a & b & c", "Residual"]
    assert_allclose(got["r2_adjusted"][in_vegan_order], VEGAN["varpart"])


def test_anosim_and_partial_mantel(bray):
    assert mk.anosim(bray, SITES["soil"]).r == pytest.approx(VEGAN["anosim"])
    acidity, water = (mk.distances(SITES[[name]]) for name in ("pH", "moisture"))
    got = mk.mantel(bray, acidity, given=water, method="spearman", permutations=0)
    assert got.r == pytest.approx(VEGAN["partial_mantel"], abs=1e-4)  # rounding splits some ties


@pytest.mark.parametrize(("center", "error"), [("centroid", 1e-7), ("median", 1e-4)])
def test_betadisper(bray, center, error):
    """vegan stops its search for a median early."""
    want = VEGAN["betadisper"][center]
    got = mk.permdisp(bray, SITES["soil"], center=center, bias_adjust=False)
    assert got.f == pytest.approx(want["f"], rel=error)
    assert_allclose(got.group_means.sort_index(), want["group_means"], rtol=error)


def test_adjusted_betadisper(bray):
    got = mk.permdisp(bray, SITES["soil"], center="centroid")
    assert_allclose(got.group_means.sort_index(), VEGAN["adjusted_betadisper"]["group_means"])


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
