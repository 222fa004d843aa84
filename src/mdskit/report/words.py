"""The report's prose: a verdict on the fit, and a paragraph for a paper's methods."""

from typing import Any

from mdskit import __version__
from mdskit.errors import listing
from mdskit.results.constrained_map import ConstrainedMap
from mdskit.results.map import Map
from mdskit.results.neighborhoods import MEASURES
from mdskit.studies.study import Study

_TOLD_IN_WORDS = ("distance", "steps", "formula", "condition", "columns", "name")


def contents(study: Study, data: dict[str, Any]) -> str:
    """What whoever gets the file gets with it."""
    held = ["ids", "coordinates"]
    held += ["nearest neighbours"] * ("neighbours" in data) + ["rankings"] * ("rankings" in data)
    names = [column["name"] for column in data["columns"] if column["name"]]
    names = [name for name in names if name in study.metadata.columns or name not in MEASURES]
    columns = f"these columns: {listing(names, len(names))}" if names else "no metadata"
    sentences = [f"This file holds the samples' {', '.join(held)}, and {columns}."]
    if others := len(study.metadata.columns.keys() - names):
        rest = "One other column is" if others == 1 else f"{others:,} other columns are"
        sentences.append(f"{rest} not in it. The option columns (--columns) adds more.")
    return " ".join(sentences)


def shareable(notes: list[str]) -> list[str]:
    """Without those that name samples which the metadata has and the map does not."""
    return [note for note in notes if " but not on the map: " not in note]


def methods(study: Study, bootstrap: Any = None) -> str:
    m = study.m
    sampled = ", estimated on a sample of pairs" * m._diagnosis.estimated
    settings = ", ".join(
        f"{name} = {value}"
        for name, value in m.settings.items()
        if value is not None and value is not False and name not in _TOLD_IN_WORDS
    )
    done = "assessed" if m.method == "assess" else "computed"
    sentences = [
        f"{m.title} of {len(m):,} samples was {done} in {m.dims} dimension{'s' * (m.dims > 1)}"
        f"{_input(m)} with mdskit {__version__} ({settings}).",
        *(note for note in m.notes if f"features, with {m.settings.get('distance')}" not in note),
    ]
    if not (constrained := isinstance(m, ConstrainedMap)):
        sentences.append(f"Kruskal's Stress-1 was {m.stress:.4f}{sampled}.")
    if m.explained is not None:
        whole = "the total variation" if constrained else "the sum of the positive ones"
        sentences.append(f"An axis's share is its eigenvalue over {whole}.")
    if bootstrap is not None:
        sentences.append(
            f"Confidence regions came from {len(bootstrap.replicates):,} replicates that "
            f"resampled {bootstrap.description}, each aligned to the map by Procrustes analysis."
        )
    sentences += study.methods()
    if study.groups and study.groups.levels and study.ellipse != "none":
        source = " (Hotelling's T²)" * (study.ellipse == "mean")
        sentences.append(
            f"Each group is outlined by its {study.outline_name(min(m.dims, 2))}{source}."
        )
    if study.arrows or (isinstance(m, ConstrainedMap) and len(m.arrows)):
        sentences.append("An arrow's length is proportional to its correlation with the axes.")
    if study.species is not None:
        sentences.append("Species lie at the abundance-weighted averages of the samples.")
    return " ".join(sentences)


def _input(m: Map) -> str:
    """The distance and what was done to the table first, where those are known."""
    distance, steps = m.settings.get("distance"), m.settings.get("steps")
    origin = f" from {distance} distances" if distance else ""
    return f"{origin}, after {', then '.join(steps)}," if steps else origin
