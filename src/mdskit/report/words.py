"""The report's prose: a verdict on the fit, and a paragraph for a paper's methods."""

from typing import Any

from mdskit import __version__
from mdskit.errors import listing
from mdskit.plots.captions import about, stress_text
from mdskit.results.constrained_map import ConstrainedMap
from mdskit.results.map import Map
from mdskit.studies.study import Study

_TOLD_IN_WORDS = ("distance", "steps", "formula", "condition", "columns")
# The usual rules of thumb for Stress-1.
_VERDICTS = (
    (0.05, "An excellent fit", "Distances on the map can be read almost as they stand."),
    (
        0.1,
        "A good fit",
        "The map is unlikely to mislead, though a few close pairs may be out of order.",
    ),
    (0.2, "A usable fit", "Trust the broad pattern, but not the fine detail."),
    (
        0.3,
        "A rough fit",
        "Trust only the largest separations, and compare a map with more dimensions.",
    ),
    (
        float("inf"),
        "A poor fit",
        "Points that are close on the map may be far apart in the data. Use more dimensions.",
    ),
)


def verdict(m: Map) -> str:
    if isinstance(m, ConstrainedMap):
        return _model_verdict(m)
    name, advice = next((name, advice) for most, name, advice in _VERDICTS if m.stress < most)
    if m.warnings:  # a collapsed map has the lowest stress of all
        sentences = [f"{stress_text(m)}, but read the warnings below before you trust the map."]
    else:
        sentences = [f"{name} ({stress_text(m)}).", advice]
    if m.explained is not None:
        sentences.append(
            f"The map's axes explain {about(m)}{m.explained.sum():.1%} of the variation."
        )
    if m.method == "classical" and m.stress >= 0.2:
        sentences.append(
            "Classical scaling does not minimise stress; metric scaling would lower it."
        )
    if len(m) <= 4 * m.dims:
        sentences.append("With so few samples for its dimensions, a low stress is easy to reach.")
    elif len(m) > 100 and m.stress >= 0.2:
        sentences.append(
            "Stress rises with the number of samples, so this rule of thumb is strict here."
        )
    if m.approximate:
        sentences.append("The map is approximate, since it was fitted on landmarks.")
    return " ".join(sentences)


def _model_verdict(m: ConstrainedMap) -> str:
    if m.tests is None:
        return f"This map shows what is left when {m.settings['condition']!r} is taken out."
    return (
        f"The model {m.settings['formula']!r} explains {m.r2:.1%} of the variation (adjusted R² = "
        f"{m.r2_adjusted:.3f}). Its axes were chosen to show its effects, so judge those by the "
        "tests, and not by how far apart the groups look."
    )


def contents(study: Study, data: dict[str, Any]) -> str:
    """What whoever gets the file gets with it."""
    held = ["ids", "coordinates"]
    held += ["nearest neighbours"] * ("neighbours" in data) + ["rankings"] * ("rankings" in data)
    names = [column["name"] for column in data["columns"] if column["name"]]
    columns = f"these columns: {listing(names, len(names))}" if names else "no metadata"
    sentences = [f"This file holds the samples' {', '.join(held)}, and {columns}."]
    if others := len(study.metadata.columns.keys() - names):
        rest = "One other column is" if others == 1 else f"{others:,} other columns are"
        sentences.append(f"{rest} not in it. The option columns (--columns) adds more.")
    return " ".join(sentences)


def shareable(notes: list[str]) -> list[str]:
    """Without those that name samples which the metadata has and the map does not."""
    return [note for note in notes if " but not on the map: " not in note]


def methods(study: Study) -> str:
    m = study.m
    sampled = ", estimated on a sample of pairs" * m._diagnosis.estimated
    settings = ", ".join(
        f"{name} = {value}"
        for name, value in m.settings.items()
        if value is not None and value is not False and name not in _TOLD_IN_WORDS
    )
    sentences = [
        f"{m.title} of {len(m):,} samples was computed in {m.dims} dimension{'s' * (m.dims > 1)}"
        f"{_input(m)} with mdskit {__version__} ({settings}).",
        *(note for note in m.notes if f"features, with {m.settings.get('distance')}" not in note),
    ]
    if not (constrained := isinstance(m, ConstrainedMap)):
        sentences.append(f"Kruskal's Stress-1 was {m.stress:.4f}{sampled}.")
    if m.explained is not None:
        whole = "the total variation" if constrained else "the sum of the positive ones"
        sentences.append(f"An axis's share is its eigenvalue over {whole}.")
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
