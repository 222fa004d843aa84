"""Finding the data among a grid's cells: titles, notes, the header and the row labels."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mdskit.arrays import Array
from mdskit.errors import InputError, listing
from mdskit.io.parse.cells import COMMA, EMPTY, ID_HEADING, WORD
from mdskit.io.parse.grid import Grid
from mdskit.samples.ids import GivenIds, as_ids, ids_of

_MARGIN = 50
"""The most rows of titles, or of notes, that are looked for."""


@dataclass(frozen=True)
class Sheet:
    """The cells that hold data, and the labels around them."""

    body: Grid
    rows: GivenIds = None
    columns: GivenIds = None
    corner: str = ""

    @classmethod
    def of(cls, grid: Grid, header: bool, ids: bool) -> "Sheet":
        header, ids = bool(header), bool(ids)
        rows = grid[header:, :1].text() if ids else None
        body = grid[header:, ids:]
        if not header:
            return cls(body, rows)
        names = grid[:1, : grid.ends[0]].text()
        corner = names.pop(0) if ids and not lacks_corner(grid) else ""
        return cls(body, rows, names, corner)


def trimmed(grid: Grid) -> Grid:
    """Without empty rows and columns, titles above, and notes below."""
    grid = _without_blanks(grid)
    if grid.count is not None or grid.has_header:
        return grid
    first, last = 0, len(grid.lines) - 1
    while first < min(last, _MARGIN) and _is_title(grid, first):
        first += 1
    while last > max(first + 1, len(grid.lines) - _MARGIN) and _is_note(grid, last, first):
        last -= 1
    if (first, last) == (0, len(grid.lines) - 1):
        return grid
    skipped = ", ".join(map(str, [*grid.lines[:first], *grid.lines[last + 1 :]]))
    notes = [*grid.notes, f"Lines skipped as titles or notes: {skipped}."]
    return _without_blanks(replace(grid[first : last + 1, :], notes=notes))


def _without_blanks(grid: Grid) -> Grid:
    filled = grid.kinds < EMPTY
    rows, columns = filled.any(axis=1), filled.any(axis=0)
    if not rows.any():
        raise InputError("The file is empty.")
    return (
        grid
        if rows.all() and columns.all()
        else grid[np.flatnonzero(rows), np.flatnonzero(columns)]
    )


def _is_title(grid: Grid, row: int) -> bool:
    kinds, end = grid.kinds[row], grid.ends[row]
    filled = np.flatnonzero(kinds < EMPTY)
    if kinds[filled[0]] != WORD:
        return False
    opening = grid[row : row + 1, filled[:1]].text()[0]
    width = grid.ends[row + 1 :].max()
    if opening.startswith("#"):
        return end != width or (opening == "#" and grid.delimiter == " ")
    if len(filled) == 1:
        below = grid[row + 1 : row + 3, :]
        tops_triangle = list(below.ends) == [2, 3][: len(below.ends)] and below.peek()[0, 1] > 0
        return not tops_triangle and (end == 1 or end < width)
    worded = (kinds[filled] == WORD).all()
    if worded and grid.delimiter == " " and row + 2 < len(grid.lines) and end != width - 1:
        header, data = grid.kinds[row + 1, : grid.ends[row + 1]], grid.kinds[row + 2]
        if len(header) >= width - 1 > 1 and np.all(header == WORD) and np.any(data <= COMMA):
            return True
    is_prose = worded and 2 * len(filled) <= width and end < width - 1
    return is_prose or (len(filled) == 2 and opening.endswith(":"))


def _is_note(grid: Grid, row: int, header: int) -> bool:
    if grid.kinds[row, 0] != WORD or np.any(grid.kinds[row, 1:] <= COMMA):
        return False
    opening = grid[row : row + 1, :1].text()[0]
    marked = opening.startswith("#") or ": " in opening or opening.endswith(":")
    apart = grid.lines[row] - grid.lines[row - 1] > grid.lines[row - 1] - grid.lines[row - 2]
    short = grid.ends[row] == 1 or grid.delimiter == " "
    apart = apart and " " in opening
    return (marked or apart) and short and opening not in grid[header : header + 1, :].text()


def lacks_corner(grid: Grid) -> bool:
    """Whether the first row is a header with no cell above the row labels, as R writes it."""
    if grid.has_header is not None or len(grid.lines) < 2 or grid.kinds[0, 0] == EMPTY:
        return False
    names, given_ids = grid[:1, : grid.ends[0]].text(), grid[1 : _MARGIN + 1, :1].text()
    if len(set(names)) < len(names):
        return False
    if len(names) == len(grid.lines) - 1 > 1 and grid.ends[1] == 2 and names[1] == given_ids[0]:
        return True  # a triangle as R prints it, whose first sample labels no row
    wider = bool(np.median(grid.written[1:]) == len(names) + 1 == grid.written[0] + 1)
    common = min(len(names), len(given_ids))
    if (
        common > 1
        and names[:common] == given_ids[:common]
        and (wider or common in (len(names), _MARGIN))
    ):
        return True
    worded = grid.kinds[0] == WORD
    return wider and bool(worded[1:].any() or (not worded[0] and np.any(grid.kinds[1:, 0] == WORD)))


def is_code(text: str) -> bool:
    """A number such as 007 is a label, not a quantity."""
    return len(text) > 1 and text[0] == "0" and text.isdecimal()


def is_whole(values: Array) -> bool:
    return bool(np.all(values == np.round(values)))


def counts_rows(values: Array) -> bool:
    """Whether the values run 0, 1, 2... or 1, 2, 3..."""
    return len(values) > 1 and values[0] in (0, 1) and bool(np.all(values[1:] == values[:-1] + 1))


def without_row_numbers(grid: Grid) -> Grid:
    """Drop the unnamed column of row numbers that R and pandas write by default."""
    if grid.kinds[0, 0] == EMPTY and grid.shape[1] > 2 and counts_rows(grid[1:, :1].peek()[:, 0]):
        return grid[:, 1:]
    return grid


def with_ids_first(grid: Grid) -> Grid:
    """Bring a column of ids to the front, unless the first column holds names of its own."""
    if grid.has_ids is not None or len(grid.lines) < 2 or lacks_corner(grid):
        return grid
    names = grid[:1, :].text()
    if ID_HEADING.fullmatch(names[0]) or (np.any(grid.kinds[1:, 0] == WORD) and _is_key(grid, 0)):
        return grid
    numbered = without_row_numbers(grid) is not grid
    if not names[0] and not numbered:
        return grid
    for j in range(1, len(names)):
        heads_ids = ID_HEADING.fullmatch(names[j]) and grid.kinds[0, j] == WORD
        labels_matrix = np.any(grid.kinds[1:_MARGIN, j] == WORD) and _names_columns(grid, j, names)
        if (heads_ids or labels_matrix) and _is_key(grid, j):
            notes = [*grid.notes, f"The ids are from column {listing([names[j]])}."]
            order = np.r_[j, int(numbered) : j, j + 1 : len(names)]
            return replace(grid[:, order], notes=notes, has_header=True, has_ids=True)
    return grid


def _is_key(grid: Grid, column: int) -> bool:
    ids = grid[1:, column : column + 1].text()
    return "" not in ids and len(set(ids)) == len(ids)


def _names_columns(grid: Grid, column: int, names: list[str]) -> bool:
    return set(grid[1:_MARGIN, column : column + 1].text()) <= set(names)


def require_rows(body: Grid) -> None:
    if not len(body.lines):
        raise InputError("There is a header but no rows under it. Check that the file is whole.")


def require_ids(ids: list[str], body: Grid) -> None:
    if "" in ids:
        raise InputError(f"Line {body.lines[ids.index('')]} has no id. Give it one.")


def text_frame(body: Grid, names: Array, ids: GivenIds) -> pd.DataFrame:
    cells = np.array(body.text(), object).reshape(body.shape)
    cells[cells == ""] = None
    return pd.DataFrame(cells, ids_of(ids, len(cells)), as_ids(names, what="column name"))
