"""No flag of a model is ignored."""

from pathlib import Path

import pandas as pd

import mdskit as mk


def test_a_dbrda_colours_by_numbers_that_name_groups(command):
    sites = pd.read_csv("sites.csv")
    sites.assign(plot=sites.index % 3 + 701).to_csv("plots.csv", index=False)
    command(
        "dbrda counts.csv --metadata plots.csv --formula pH --permutations 9 --color plot "
        "--categorical plot -o map.svg"
    )
    drawing = Path("map.svg").read_text("utf-8")
    assert "702" in drawing and "<image" not in drawing  # a gradient's colour bar is an image


def test_varpart_has_no_use_for_a_taxonomy_without_a_rank(refused):
    sets = "--metadata sites.csv --set soil --set pH"
    refused(f"varpart counts.csv {sets} --taxonomy taxa.tsv", "--taxonomy would have no effect")


def test_a_set_needs_a_name_and_weights_need_numbers(refused):
    refused("varpart counts.csv --metadata sites.csv --set =soil --set pH", "different names")
    refused("pcoa counts.csv --metadata sites.csv --sample-weights soil", "sample_weights.*'peat'")


def test_axes_follow_numbers_that_name_groups(command):
    sites = pd.read_csv("sites.csv")
    sites.assign(plot=sites.index % 3).to_csv("plots.csv", index=False)
    command("metric counts.csv --metadata plots.csv --axes-from plot --categorical plot -o m.npz")
    assert list(mk.load("m.npz").coefficients.index) == ["plot: 1", "plot: 2"]
