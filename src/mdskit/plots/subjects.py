"""INDSCAL's subjects: how much each stretches the map's axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mdskit.errors import InputError
from mdskit.methods.map import Map
from mdskit.methods.subjects_map import SubjectsMap
from mdskit.plots import style
from mdskit.plots.captions import stress_text
from mdskit.plots.labels import Labels, samples_to_label


def draw_subjects(
    m: Map, sheet: style.Sheet, labels: Any = None, axes: Any = None, **_: Any
) -> Axes:
    if not isinstance(m, SubjectsMap) or m.settings["model"] == "identity" or m.dims < 2:
        raise InputError("Only INDSCAL and IDIOSCAL maps of 2 or more axes have subject weights.")
    shown = style.chosen_axes(axes, m.dims, 2)
    if len(shown) != 2:
        raise InputError(f"Subject weights are drawn on two axes, not {axes}.")
    weights = m.subject_frame().to_numpy()[:, shown]
    ax = sheet.axes(5, 4.8)
    ax.scatter(*weights.T, color=style.COLOURS[0], **style.dots(len(weights)))
    reach = 1.15 * weights.max()
    look: dict[str, Any] = {"color": style.FAINT, "linewidth": 0.7, "linestyle": "--"}
    ax.plot([0, reach], [0, reach], **look)
    named = samples_to_label(labels, m.subjects, weights)
    Labels(ax, weights).add(weights[named], [m.subjects[k] for k in named])
    ax.set(xlim=(0, reach), ylim=(0, reach), aspect="equal")
    style.legend(ax, [(Line2D([], [], **look), "The average subject's balance")], loc="lower right")
    style.name_axes(ax, *(f"Weight on {name}" for name in np.array(m.axis_names)[shown]))
    sheet.head(ax, [f"{m.title}, {len(m.subjects):,} subjects: {stress_text(m)}"])
    return ax
