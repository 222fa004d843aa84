"""The summary of one fit under several distances."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mdskit.results.map import Map
    from mdskit.studies.study import Study

_TEST_COLUMNS = {
    "term": ("Term", ""),
    "f": ("PERMANOVA F", ",.2f"),
    "r2": ("R²", ".3f"),
    "p": ("p", ".3g"),
    "permdisp_p": ("PERMDISP p", ".3g"),
}


def comparison(maps: Mapping[str, "Map"], studies: Mapping[str, "Study"]) -> list[str]:
    """A table with a row for each distance, to show whether a conclusion survives the choice."""
    rows = [_row(name, m, studies.get(name)) for name, m in maps.items()]
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    table = [headings, *([row.get(heading, "-") for heading in headings] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join([cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])])
        for cells in table
    ]


def _row(name: str, m: "Map", study: "Study | None") -> dict[str, str]:
    from mdskit.results.constrained_map import ConstrainedMap

    row = {"Distance": name, "Samples": f"{len(m):,}"}
    if m.explained is None:
        row["Stress-1"] = f"{m.stress:.4f}"
    else:
        row["Explained"] = f"{m.explained.sum():.1%}"
    if isinstance(m, ConstrainedMap) and m.tests is not None:
        model = m.tests.table.iloc[0]
        row |= {f"Model {_TEST_COLUMNS[key][0]}": format(model[key], ".3g") for key in ("r2", "p")}
    tested: dict[str, Any] = {} if study is None else study.row()
    for key, (heading, form) in _TEST_COLUMNS.items():
        if key in tested:
            row[heading] = format(tested[key], form)
    return row
