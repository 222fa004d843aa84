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
    m = study.m
    fit = stress_text(m) if m.explained is None else ""
    if m.explained is not None and m.aligned:  # otherwise the axes say it
        fit = f"{about(m)}{m.explained.sum():.1%} explained"
    where = f" in {m.dims} dimensions" if fit and shown < m.dims else ""
    method = m.title + " from landmarks" * m.approximate
    described = "; ".join(filter(None, [method + _distance_text(m, title), fit + where]))
    return [described, "; ".join(tests)] if (tests := study.caption()) else [described]


def _distance_text(m: Map, title: str | None) -> str:
    name, steps = m.settings.get("distance"), m.settings.get("steps")
    unnamed = name and _letters(name) not in _letters(title or "")
    return (f" of {name} distances" if unnamed else "") + (
        f", after {', '.join(steps)}" if steps else ""
    )


def _letters(text: object) -> str:
    return "".join(filter(str.isalnum, str(text).casefold()))
