"""What marks a restricted map: its outlying pairs, its fixed samples, and its circle."""

import numpy as np

from mdskit.plots import style
from mdskit.plots.picture import Picture
from mdskit.results.restricted_map import RestrictedMap

_MOST_OUTLIERS = 100
_RED = "#D55E00"


def draw_restrictions(picture: Picture) -> None:
    if not isinstance(m := picture.m, RestrictedMap):
        return
    if m.radius is not None and m.dims == len(picture.shown) == 2:
        turn = np.linspace(0, 2 * np.pi, 200)
        circle = m.radius * np.c_[np.cos(turn), np.sin(turn)]
        picture.ax.plot(*circle.T, color="#CCCCCC", linewidth=0.7, zorder=0.5)
        picture.extent.append(circle)
    if m._outliers is not None and (count := m._outliers.shape[1]):
        worst = m._outlying_pairs()[0].pick(slice(_MOST_OUTLIERS))
        look = {"color": _RED, "linewidth": 0.9 if count < 20 else 0.5, "alpha": 0.7, "zorder": 1.2}
        line = picture.draw_lines(np.c_[worst.first, worst.second].astype(int), **look)
        some = f"The worst {len(worst)} of {count:,} outlying pairs"
        picture.key.add(line, some if count > len(worst) else "Outlying pairs")
    if m._fixed is not None:
        size = 2 * style.dots(len(m), picture.canvas.scale)["s"] ** 0.5 + 1
        ring = {"color": style.INK, "fillstyle": "none", "mew": 0.9, "markersize": size}
        (marks,) = picture.ax.plot(*picture.points[m._fixed].T, "s", zorder=2.6, **ring)
        picture.key.add(marks, "Fixed")
