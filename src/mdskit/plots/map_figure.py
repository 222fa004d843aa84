"""The map itself, in one, two or three dimensions, with what a study lays over it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from mdskit.arrays import Array
from mdskit.errors import listing
from mdskit.plots import style
from mdskit.plots.captions import axis_titles, map_caption
from mdskit.plots.dots import draw_samples
from mdskit.plots.labels import Labeller, samples_to_label
from mdskit.plots.text import lettering, shortened, write
from mdskit.results.map import Map
from mdskit.results.unfolding_map import UnfoldingMap
from mdskit.studies.study import Study, as_study

MOST_SPECIES = 40
_JOINT_LABELS = 30
_BACKING = {"boxstyle": "round,pad=0.15", "facecolor": (1, 1, 1, 0.8), "linewidth": 0}


def draw_map(
    m: Map,
    canvas: style.Canvas,
    labels: Any = None,
    axes: Any = None,
    placed: Any = None,
    **options: Any,
) -> Axes:
    shown = style.chosen_axes(axes, m.dims, canvas.most_dims)
    study = as_study(m, **options)
    named = named_samples(study, labels, shown)
    picture = (_Strip if len(shown) == 1 else _Picture)(study, shown, canvas, placed is not None)
    picture.draw_groups()
    picture.draw_arrows()
    picture.draw_species()
    if placed is not None:
        picture.draw_placed(*placed)
    return picture.signed(named, [m.ids[i] for i in named])


def named_samples(study: Study, labels: Any, shown: list[int] | slice) -> Array:
    """A joint map is read by its columns, so those are named first, and whatever its size."""
    m = study.m
    named = samples_to_label(labels, m.ids, m.coords[:, shown], study.species is not None)
    if labels is None and isinstance(m, UnfoldingMap):
        columns = m.row_count + samples_to_label(True, m.column_ids, m.column_coords)
        rows = named[(named < m.row_count) & (len(m) <= _JOINT_LABELS)]
        return np.r_[columns, rows]
    return named


class _Picture:
    """A map in two or three dimensions, as it is built up."""

    def __init__(self, study: Study, shown: list[int], canvas: style.Canvas, roomy: bool) -> None:
        self._roomy = roomy
        self.study, self.shown, self.canvas = study, shown, canvas
        self.levels = (study.groups and study.groups.levels) or []
        self.points = self.sample_places()
        self.ax = canvas.axes(*self.size(), solid=len(shown) == 3)
        self.labels = Labeller(self.ax, self.points)
        self.entries = draw_samples(self.ax, self.points, study.groups)
        self.caption = map_caption(study, len(shown))
        self.extent = [self.points]

    def sample_places(self) -> Array:
        return self.study.m.coords[:, self.shown]

    def at(self, places: Array, row: Any) -> Array:
        """Where map coordinates are drawn. Rows only matter to a map of one axis."""
        return places

    def size(self) -> tuple[float, float]:
        if self.study.groups is None and self.study.species is None:
            return 5.6 + 1.2 * self._roomy, 4.8
        column = 0.4 + 0.07 * min(max(map(len, self.levels), default=0), 30)
        columns = style.legend_columns(min(len(self.levels), style.MOST_GROUPS) + 2)
        return 5.6 + max(column, 1.3) + (columns - 1) * column, 4.8

    def draw_groups(self) -> None:
        outlines = self.study.outlines(self.shown)
        for group, line in outlines.items():
            if line is not None:
                self._draw_outline(self.at(line, group + 0.3), style.colour(group))
        bare = [shortened(self.levels[g], 16) for g, line in outlines.items() if line is None]
        if bare:
            self.caption.append(f"Too few or collinear samples to outline: {listing(bare, 3)}")
        if len(bare) < len(outlines):
            name = self.study.outline_name(len(self.shown)).replace("confidence ", "confidence\n")
            self.entries.append((Line2D([], [], color=style.FAINT, linewidth=1), name))
        repeated_colours = len(style.COLOURS) < len(self.levels) <= style.MOST_GROUPS
        if self.study.groups and repeated_colours and len(self.shown) > 1:
            for group, members in enumerate(self.study.groups.members()):
                middle = np.median(self.points[members], axis=0, keepdims=True)
                frame = _BACKING | {"edgecolor": style.colour(group), "linewidth": 0.8}
                self.labels.add(middle, [self.levels[group]], atop=len(members) > 20, bbox=frame)

    def _draw_outline(self, line: Array, colour: str) -> None:
        crowded, thin = len(self.points) > 1000, len(self.levels) > len(style.COLOURS)
        width = 0.6 if thin or len(self.shown) == 3 else 1.1
        look: dict[str, Any] = {"linewidth": width, "zorder": 1}
        if crowded:
            halo = withStroke(linewidth=width + 0.9, foreground="white")
            look = {"linewidth": width + 0.2, "zorder": 2.5, "path_effects": [halo]}
        elif len(self.shown) == 2 and not thin:
            self.ax.fill(*line.T, color=colour, alpha=0.06, linewidth=0, zorder=1)
        self.ax.plot(*line.T, color=colour, marker="|" * (len(self.shown) == 1), **look)
        self.labels.avoid_line(line)
        self.extent.append(line)

    def draw_arrows(self) -> None:
        arrows, centroids = self.study.fitted(self.shown)
        rows = -1 - 0.5 * np.arange(len(arrows))
        middle = self.study.m.coords[:, self.shown].mean(axis=0)
        tips = self.at(arrows.to_numpy(), rows)
        for tail, tip in zip(self.at(np.tile(middle, (len(tips), 1)), rows), tips, strict=True):
            self._draw_arrow(tail, tip)
            self.labels.avoid(np.linspace(tail, tip, 40))
        stars = self.at(centroids.to_numpy(), -1 - 0.5 * len(arrows))
        if len(stars):
            self.ax.plot(*stars.T, "*", color=style.INK, markersize=7, zorder=2.8)
        names = [*arrows.index, *centroids.index]
        self.labels.add(np.r_[tips, stars], names, fontweight="bold", bbox=_BACKING)
        self.extent += [tips, stars]

    def _draw_arrow(self, tail: Array, tip: Array) -> None:
        if len(tip) == 3:
            self.ax.quiver(*tail, *tip - tail, color=style.INK, linewidth=1, arrow_length_ratio=0.1)
        else:
            shaft = {"arrowstyle": "-|>", "color": style.INK, "shrinkA": 0, "shrinkB": 0}
            self.ax.annotate("", tip, tail, arrowprops=shaft, zorder=2.8, size=9, in_layout=False)

    def draw_species(self) -> None:
        if (species := self.study.species) is None:
            return
        scores = species.iloc[:MOST_SPECIES, self.shown]
        places = self.at(scores.to_numpy(), len(self.levels) + 1.5)
        (crosses,) = self.ax.plot(*places.T, "+", color=style.SPECIES, markersize=4, mew=0.7)
        self.labels.avoid(places)
        self.labels.add(places, list(scores.index), color=style.SPECIES, fontstyle="italic")
        some = f"The {MOST_SPECIES} most\nabundant species"
        self.entries.append((crosses, some if len(species) > MOST_SPECIES else "Species"))
        self.extent.append(places)

    def draw_placed(self, coords: Array, ids: list[str]) -> None:
        """New samples, as `Map.place` gives them."""
        places = self.at(coords[:, self.shown], -0.5)
        size = max(2, 8 * style.dots(len(places))["s"] ** 0.5 / 5)
        look = {
            "color": style.INK,
            "mec": "white",
            "mew": 0.4,
            "rasterized": len(places) > style.MANY_POINTS,
        }
        (stars,) = self.ax.plot(*places.T, "*", markersize=size, zorder=2.9, **look)
        named = samples_to_label(None, ids, places)
        self.labels.avoid(places)
        self.labels.add(places[named], [ids[i] for i in named], fontweight="bold")
        self.entries.append((stars, "New samples"))
        self.extent.append(places)

    def signed(self, samples: Array, names: list[str]) -> Axes:
        """The finished axes, with these samples named."""
        self.labels.add(self.points[samples], names)
        self.finish()
        style.name_axes(self.ax, *axis_titles(self.study.m, self.shown))
        self.canvas.head(self.ax, self.caption)
        return self.ax

    def finish(self) -> None:
        style.equal_scales(self.ax, np.concatenate(self.extent))
        groups = self.study.groups
        if self.entries and groups and not self.levels:  # the colour bar has the legend's place
            style.legend(self.ax, self.entries, loc="lower right", frameon=True)
        elif self.entries:
            style.legend(self.ax, self.entries, groups.name if groups else "")


class _Strip(_Picture):
    """A map of one axis gives each group a row, with arrows above them and species below."""

    def sample_places(self) -> Array:
        groups, places = self.study.groups, super().sample_places()
        rows = np.random.default_rng(0).uniform(-0.2, 0.2, len(places)) * (len(places) > 50)
        if groups and self.levels:
            rows += np.where(groups.known, groups.values, len(self.levels))
        return self.at(places, rows)

    def at(self, places: Array, row: Any) -> Array:
        return np.c_[places, np.broadcast_to(row, len(places))]

    def size(self) -> tuple[float, float]:
        rows = len(self.levels) + len(self.study.arrows) + 2 * (self.study.species is not None)
        return 7, float(np.clip(1.5 + 0.6 * rows, 2.6, 8))

    def finish(self) -> None:
        levels = self.levels if len(self.levels) <= style.MOST_GROUPS else []
        texts, literal = lettering(*map(shortened, levels))
        self.ax.set_yticks(range(len(texts)), texts, **literal)
        heights = np.concatenate(self.extent)[:, 1]
        self.ax.update_datalim(np.concatenate(self.extent))
        self.ax.set(ylim=(heights.max() + 0.6, heights.min() - 0.6), xmargin=0.08)
        if self.study.groups and self.levels:
            write(self.ax.yaxis.label, shortened(self.study.groups.name), fontsize=style.FONT_SIZE)
        if others := self.entries[min(len(self.levels), style.MOST_GROUPS) :]:
            inside: dict[str, Any] = {"loc": "lower right", "frameon": True}
            style.legend(self.ax, others, **{} if self.levels else inside)
