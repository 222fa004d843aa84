"""The words on a figure: what its axes explain, how well the map fits, and what the tests found."""

from mdskit.results.map import Map
from mdskit.studies.study import Study


def axis_titles(m: Map, axes: list[int]) -> list[str]:
    """An aligned map has left the axes that the eigenvalues belong to, so those get no share."""
    names = [m.axis_labels[axis] for axis in axes]
    if m.explained is None or m.aligned:
        return names
    shares = m.explained[axes]
    return [f"{name} ({about(m)}{share:.1%})" for name, share in zip(names, shares, strict=True)]


def about(m: Map) -> str:
    """Marks a share explained that is an estimate."""
    return "≈ " if m.approximate or (m.eigen is not None and m.eigen.estimated) else ""


def stress_text(m: Map) -> str:
    return f"Stress-1 {'≈' if m._diagnosis.estimated else '='} {m.stress:.3f}"


def map_caption(study: Study, shown: int, title: str | None = None) -> list[str]:
    """What was mapped and how well, and then the tests. A `title` may have named the distance."""
    m, test, spread = study.m, study.permanova, study.permdisp
    fit = stress_text(m) if m.explained is None else f"{about(m)}{m.explained.sum():.1%} explained"
    where = f" in {m.dims} dimensions" if shown < m.dims else ""
    method = m.title + " from landmarks" * m.approximate
    lines = ["; ".join(filter(None, [method, _distance_text(m, title), fit + where]))]
    if test is not None and test.p >= 0:
        line = f"PERMANOVA F = {test.f:,.2f}, R² = {test.r2:.3f}, p = {test.p:.3g}"
        lines.append(line if spread is None else f"{line}; PERMDISP p = {spread.p:.3g}")
    return lines


def _distance_text(m: Map, title: str | None) -> str:
    name, steps = m.settings.get("distance"), m.settings.get("steps")
    named = [f"{name} distance"] if name and name.casefold() not in str(title).casefold() else []
    return " ".join(named + ([f"after {', '.join(steps)}"] if steps else []))
