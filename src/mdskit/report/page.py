"""Assembling the report. The template escapes every text that it is given."""

from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from plotly.offline import get_plotlyjs

from mdskit.arrays import Array
from mdskit.errors import InputError
from mdskit.plots.draw import data_url, figure_bytes
from mdskit.plots.looks import looks_of, neighborhood_variables
from mdskit.report import judges, words
from mdskit.report.map_data import map_data
from mdskit.report.metadata_shown import further_variables
from mdskit.results.constrained_map import ConstrainedMap
from mdskit.results.map import Map
from mdskit.results.options import chosen_axes, given_options
from mdskit.results.subjects_map import SubjectsMap
from mdskit.results.summary import summary_lines
from mdskit.samples.variables import Variable
from mdskit.stats.outlines import outlyingness
from mdskit.studies.study import Study, as_study

FIGURES = {
    "shepard": "Shepard diagram. In a perfect map, every pair lies on the line.",
    "stress": "Stress per point. The samples at the top are those that the map places worst.",
    "scree": "Scree plot. Dimensions beyond the bend add little, or only fit noise.",
}
"""The kinds of figure to include, where the map has them, with their captions."""
_SCRIPTS = (
    *("base", "state", "looks", "view", "outlines", "plot", "labels", "overlay", "box"),
    *("legend", "search", "card", "rankings", "subjects", "selection", "picture", "gestures"),
    *("controls", "main"),
)
"""The files in script/, which share one scope in this order."""
_REFITTED_UP_TO = 200
_OUTLIERS = 10
_NEIGHBORHOODS_UP_TO = 10_000
_HEADINGS = {
    "ss": "SS",
    "r2": "R²",
    "f": "F",
    "p_adjusted": "p (Holm)",
    "permdisp_p": "PERMDISP p",
    "permdisp_p_adjusted": "PERMDISP p (Holm)",
}


