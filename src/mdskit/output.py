"""Writing a map in whichever form each path's extension names."""

from collections.abc import Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from mdskit.errors import InputError, listing
from mdskit.io.saved_map import write_saved_map
from mdskit.io.write import write_map, write_tables
from mdskit.io.write.atomic import require_writable, write_all
from mdskit.results.map import Map

FIGURES = (".png", ".svg", ".pdf")
SUFFIXES = (*write_tables.SUFFIXES, ".json", *FIGURES, ".html", ".txt", ".mds", ".npz")
_DRAWING = ("kind", "labels", "axes", "title", "placed")


def save(m: Map, paths: Iterable[str | PathLike[str]], **options: Any) -> list[str]:
    """Write all of the files or none. Gives notes for the summary."""
    files = [Path(path) for path in paths]
    require_writable(files, SUFFIXES)
    suffixes = _suffixes(files)
    if options and "study" not in options and not suffixes & {*FIGURES, ".html", ".json"}:
        raise InputError(f"{listing(options)} can only go with a figure, a report or JSON.")
    require_shown(files, options)
    write_all({path: partial(_write, m, path.suffix.lower(), options) for path in files})
    return apostrophe_notes(m.ids, suffixes)


def _suffixes(paths: Iterable[Path]) -> set[str]:
    return {path.suffix.lower() for path in paths}


def draws_map(paths: Iterable[Path], kind: str) -> bool:
    suffixes = _suffixes(paths)
    return ".html" in suffixes or (kind == "map" and not suffixes.isdisjoint(FIGURES))


def require_shown(paths: list[Path], options: dict[str, Any]) -> None:
    """Refuse drawing options that none of the files would show."""
    suffixes, kind = _suffixes(paths), options.get("kind", "map")
    figure, report = not suffixes.isdisjoint(FIGURES), ".html" in suffixes
    points = report or (figure and kind not in ("shepard", "scree", "stress"))
    needs = {
        "kind": (figure or kind == "map", "a figure (.png, .svg or .pdf)"),
        "title": (figure or report, "a figure or a report"),
        "axes": (points, "a figure of the map or its subjects, or a report"),
        "labels": (points, "a figure of the map or its subjects, or a report"),
    }
    for name, (shown, output) in needs.items():
        if options.get(name) is not None and not shown:
            raise InputError(f"{name} (--{name}) would have no effect. It needs {output}.")
    if options.get("placed") is not None and not (figure and kind == "map"):
        raise InputError("placed would have no effect. It needs a figure of the map.")


def apostrophe_notes(ids: Iterable[str], suffixes: set[str]) -> list[str]:
    if suffixes & set(write_tables.DELIMITERS) and (odd := [*filter(write_tables.is_formula, ids)]):
        return [
            f"In CSV and TSV files, an apostrophe keeps spreadsheets from running {listing(odd)}."
        ]
    return []


def _write(m: Map, suffix: str, options: dict[str, Any], file: BinaryIO) -> None:
    if suffix in FIGURES:
        from mdskit.plots.draw import figure_bytes

        file.write(figure_bytes(m, suffix, **options))
    elif suffix == ".html":
        from mdskit.report.page import report_html

        own = {name: value for name, value in options.items() if name not in ("kind", "placed")}
        file.write(report_html(m, **own).encode())
    elif suffix == ".json":
        write_map.write_json(file, m, _tests(m, options))
    elif suffix == ".txt":
        write_map.write_ordination(file, m)
    elif suffix == ".mds":
        write_map.write_plink(file, m)
    elif suffix == ".npz":
        write_saved_map(file, m)
    else:
        write_map.write_coordinates(file, suffix, m.ids, m.coords)


def _tests(m: Map, options: dict[str, Any]) -> dict[str, Any]:
    if not (own := {name: value for name, value in options.items() if name not in _DRAWING}):
        return {}
    from mdskit.studies.study import as_study

    return as_study(m, **own).to_json()
