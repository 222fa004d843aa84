"""How well a map fits: the Shepard diagram, the scree plot and stress per point."""

from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mdskit.arrays import Array
from mdskit.compute.threads import workers
from mdskit.errors import InputError, listing
from mdskit.fitting.holdout import hindrances_in, unwarned
from mdskit.plots import style
from mdskit.plots.canvas import Canvas
from mdskit.plots.captions import stress_text
from mdskit.plots.palette import COLOURS
from mdskit.plots.text import lettering, told_apart
from mdskit.results.diagnosis.base import SHOWN_PAIRS
from mdskit.results.map import Map
from mdskit.results.spectrum import EXACT_UP_TO, SavedSpectrum, Spectrum
from mdskit.solvers.spectral.eigen import leading_eigenpairs

_MOST_BARS, _MOST_CURVES = 25, 50
_REFIT_SETTINGS = ("level", "ties", "weights", "starts", "max_iter", "tol", "landmarks", "seed")
_BLUE, _RED = COLOURS[:2]


def draw_shepard(m: Map, canvas: Canvas) -> Axes:
    pairs = m.shepard()
    ax = canvas.axes(5.2, 4.2)
    dots = style.dots(3 * len(pairs), canvas.scale) | {
        "linewidths": 0,
        "alpha": min(0.8, 35 / len(pairs) ** 0.5),
    }
    ax.scatter(pairs["dissimilarity"], pairs["distance"], color=_BLUE, **dots)
    # Each subject, or each row of a table, may have a transform of its own.
    own = "subject" if "subject" in pairs else "a" if m.settings.get("by_row") else None
    curves = [pairs]
    if own is not None:
        curves = [part for _, part in islice(pairs.groupby(pairs[own].map(str)), _MOST_CURVES)]
    for curve in curves:
        look = {"linewidth": 1.2} if len(curves) == 1 else {"linewidth": 0.6, "alpha": 0.6}
        (line,) = ax.plot(curve["dissimilarity"], curve["disparity"], color=_RED, **look)
    count = f"{len(pairs):,}{' sampled' * (len(pairs) > SHOWN_PAIRS / 2 and len(m) > 200)} pairs"
    count += ", without the outlying ones" * bool(m.settings.get("robust"))
    marks = {count: style.marker(_BLUE, size=4), "Fitted disparities": line}
    canvas.explain_inside(ax, marks, "upper left")
    given = "Geodesic distance" if m.method == "isomap" else "Input dissimilarity"
    style.name_axes(ax, given, "Distance on the map")
    fits = f"; non-metric fit R² = {m.nonmetric_r2:.3f}" * (m.method == "nonmetric")
    canvas.head(ax, [f"{stress_text(m)}{fits}; linear fit R² = {m.linear_r2:.3f}"])
    return ax


def draw_point_stress(m: Map, canvas: Canvas) -> Axes:
    worst = 100 * m.worst_samples(_MOST_BARS)
    ax = canvas.axes(5.2, max(2.4, 1.1 + 0.125 * len(worst)))
    ax.barh(range(len(worst)), worst, 0.65, color=_BLUE)
    even = ax.axvline(100 / len(m), color=_RED, linewidth=1, linestyle="--")
    names, literal = lettering(*told_apart(map(str, worst.index)))
    ax.set_yticks(range(len(worst)), names, **literal)
    ax.set_ylim(len(worst) + 0.3 + 0.04 * len(worst), -0.7)
    canvas.explain_inside(ax, {"An equal share": even}, "lower right")
    style.name_axes(ax, "Share of the squared residuals (%)")
    some = f"; the worst {len(worst)} of {len(m):,} samples" * (len(worst) < len(m))
    canvas.head(ax, [stress_text(m) + some])
    return ax


def draw_scree(m: Map, canvas: Canvas) -> Axes:
    if m.eigen is None:
        return draw_stress_scree(_refitted(m), canvas, m.dims)
    values = _leading_eigenvalues(m.eigen, max(10, m.dims))
    shares = 100 * values / max(m.eigen.positive_sum, values[values > 0].sum())
    ax = _steps(canvas, np.arange(1, len(shares) + 1), shares, slice(m.dims))
    style.name_axes(ax, "Axis", "Share explained (%)")
    return ax


def draw_stress_scree(table: Any, canvas: Canvas, dims: int | None = None) -> Axes:
    counts = table.index.to_numpy()
    ax = _steps(canvas, counts, table["stress"].to_numpy(), counts == dims)
    if "holdout_stress" in table and (held := table["holdout_stress"].dropna()).any():
        look: dict[str, Any] = {"markersize": 4.5, "linewidth": 1.2, "clip_on": False}
        (line,) = ax.plot(held.index, held, "s--", color=COLOURS[2], **look)
        ax.set_ylim(top=max(ax.get_ylim()[1], 1.2 * held.max()))
        marks: dict[str, Any] = {"Pairs in the fit": ax.lines[0], "Held-out pairs": line}
        canvas.explain_inside(
            ax, marks | {"This map": ax.lines[1]} if dims else marks, "upper right"
        )
    style.name_axes(ax, "Dimensions", "Stress-1")
    return ax


def _leading_eigenvalues(eigen: Spectrum, count: int) -> Array:
    if isinstance(eigen, SavedSpectrum):
        return eigen.leading
    if eigen.operator.size <= EXACT_UP_TO:
        return eigen.values[:count]
    eigen.require_unchanged()
    with workers():
        return (
            leading_eigenpairs(eigen.operator, count, np.random.default_rng(0)).values * eigen.unit
        )


def _refitted(m: Map) -> Any:
    """The same fit in other numbers of dimensions, whose warnings would not be about this map."""
    from mdskit.methods.metric import metric
    from mdskit.methods.nonmetric import nonmetric
    from mdskit.studies.scree import scree

    settings = {name: m.settings[name] for name in _REFIT_SETTINGS if m.settings.get(name)}
    if m.method not in ("metric", "nonmetric"):
        raise InputError("This method has no scree plot. Compare fits with other dims (--dims).")
    if m.distances is None or settings.get("weights") == "matrix":
        raise InputError(
            "A scree plot repeats the fit, and this map does not hold all that it was made from. "
            "Use mk.plot_scree(mk.scree(d, method))."
        )
    if hindrances := [name for name in hindrances_in(m.settings) if name != "robust"]:
        raise InputError(f"A scree plot does not go with {listing(hindrances)}. Fit without it.")
    m.distances.source.require_unchanged()
    with unwarned():
        method = partial(metric if m.method == "metric" else nonmetric, robust=True)
        table = scree(
            m.distances,
            method if m.settings.get("robust") else m.method,
            max(5, m.dims + 1),
            **settings,
        )
    table.loc[m.dims, "stress"] = m.stress
    return table


def _steps(canvas: Canvas, x: Array, y: Array, own: Array | slice) -> Axes:
    ax = canvas.axes(5.2, 4.2)
    ax.plot(x, y, "o-", color=_BLUE, markersize=4.5, linewidth=1.2, clip_on=False)
    if len(x[own]):
        ring = {"markersize": 10, "fillstyle": "none", "color": _RED, "clip_on": False}
        (rings,) = ax.plot(x[own], y[own], "o", **ring)
        canvas.explain_inside(ax, {"This map": rings}, "upper right")
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    ax.set(xlim=(x.min() - 0.4, x.max() + 0.4), ylim=(min(0, 1.1 * y.min()), 1.2 * y.max() or 1))
    canvas.head(ax)
    return ax
