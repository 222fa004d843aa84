"""Every method that maps one matrix, for tests that hold for them all."""

from functools import partial

import pytest

import mdskit as mk

METHODS = {
    "classical": mk.classical,
    "metric": mk.metric,
    "interval": partial(mk.metric, level="interval"),
    "spline": partial(mk.metric, level="spline"),
    "sammon": partial(mk.metric, weights="sammon"),
    "nonmetric": mk.nonmetric,
    "isomap": mk.isomap,
}
every_method = pytest.mark.parametrize("name", METHODS)
