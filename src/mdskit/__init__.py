"""Multidimensional scaling: turn distances between things into a map."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdskit.errors import InputError as InputError
    from mdskit.errors import MDSWarning as MDSWarning
    from mdskit.estimators.classical_mds import ClassicalMDS as ClassicalMDS
    from mdskit.estimators.isomap import Isomap as Isomap
    from mdskit.estimators.mds import MDS as MDS
    from mdskit.estimators.mds import smacof as smacof
    from mdskit.io.read import read as read
    from mdskit.io.read import read_subjects as read_subjects
    from mdskit.io.read import read_table as read_table
    from mdskit.io.read_metadata import read_metadata as read_metadata
    from mdskit.io.saved_map import load as load
    from mdskit.methods.classical import classical as classical
    from mdskit.methods.indscal import indscal as indscal
    from mdskit.methods.isomap import isomap as isomap
    from mdskit.methods.metric import metric as metric
    from mdskit.methods.nonmetric import nonmetric as nonmetric
    from mdskit.methods.unfold import unfold as unfold
    from mdskit.pairs.distances import Distances as Distances
    from mdskit.pairs.from_features import distances as distances
    from mdskit.pairs.similarity import from_similarity as from_similarity
    from mdskit.plots.draw import plot_scree as plot_scree
    from mdskit.results.map import Map as Map
    from mdskit.stats.envfit import envfit as envfit
    from mdskit.stats.envfit import feature_scores as feature_scores
    from mdskit.stats.gaussian import gaussian as gaussian
    from mdskit.stats.mantel import mantel as mantel
    from mdskit.stats.permanova import permanova as permanova
    from mdskit.stats.permdisp import permdisp as permdisp
    from mdskit.stats.procrustes import procrustes as procrustes
    from mdskit.studies.scree import scree as scree
    from mdskit.studies.study import study as study

__version__ = "0.1.0"

# Loaded on first use, so that the command starts quickly and `--help` loads no numerics.
_HOMES = {
    "InputError": "errors",
    "MDSWarning": "errors",
    "Distances": "pairs.distances",
    "distances": "pairs.from_features",
    "from_similarity": "pairs.similarity",
    "Map": "results.map",
    "classical": "methods.classical",
    "metric": "methods.metric",
    "nonmetric": "methods.nonmetric",
    "isomap": "methods.isomap",
    "indscal": "methods.indscal",
    "unfold": "methods.unfold",
    "scree": "studies.scree",
    "read": "io.read",
    "read_table": "io.read",
    "read_subjects": "io.read",
    "read_metadata": "io.read_metadata",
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
    "study": "studies.study",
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
