"""The look that every figure shares, set on its own artists and never in Matplotlib's settings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mdskit.arrays import Array
from mdskit.errors import InputError, require_count
from mdskit.plots.palette import COLOURS as COLOURS
from mdskit.plots.palette import MISSING as MISSING
from mdskit.plots.palette import SHAPES as SHAPES
from mdskit.plots.text import shortened, write

MOST_GROUPS = 56
"""A legend lists no more than this."""
INK, FAINT, SPECIES = "#222222", "#666666", "#8C510A"
FONT_SIZE = 9
MANY_POINTS = 5_000
"""Beyond this, a vector file holds the points as one image. Its text and lines stay editable."""
Entries = list[tuple[Artist, str]]
"""A legend's keys and names."""


def colour(group: int) -> str:
    return COLOURS[group % len(COLOURS)]


def dots(count: int) -> dict[str, Any]:
    """Markers that shrink and fade as they multiply."""
    size = float(np.clip(30 * (50 / max(count, 1)) ** 0.45, 1, 34))
    return {
        "s": size,
        "alpha": 1 if count <= 300 else float(np.clip(100 / count**0.5, 0.2, 0.8)),
        "linewidths": 0.4 if count <= 1000 else 0,
        "edgecolors": "white" if count <= 1000 else "none",
        "rasterized": count > MANY_POINTS,
        "zorder": 2,
    }


class Canvas:
    """Where a figure goes: on the user's axes, or on a new figure, with or without pyplot."""

    def __init__(self, ax: Axes | None, title: str | None = None, pyplot: bool = True) -> None:
        self.given, self._title, self._pyplot = ax, title, pyplot

    @property
    def most_dims(self) -> int:
        return 3 if self.given is None or self.given.name == "3d" else 2

    def axes(self, width: float = 5.6, height: float = 4.6, solid: bool = False) -> Any:
        ax: Any = self.given
        if ax is None:
            ax = self._figure(width, height).add_subplot(projection="3d" if solid else None)
        if solid != (ax.name == "3d"):
            raise InputError(
                f'This figure needs axes {"with" if solid else "without"} projection="3d".'
            )
        ax.tick_params(labelsize=FONT_SIZE - 1, color=FAINT)
        if solid:
            ax.computed_zorder = False
            for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
                axis.set_pane_color((0.975, 0.975, 0.975))
                axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        else:
            ax.spines[:].set(color=FAINT, linewidth=0.7)
            ax.xaxis.get_offset_text().set(size=FONT_SIZE - 1)
            # A power of ten stays clear of the caption.
            ax.yaxis.get_offset_text().set(size=FONT_SIZE - 1, ha="right", x=-0.015)
        return ax

    def head(self, ax: Axes, lines: Sequence[str] = ()) -> None:
        """The title and the results go above the frame, where they can hide no point."""
        if lines:
            note = ax.annotate("", (0, 1), (0, 4), "axes fraction", "offset points", va="bottom")
            write(note, "\n".join(lines), fontsize=FONT_SIZE - 1, color=INK, linespacing=1.35)
        if self._title:
            heading = ax.set_title(" ", y=1, pad=8 + 11.5 * len(lines))
            write(heading, str(self._title), fontsize=FONT_SIZE + 2, color=INK, x=0, ha="left")

    def _figure(self, width: float, height: float) -> Figure:
        if not self._pyplot:
            return Figure((width, height), layout="constrained")
        from matplotlib import pyplot

        return pyplot.figure(figsize=(width, height), layout="constrained")


def chosen_axes(axes: Any, dims: int, most: int) -> list[int]:
    """Positions of the axes to draw, which users number from 1."""
    if axes is None:
        return list(range(dims if dims <= most else 2))
    chosen = [require_count("An axis", axis) - 1 for axis in np.ravel(axes).tolist()]
    if not 1 <= len(set(chosen)) == len(chosen) <= 3 or max(chosen) >= dims:
        raise InputError(f"axes takes up to three different numbers from 1 to {dims}, not {axes}.")
    return chosen


def name_axes(ax: Any, *names: str) -> None:
    for letter, name in zip("xyz", names, strict=False):
        write(getattr(ax, f"{letter}axis").label, name, fontsize=FONT_SIZE, color=INK)
    if ax.name == "3d":
        ax.zaxis.labelpad = 9


def equal_scales(ax: Any, extent: Array) -> None:
    """One unit is equally long on every axis, so that distances can be read off the figure."""
    if ax.name != "3d":
        ax.update_datalim(extent)
        ax.margins(0.08)
        ax.set_aspect("equal", adjustable="datalim")
        return
    low, high = np.nanmin(extent, axis=0), np.nanmax(extent, axis=0)
    half = 0.53 * np.maximum(high - low, 0.4 * (high - low).max() or 1)
    x, y, z = np.c_[(low + high) / 2 - half, (low + high) / 2 + half]
    ax.set(xlim=x, ylim=y, zlim=z)
    ax.set_box_aspect(half / half.max(), zoom=0.9)


def legend_columns(entries: int) -> int:
    return -(-entries // 22)


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], title: str = "", **place: Any) -> None:
    """Beside the frame, unless `place` says otherwise."""
    beside = {"loc": "upper left", "bbox_to_anchor": (1.06 if ax.name == "3d" else 1.01, 1)}
    box = ax.legend(
        [handle for handle, _ in entries],
        ["-"] * len(entries),  # Matplotlib would drop a name that starts with an underscore
        title=" " if title else None,
        ncols=legend_columns(len(entries)),
        fontsize=FONT_SIZE - 0.5,
        alignment="left",
        handlelength=1.3,
        handletextpad=0.5,
        columnspacing=1,
        **{"frameon": False} | (place or beside | {"borderaxespad": 0}),
    )
    for text, (_, name) in zip(box.get_texts(), entries, strict=True):
        write(text, name)
    if title:
        write(box.get_title(), shortened(title), fontsize=FONT_SIZE)