@dataclass
class _Section:
    title: str
    texts: list[str] = field(default_factory=list)
    figures: list[tuple[str, str]] = field(default_factory=list)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add_figure(self, m: Map, kind: str, caption: str, **options: Any) -> None:
        with suppress(InputError):  # such as a saved map, which has no pairs
            figure = figure_bytes(m, ".svg", kind, **options)
            self.figures.append((data_url(figure, "image/svg+xml"), caption))

    def add_table(self, heading: str, frame: pd.DataFrame) -> None:
        self.tables[heading] = {
            "names": [_HEADINGS.get(name, name) for name in frame.columns],
            "numeric": [kind.kind in "iuf" for kind in frame.dtypes],
            "rows": [list(map(_cell, row)) for row in frame.itertuples(index=False)],
        }


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def report_html(
    m: Map,
    *,
    title: str | None = None,
    axes: Any = None,
    labels: Any = None,
    columns: Any = None,
    color: Any = None,
    shape: Any = None,
    size: Any = None,
    palette: Any = None,
    paths: Any = None,
    order: Any = None,
    bootstrap: Any = None,
    **options: Any,
) -> str:
    """One page that needs no network. `options` are those of `study`, or a ready `study=`."""
    study = as_study(m, **options)
    looks = looks_of(
        study, color=color, shape=shape, size=size, palette=palette, paths=paths, order=order
    )
    outliers, remote = _outliers(m)
    neighborhoods, computed = _neighborhoods(study)
    further = [*further_variables(study, columns, paths, order), *computed]
    page = map_data(study, looks, further, axes, labels, remote)
    # A section that has no text is left out.
    sections = [
        _subjects(m),
        _tests(study, chosen_axes(axes, m.dims, 3)),
        _regions(study, bootstrap, axes=axes, color=color, palette=palette, labels=labels),
        _diagnostics(m),
        neighborhoods,
        outliers,
        _Section("Methods", [words.methods(study, bootstrap)]),
    ]
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    folder = files(__package__)
    return environment.from_string((folder / "page.html").read_text("utf-8")).render(
        title=title or f"{m.title} of {len(m):,} samples",
        verdict=m.verdict(axes, study),
        warnings=m.warnings,
        contents=words.contents(study, page.data),
        notes=words.shareable(study.notes()) + page.notes,
        sections=[section for section in sections if section.texts],
        data=page.data,
        plotly=get_plotlyjs(),
        style=(folder / "page.css").read_text("utf-8"),
        script="\n".join(
            (folder / "script" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS
        ),
    )


def _subjects(m: Map) -> _Section:
    if not isinstance(m, SubjectsMap):
        return _Section("Subjects")
    section = _Section("Subjects", judges.who_stands_apart(m))
    caption = "Subject weights. They show which directions each subject attends to most."
    section.add_figure(m, "subjects", caption)
    section.add_table("Subjects' weights and stress", m.subject_frame().reset_index())
    return section


def _tests(study: Study, axes: list[int]) -> _Section:
    m, section = study.m, _Section("Tests", study.findings(axes, pairs=False))
    if isinstance(m, ConstrainedMap):
        section.texts[:0] = m._own_summary()
        if m.tests is not None:
            section.add_table("dbRDA", m.tests.table.reset_index(names="term"))
    if (test := study.permanova) is not None:
        section.add_table("PERMANOVA", test.table.reset_index(names="term"))
    if study.pairwise is not None:
        section.add_table("Pairwise PERMANOVA", study.pairwise)
    if study.permdisp is not None:
        spreads = study.permdisp.group_means.rename("mean distance to the median")
        section.add_table("PERMDISP", spreads.rename_axis("group").reset_index())
    return section


def _regions(study: Study, bootstrap: Any, **looks: Any) -> _Section:
    if bootstrap is None:
        return _Section("Confidence regions")
    section = _Section("Confidence regions", [repr(bootstrap)])
    caption = "Samples whose regions overlap might have changed places."
    options = given_options(looks, but=()) | {"study": study, "bootstrap": bootstrap}
    section.add_figure(study.m, "map", caption, **options)
    return section


def _neighborhoods(study: Study) -> tuple[_Section, list[Variable]]:
    """The section, and a column that can colour the map."""
    m, section = study.m, _Section("Neighbourhoods")
    if isinstance(m, ConstrainedMap) or m.approximate or len(m) > _NEIGHBORHOODS_UP_TO:
        return section, []
    try:
        measures = neighborhood_variables(m)
    except InputError:  # a saved map, or one with unknown pairs
        return section, []
    frame = pd.DataFrame({name: own.values for name, own in measures.items()}, m.ids)
    means = ", ".join(f"{name} {mean:.3f}" for name, mean in frame.mean().items())
    section.texts = [
        f"Means over the samples, in all the map's axes, where 1 is best: {means}. Low "
        "trustworthiness marks false neighbours, and low continuity true ones that were torn apart."
    ]
    worst = frame[frame["trustworthiness"] < 1].nsmallest(_OUTLIERS, "trustworthiness")
    if len(worst):
        section.add_table("The most misplaced samples", worst.reset_index(names="id"))
    column = measures["trustworthiness"]
    return section, [] if column.name in study.metadata.columns else [column]


def _diagnostics(m: Map) -> _Section:
    if isinstance(m, ConstrainedMap):  # it aims at no distances, so stress is no measure of it
        section = _Section("Diagnostics", summary_lines(m)[1:])
        section.add_figure(m, "scree", "The share of the variation that each axis explains.")
        return section
    lines = m.summary().splitlines()[1:]
    section = _Section("Diagnostics", [line for line in lines if line not in m.notes])
    for kind, caption in FIGURES.items():
        if kind == "scree" and m.eigen is None and len(m) > _REFITTED_UP_TO:
            continue  # it would take several times as long as the fit
        section.add_figure(m, kind, caption)
    try:
        pairs = m.worst_pairs().drop(columns="residual")
    except InputError as reason:
        section.texts.append(str(reason))
    else:
        pairs[["a", "b"]] = pairs[["a", "b"]].map(str)  # ids are text, even if they are numbers
        among = " of those sampled" * m._diagnosis.estimated
        section.add_table(f"The worst-fitting pairs{among}", pairs)
    return section


def _outliers(m: Map) -> tuple[_Section, Array]:
    """The section, and the samples that it lists."""
    try:
        distances, p = outlyingness(m.coords)
    except InputError as reason:
        return _Section("Outliers", [str(reason)]), np.arange(0)
    remote, count = np.argsort(-distances, kind="stable")[:_OUTLIERS], np.count_nonzero(p < 0.05)
    who = {0: "No sample lies", 1: "One sample lies"}.get(int(count), f"{count:,} samples lie")
    section = _Section(
        "Outliers",
        [
            f"{who} farther from the centre of the map than one Gaussian cloud would explain "
            "(p < 0.05, Bonferroni-adjusted). Where the samples form separate clusters, take the "
            "distances as a ranking only."
        ],
    )
    columns = {"Mahalanobis distance": distances[remote], "adjusted p": p[remote]}
    section.add_table(
        "The most remote samples", pd.DataFrame({"id": [m.ids[i] for i in remote]} | columns)
    )
    return section, remote
