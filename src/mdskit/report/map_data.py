"""What the page's script needs to draw the map. All the statistics are done here, beforehand."""

import json
from itertools import combinations
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, listing
from mdskit.plots import style
from mdskit.plots.captions import axis_titles
from mdskit.plots.map_figure import MOST_SPECIES, named_samples
from mdskit.samples.variables import Variable
from mdskit.studies.study import Study

MOST_SAMPLES = 150_000
MOST_AXES = 6
_MOST_BYTES = 13_000_000
"""With Plotly and the figures, this keeps the page under 20 MB."""


def map_data(
    study: Study, axes: Any, labels: Any, wanted: Array
) -> tuple[dict[str, Any], list[str]]:
    """The data, and notes on whatever had to be left out. The `wanted` samples never are."""
    m, notes = study.m, []
    first = style.chosen_axes(axes, m.dims, 3)
    offered = sorted([*first, *(a for a in range(m.dims) if a not in first)][:MOST_AXES])
    named = named_samples(study, labels, slice(None))
    rows = np.arange(len(m))
    if len(m) > MOST_SAMPLES:
        drawn = np.random.default_rng(0).choice(len(m), MOST_SAMPLES, replace=False)
        rows = np.union1d(drawn, np.r_[wanted, named])
        notes.append(f"The map shows a random {MOST_SAMPLES:,} samples, and the outliers.")
    if len(offered) < m.dims:
        notes.append(f"The page offers {len(offered)} of the map's {m.dims} axes.")
    size = np.ptp(m.coords, axis=0).max()
    data = {
        "ids": [m.ids[i] for i in rows],
        "coords": [_rounded(m.coords[rows, axis], size) for axis in offered],
        "titles": axis_titles(m, offered),
        "axes": [offered.index(axis) for axis in first],
        "named": np.searchsorted(rows, named).tolist(),
        "grouped": study.groups is not None,
        "look": {"colours": style.COLOURS, "missing": style.MISSING, "many": style.MANY_POINTS},
        "views": {
            ",".join(map(str, places)): _view(study, [offered[place] for place in places], size)
            for count in (1, 2, 3)
            for places in combinations(range(len(offered)), count)
        },
    }
    columns, omitted = _columns(study, rows, _MOST_BYTES - _bytes(data))
    if omitted:
        notes.append(f"Columns left out to keep the page small: {listing(omitted, 10)}.")
    return data | {"columns": columns}, notes


def _bytes(data: Any) -> int:
    return len(json.dumps(data, separators=(",", ":")))


def _rounded(values: Array, size: float) -> list[Any]:
    """To a millionth of `size`, which makes short JSON. NaN becomes None."""
    rounded = np.round(values, 6 - int(np.ceil(np.log10(size or 1))))
    return np.where(np.isnan(values), None, rounded).tolist()  # type: ignore[call-overload]


def _columns(study: Study, rows: Array, room: int) -> tuple[list[dict[str, Any]], list[str]]:
    """Those that colour the map, the groups first, and the names of those with no room."""
    columns, omitted = [], []
    if study.groups is not None:
        columns.append(_column(study.groups, rows))
        room -= _bytes(columns)
    for name in study.metadata.columns:
        if study.groups is not None and name == study.groups.name:
            continue
        try:
            column = _column(study.metadata.variable(name), rows) if room > 0 else None
        except InputError:  # an infinite value has no colour
            continue
        if column is None or (room := room - _bytes(column)) < 0:
            omitted.append(name)
        else:
            columns.append(column)
    return columns, omitted


def _column(variable: Variable, rows: Array) -> dict[str, Any]:
    values, levels = variable.values[rows], variable.levels
    if levels is None:
        known = values[~np.isnan(values)]
        return {
            "name": variable.name,
            "values": _rounded(values, np.ptp(known) if len(known) else 1),
        }
    if len(levels) > (last := style.MOST_GROUPS - 1) + 1:
        values, levels = (
            np.minimum(values, last),
            [*levels[:last], f"{len(levels) - last:,} others"],
        )
    codes = [None if code < 0 else code for code in values.tolist()]
    return {"name": variable.name, "levels": levels, "values": codes}


def _view(study: Study, axes: list[int], size: float) -> dict[str, Any]:
    """Outlines and named marks for one choice of axes, each as a list for each axis."""

    def marks(name: str, places: Any, colour: str, shape: str, **more: Any) -> dict[str, Any]:
        named = {"texts": list(places.index), "places": _rounded(places.to_numpy().T, size)}
        return {"name": name, "colour": colour, "shape": shape} | named | more

    arrows, centroids = study.fitted(axes)
    tail = _rounded(study.m.coords[:, axes].mean(axis=0), size)
    found = [
        marks("Arrows", arrows, style.INK, "diamond", tail=tail),
        marks("Centroids", centroids, style.INK, "square"),
    ]
    if study.species is not None:
        found.append(
            marks("Species", study.species.iloc[:MOST_SPECIES, axes], style.SPECIES, "cross")
        )
    few = study.groups is not None and len(study.groups.levels or ()) <= style.MOST_GROUPS
    outlines = study.outlines(axes) if few else {}
    return {
        "marks": [mark for mark in found if mark["texts"]],
        "outline": study.outline_name(len(axes)),
        "outlines": [
            (g, _rounded(line.T, size)) for g, line in outlines.items() if line is not None
        ],
    }
