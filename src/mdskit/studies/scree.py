"""Stress by number of dimensions, for choosing how many to keep."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from mdskit.errors import require_choice, require_count
from mdskit.methods.classical import classical
from mdskit.methods.isomap import isomap
from mdskit.methods.metric import metric
from mdskit.methods.nonmetric import nonmetric
from mdskit.pairs.distances import as_distances
from mdskit.results.map import Map

if TYPE_CHECKING:
    import pandas as pd

_METHODS: dict[str, Callable[..., Map]] = {
    "classical": classical,
    "pcoa": classical,
    "metric": metric,
    "nonmetric": nonmetric,
    "nmds": nonmetric,
    "isomap": isomap,
}


def scree(
    d: Any, method: str | Callable[..., Map] = "metric", max_dims: int = 6, **options: Any
) -> pd.DataFrame:
    """`stress` and `converged` for 1 to `max_dims` dimensions. `options` go to the method."""
    import pandas as pd

    if not callable(method):
        require_choice("method", method, _METHODS)
        method = _METHODS[method]
    if method in _METHODS.values():
        d = as_distances(d)  # checked once
    rows = {}
    for dims in range(1, require_count("max_dims", max_dims) + 1):
        fitted = method(d, dims=dims, **options)
        rows[dims] = {"stress": fitted.stress, "converged": fitted.converged}
        if dims >= len(fitted) - 1 or (fitted.eigen is not None and not fitted.eigen.leading.all()):
            break
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("dims")
