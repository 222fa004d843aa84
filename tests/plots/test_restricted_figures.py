"""Figures of robust maps, fixed samples and spheres, and the flags that ask for them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from typer.testing import CliRunner

import mdskit as mk
from mdskit.cli.commands import app

IDS = [f"s{k}" for k in range(30)]
PLACES = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (30, 2)), IDS, ["x", "y"])
RANGES = pd.DataFrame(squareform(pdist(PLACES)), IDS, IDS)
RANGES.loc["s5", "s9"] = RANGES.loc["s9", "s5"] = 7


def test_outlying_pairs_and_fixed_samples_are_marked():
    ax = mk.metric(RANGES, robust=True, fixed=PLACES[:3]).plot()
    pair, squares = (line.get_xydata() for line in ax.lines)
    np.testing.assert_allclose(pair[:2], PLACES.loc[["s5", "s9"]], atol=1e-6)
    np.testing.assert_array_equal(squares, PLACES[:3])


@pytest.mark.parametrize("reach", [[5, 10], [60, 170]])
def test_a_globe_has_north_up_and_east_to_the_right(reach):
    places = (PLACES * reach).set_axis(["lat", "lon"], axis=1)
    m = mk.metric(mk.distances(places, "great-circle"), geometry="sphere").aligned_to(places)
    ax = m.plot(groups=(places["lat"] > 0).astype(str), test=False, labels=False)
    drawn = np.vstack([dots.get_offsets() for dots in m.plot(labels=False).collections])
    assert ax.name != "3d"
    assert len(ax.patches) == 2
    assert np.corrcoef(drawn[:, 0], places["lon"])[0, 1] > 0.95
    assert np.corrcoef(drawn[:, 1], places["lat"])[0, 1] > 0.95


def test_the_command_takes_each_option(tmp_path, monkeypatch):
    def run(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output

    monkeypatch.chdir(tmp_path)
    RANGES.to_csv("ranges.csv")
    PLACES.rename_axis("id").to_csv("places.csv")
    PLACES.rename_axis("id")[:3].to_csv("known.csv")
    run("metric ranges.csv --robust --fixed known.csv -o map.json")
    record = json.loads((tmp_path / "map.json").read_text())
    assert (record["outliers"]["first"], record["outliers"]["second"]) == (["s5"], ["s9"])
    np.testing.assert_allclose(record["coords"], PLACES, atol=1e-6)
    run("metric ranges.csv --robust --metadata places.csv --axes-from x,y -o map.npz")
    run("place map.npz known.csv -o new.csv")
    np.testing.assert_allclose(pd.read_csv("new.csv", index_col=0), mk.load("map.npz").coords[:3])
