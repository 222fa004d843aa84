"""Multidimensional scaling: turn distances between things into a map."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Loaded on first use, so that the command starts quickly and `--help` loads no numerics.
_HOMES = {
    "InputError": "errors",
    "MDSWarning": "errors",
    "Distances": "pairs.distances",
    "distances": "pairs.features",
    "from_similarity": "pairs.similarity",
    "Map": "methods.map",
    "classical": "methods.classical",
    "metric": "methods.stress",
    "nonmetric": "methods.stress",
    "isomap": "methods.isomap",
    "indscal": "methods.indscal",
    "unfold": "methods.unfold",
    "scree": "methods.scree",
    "read": "io.read",
    "read_table": "io.read",
    "read_subjects": "io.read",
    "read_metadata": "io.metadata",
    "load": "io.saved_map",
    "gaussian": "stats.gaussian",
    "procrustes": "stats.procrustes",
    "envfit": "stats.envfit",
    "feature_scores": "stats.envfit",
    "permanova": "stats.permanova",
    "permdisp": "stats.permdisp",
    "mantel": "stats.mantel",
    "MDS": "estimators.mds",
    "smacof": "estimators.mds",
    "ClassicalMDS": "estimators.classical_mds",
    "Isomap": "estimators.isomap",
    "study": "stats.study",
    "plot_scree": "plots.draw",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mdskit' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"mdskit.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*_HOMES, "__version__"])
