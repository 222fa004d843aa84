"""The maps and metadata that the report's tests share."""

import json
import re

import numpy as np
import pandas as pd
from support import cloud

import mdskit as mk

MARKUP = [
    "</script><script>document.title='ran'</script>",
    "<b>x</b>",
    "<!--",
    "a&amp;b",
    "%{x}",
    "$x$",
]
IDS = [*MARKUP, "北京", "=1+1", 'a,"b"', *(f"site{i}" for i in range(15))]
SOIL = "<i>soil</i>"


def sites():
    return mk.classical(mk.distances(pd.DataFrame(cloud(24, 5), IDS)), dims=4)


def site_options():
    columns = {
        "pH": [np.nan, *range(23)],
        SOIL: ["<u>a</u>", "b", "c"] * 8,
        "reads": 20325744 + np.arange(24),
        "dose": [3.4e-05] * 12 + [0.5] * 12,
        "side": ["left"] * 12 + ["right"] * 12,
        "patient": [f"Secret Name {i}" for i in range(24)],
    }
    named = {"groups": SOIL, "arrows": "pH", "columns": ["reads", "dose", "side"]}
    return {"metadata": pd.DataFrame(columns, IDS), "permutations": 19} | named


def tastes():
    """People's ratings of six dishes, which no map of two axes gives exactly."""
    rng = np.random.default_rng(0)
    gaps = np.linalg.norm(rng.normal(size=(12, 1, 4)) - rng.normal(size=(6, 4)), axis=2)
    dishes = ["toast", "eggs", "fruit", "scone", "bagel", "kipper"]
    return pd.DataFrame((9.3 - gaps).round(2), [f"person{i}" for i in range(12)], dishes)


def panel(odd=True, model="indscal"):
    """Eight judges, of whom "lopsided" and "careless" are `odd`."""
    rng = np.random.default_rng(1)
    points, names = rng.normal(size=(10, 2)), ["lopsided", "careless", *"abcdef"]
    weights = np.exp(rng.normal(0, 0.05, (8, 2)))
    weights[0] *= [2, 0.6] if odd else 1
    noise = [0.03, 0.5 if odd else 0.03, *[0.03] * 6]
    views = {
        name: mk.distances(points * weights[k] + rng.normal(0, noise[k], points.shape))
        for k, name in enumerate(names)
    }
    return mk.indscal(views, model=model, starts=1)


def data_in(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])
