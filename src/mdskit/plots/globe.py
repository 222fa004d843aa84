"""A map on a sphere, drawn flat: as a globe if one side holds it, and otherwise whole."""

from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.plots.picture import Picture
from mdskit.samples.geography import degrees_of, directions_at
from mdskit.stats.outlines import outline

_ONE_SIDE = np.radians(70)
_STEPS = (30, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.01)
"""Between the lines of the graticule, in degrees."""


class Globe(Picture):
    """North, the third axis, is up. The whole sphere is in Hammer's equal-area projection."""

    def at(self, places: Array, row: Any) -> Array:
        if places.shape[1] == 2:  # an outline, which is projected already
            return places
        unit = places / np.linalg.norm(places, axis=1, keepdims=True)
        if self._reach < _ONE_SIDE:
            seen = unit @ self._view
            return np.where(seen[:, :1] >= 0, seen[:, 1:], np.nan)
        north, east = np.radians(degrees_of(unit))
        shrink = np.sqrt(1 + np.cos(north) * np.cos(east / 2))
        return np.c_[2 * np.cos(north) * np.sin(east / 2), np.sin(north)] / shrink[:, None]

    def outlines(self) -> dict[int, Array | None]:
        """Of the groups as they are drawn. In space they would be solids around curved sheets."""
        study, members = self.study, self.study.groups.members() if self.study.groups else []
        return {
            group: outline(self.points[members[group]], study.ellipse, study.coverage)
            for group in super().outlines()
        }

    def draw_lines(self, lines: list[Array] | Array, **look: Any) -> Any:
        """Along great circles."""
        along, coords = np.linspace(0, 1, 65 if len(lines) < 500 else 9)[:, None], self.m.coords
        arcs = [
            np.vstack([coords[a] + along * (coords[b] - coords[a]) for a, b in pairwise(line)])
            for line in lines
        ]
        return self._draw_curves(arcs, **look)

    def _draw_curves(self, curves: list[Array], **look: Any) -> Any:
        points = self.at(np.vstack([np.r_[curve, [[np.nan] * 3]] for curve in curves]), 0)
        leaps = np.flatnonzero(np.abs(np.diff(points[:, 0])) > 0.5)  # over the map's edge
        return self.ax.plot(*np.insert(points, leaps + 1, np.nan, axis=0).T, **look)[0]

    @cached_property
    def _view(self) -> Array:
        """Columns that point to the samples' middle, and east and north from there."""
        latitude, longitude = degrees_of(self.m.coords.mean(axis=0, keepdims=True))
        north = np.r_[latitude, 0, latitude + 90]
        return directions_at(north, np.r_[longitude, longitude + 90, longitude]).T

    @cached_property
    def _reach(self) -> float:
        """The widest angle from the middle to a sample."""
        points = self.m.coords if self.placed is None else np.r_[self.m.coords, self.placed[0]]
        cosines = points @ self._view[:, 0] / np.linalg.norm(points, axis=1)
        return float(np.arccos(cosines.min().clip(-1, 1)))

    def _sample_places(self) -> Array:
        return self.at(self.m.coords, 0)

    def _size(self) -> tuple[float, float]:
        return super()._size() if self._reach < _ONE_SIDE else (7.2, 4.2)

    def _axis_titles(self) -> list[str]:
        return []

    def _frame(self) -> None:
        reach = np.degrees(self._reach)
        step = next((step for step in _STEPS if step < reach / 1.5), _STEPS[-1])
        whole = self._reach >= _ONE_SIDE
        latitude, longitude = (0 if whole else own[0] for own in degrees_of(self._view.T[:1]))
        high = min(2.5 * reach + step, 180)
        wide = min(high / max(np.cos(np.radians(latitude)), 1e-9), 179.999)
        north = np.linspace(max(latitude - high, -90), min(latitude + high, 90), 181)
        east = np.linspace(longitude - wide, longitude + wide, 361)
        if not whole and abs(latitude) + high >= 90:  # meridians crowd at a pole
            east = np.linspace(-180, 180, 361)
        apart = max(step, 30 * (np.ptp(east) > 300))
        meridians = np.r_[_multiples(east, apart), east[[0, -1]][: 2 * whole]]
        curves = [directions_at(north, np.full(181, own)) for own in meridians]
        curves += [directions_at(np.full(361, own), east) for own in _multiples(north, step)]
        limits = self.ax.dataLim.frozen()
        self._draw_curves(curves, color="#CCCCCC", linewidth=0.5, zorder=0.4)
        self.ax.dataLim.set(limits)  # the graticule runs on beyond the view
        if whole:
            self.extent.append(np.array([[-2, -1], [2, 1]]))
        super()._frame()
        self.ax.set(xticks=[], yticks=[])
        self.ax.spines[:].set_visible(not whole)
        if whole:
            self.ax.margins(0.01)


def _multiples(span: Array, step: float) -> Array:
    return step * np.arange(np.ceil(span[0] / step), np.floor(span[-1] / step) + 1)
