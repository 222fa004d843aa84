"""Small tables of features, and ways to measure them."""

import numpy as np
import pandas as pd

COUNTS = np.random.default_rng(0).integers(0, 256, (30, 12))
FRAME = pd.DataFrame(COUNTS, [f"s{i}" for i in range(30)], list("abcdefghijkl"))
MIXED = pd.DataFrame(
    {
        "pH": [4.0, 5.0, 8.0, np.nan],
        "soil": ["peat", "sand", "peat", "clay"],
        "use": pd.Categorical(["low", "high", "mid", "low"], ["low", "mid", "high"], ordered=True),
    }
)
RECIPES = [
    {},
    {"preprocess": "standardize"},
    {"distance": "braycurtis", "preprocess": "wisconsin"},
    {"distance": "mahalanobis", "preprocess": "sqrt"},
    {"distance": "aitchison", "pseudocount": 1},
    {"distance": "minkowski", "p": 3},
    {"distance": "minkowski", "p": np.inf, "w": np.arange(12.0)},
    {"distance": "gower"},
]
