"""The ways in: a figure on Matplotlib axes, as the bytes of a file, or in a notebook."""

import base64
import io
import threading
from collections.abc import Callable
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes

from mdskit.errors import require_choice
from mdskit.notebook import as_html
from mdskit.plots.diagnostics import draw_point_stress, draw_scree, draw_shepard, draw_stress_scree
from mdskit.plots.map_figure import draw_map
from mdskit.plots.style import Canvas
from mdskit.plots.subjects_figure import draw_subjects
from mdskit.results.map import Map

KINDS: dict[str, Callable[..., Axes]] = {
    "map": draw_map,
    "shepard": draw_shepard,
    "scree": draw_scree,
    "stress": draw_point_stress,
    "subjects": draw_subjects,
}
"""Each takes a map, a `Canvas` and the options, and raises InputError if the map lacks its data."""

_UNDATED: dict[str, dict[str, Any]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}
# Matplotlib has no other way to ask for editable text, so these hold for one save at a time.
_WHILE_SAVING: Any = {"svg.fonttype": "none", "pdf.fonttype": 42, "svg.hashsalt": "mdskit"}
_saving = threading.Lock()


def plot(m: Map, kind: str = "map", ax: Axes | None = None, **options: Any) -> Axes:
    """Draw the "map", its "shepard" diagram, "scree" plot, "stress" per point or "subjects".

    `options` are those of `study` or a ready `study=`, and `labels`, `axes` and `title`.
    """
    return _draw(m, kind, ax, True, options)


def plot_scree(scree: pd.DataFrame, ax: Axes | None = None, *, title: str | None = None) -> Axes:
    """Draw stress against the number of dimensions.

    Parameters
    ----------
    scree : DataFrame
        The result of `mk.scree`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, on a new figure.
    title : str, optional
        A title above the figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> d = mk.distances([[0, 0], [4, 0], [4, 3], [0, 3]])
    >>> mk.plot_scree(mk.scree(d, "classical", max_dims=2)).get_ylabel()
    'Stress-1'
    """
    return draw_stress_scree(scree, Canvas(ax, title))


def figure_bytes(m: Map, suffix: str, kind: str = "map", **options: Any) -> bytes:
    """A ".png", ".svg" or ".pdf" file. The same map gives the same bytes."""
    require_choice("A figure's extension", suffix := suffix.lower(), _UNDATED)
    return _saved(_draw(m, kind, None, False, options), suffix, 300)


def scree_bytes(scree: pd.DataFrame, suffix: str) -> bytes:
    return _saved(draw_stress_scree(scree, Canvas(None, pyplot=False)), suffix, 300)


def notebook_html(m: Map) -> str:
    png = _saved(_draw(m, "map", None, False, {}), ".png", 150)
    image = f'<img src="{data_url(png, "image/png")}" width="540" alt="The map">'
    return as_html(m.summary()) + image


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _draw(m: Map, kind: str, ax: Axes | None, pyplot: bool, options: dict[str, Any]) -> Axes:
    require_choice("kind", kind, KINDS)
    return KINDS[kind](m, Canvas(ax, options.pop("title", None), pyplot), **options)


def _saved(ax: Any, suffix: str, dpi: int) -> bytes:
    file = io.BytesIO()
    with _saving, matplotlib.rc_context(_WHILE_SAVING):
        ax.figure.savefig(file, format=suffix[1:], dpi=dpi, metadata=_UNDATED[suffix])
    return file.getvalue()
