"""Finding the data among a grid's cells: titles, notes, the header and the row labels."""

import re
from dataclasses import dataclass, replace

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError
from mdskit.io.grid import ABSENT, COMMA, EMPTY, WORD, Grid
from mdskit.pairs.labels import Labels

ID_HEADING = re.compile(
    r"#?\s*((.*[ _.-])?(id|name|label)|(sample|site|plot|station|subject|person|participant|"
    r"respondent|patient|individual|specimen|object|item|case|row|index|z?otu|asv|feature|gene)"
    r"(id|name)?|iid|unnamed: 0)s?",
    re.I,
)
_MARGIN = 50
"""The most rows of titles, or of notes, that are looked for."""


@dataclass(frozen=True)
class Sheet:
    """The cells that hold data, and the labels around them."""

    body: Grid
    rows: Labels = None
    columns: Labels = None
    corner: str = ""

    @classmethod
    def of(cls, grid: Grid, header: bool, ids: bool) -> "Sheet":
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
    return grid if rows.all() and columns.all() else grid[rows, columns]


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
    is_prose = (kinds[filled] == WORD).all() and 2 * len(filled) <= width and end < width - 1
    return is_prose or (len(filled) == 2 and opening.endswith(":"))


def _is_note(grid: Grid, row: int, header: int) -> bool:
    if grid.kinds[row, 0] != WORD or np.any(grid.kinds[row, 1:] <= COMMA):
        return False
    opening = grid[row : row + 1, :1].text()[0]
    marked = opening.startswith("#") or ": " in opening or opening.endswith(":")
    apart = grid.lines[row] - grid.lines[row - 1] > grid.lines[row - 1] - grid.lines[row - 2]
    short = grid.ends[row] == 1 or grid.delimiter == " "
    return (marked or apart) and short and opening not in grid[header : header + 1, :].text()


def lacks_corner(grid: Grid) -> bool:
    """Whether the first row is a header with no cell above the row labels, as R writes it."""
    if grid.has_header is not None or len(grid.lines) < 2 or grid.kinds[0, 0] == EMPTY:
        return False
    names, labels = grid[:1, : grid.ends[0]].text(), grid[1 : _MARGIN + 1, :1].text()
    if len(set(names)) < len(names):
        return False
    if len(names) > 1 and names[:2] == labels[:2]:
        return True
    if grid.ends[0] != grid.shape[1] - 1:
        return False
    if grid.kinds[0, -1] == ABSENT and np.median(grid.written[1:]) == grid.shape[1]:
        worded = grid.kinds[0] == WORD
        return worded[1:].any() or (not worded[0] and np.any(grid.kinds[1:, 0] == WORD))
    return len(names) > 1 and names[1:3] == labels[: len(names) - 1][:2]  # R's printed triangle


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
    """Drop row numbers that stand before a column of ids."""
    rest = without_row_numbers(grid)
    if rest is not grid and grid.has_ids is None and ID_HEADING.fullmatch(rest[:1, :1].text()[0]):
        ids = rest[1:, :1].text()
        if len(set(ids)) == len(ids):
            return rest
    return grid
