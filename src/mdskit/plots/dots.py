"""The samples as dots, coloured by group or along a gradient."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from mdskit.arrays import Array
from mdskit.plots import style
from mdskit.plots.text import shortened
from mdskit.samples.variables import Variable


def draw_samples(ax: Any, points: Array, groups: Variable | None) -> style.Entries:
    """Returns the entries for the legend."""
    dots = style.dots(len(points)) | ({"depthshade": False} if ax.name == "3d" else {})
    if groups is None:
        ax.scatter(*points.T, color=style.COLOURS[0], **dots)
        return []
    entries: style.Entries = []
    if len(unknown := points[~groups.known]):
        ax.scatter(*unknown.T, color=style.MISSING, **dots)
        entries.append((key(style.MISSING, "o"), f"No value ({len(unknown):,})"))
    points, values = points[groups.known], groups.values[groups.known]
    if groups.levels is not None:
        return _groups(ax, points, values, groups.levels, dots) + entries
    _gradient(ax, points, values, groups.name, dots)
    return entries


def key(colour: str, shape: str) -> Line2D:
    return Line2D([], [], linestyle="", marker=shape, color=colour, markersize=5)


def _groups(
    ax: Any, points: Array, codes: Array, levels: list[str], dots: dict[str, Any]
) -> style.Entries:
    count = min(len(levels), style.MOST_GROUPS)
    looks = [(style.colour(group), style.SHAPES[group % 7]) for group in range(count)]
    members = [points[codes % count == group] for group in range(count)]
    # In a crowd the groups take turns, or the last would bury the others.
    turns = 1 if len(points) <= 1000 else max(3, 60 // count)
    for rotation in range(turns):
        for (colour, shape), group in zip(looks, members, strict=True):
            ax.scatter(*group[rotation::turns].T, color=colour, marker=shape, **dots)
    entries: style.Entries = [(key(*look), shortened(levels[i])) for i, look in enumerate(looks)]
    if len(levels) > count:
        entries.append((key("none", ""), f"and {len(levels) - count:,} more"))
    return entries


def _gradient(ax: Any, points: Array, values: Array, name: str, dots: dict[str, Any]) -> None:
    scale = ScalarMappable(Normalize(values.min(), values.max()), "viridis")
    pad = 0.1 if ax.name == "3d" else 0.03
    bar = ax.figure.colorbar(scale, ax=ax, shrink=0.7, aspect=25, pad=pad)
    bar.outline.set_visible(False)
    bar.ax.tick_params(labelsize=style.FONT_SIZE - 1, color=style.FAINT)
    style.name_axes(bar.ax, "", shortened(name))
    order = np.random.default_rng(0).permutation(len(points))  # sorted input would bury one end
    edges = {"edgecolors": style.FAINT} if dots["linewidths"] else {}
    ax.scatter(*points[order].T, c=values[order], norm=scale.norm, cmap=scale.cmap, **dots | edges)
