"""Data for the tests: generated, or read from the reference folder beside the checkout."""

import json
import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(*parts):
    """A path in ../shared. Without that folder the test skips, except in CI."""
    if not SHARED.is_dir():
        assert not os.environ.get("CI"), "CI must have the reference material in ../shared"
        pytest.skip("needs the reference material in ../shared")
    return SHARED.joinpath(*parts)


@cache
def expected(case):
    """What R computes for one reference case."""
    return json.loads(shared("reference", "expected.json").read_text("utf-8"))[case]


def reference_table(name):
    frame = pd.read_csv(shared("reference", "data", f"{name}.csv"), index_col=0)
    return frame.set_axis(frame.index.astype(str))


def square_distances(points, metric="euclidean"):
    return squareform(pdist(np.asarray(points, float), metric))


def cloud(n, dims=5, seed=0):
    """Normal points whose axes have distinct spreads, so that their principal axes are too."""
    return np.random.default_rng(seed).normal(size=(n, dims)) * 0.8 ** np.arange(dims)
