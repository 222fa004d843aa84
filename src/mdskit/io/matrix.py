"""Squares and triangles: recognising one in a grid, and filling out its matrix."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import spans
from mdskit.errors import InputError, listing
from mdskit.io.formats import flag
from mdskit.io.grid import EMPTY, WORD, Grid
from mdskit.io.layout import Sheet, is_whole, lacks_corner
from mdskit.io.text import row_lengths
from mdskit.pairs.labels import Labels, as_labels, locate

GLANCE = 40
"""The side of the leading block by which a matrix is recognised."""


@dataclass
class Matrix:
    """Values among samples as a file states them, and what its format says that they mean."""

    values: Any
    labels: Labels
    notes: list[str] = field(default_factory=list)
    tolerance: float = 0.0
    top: float | None = None
    """The similarity of identical samples, if the format holds similarities."""
    two_way: bool = False
    """Whether the two directions of a pair are meant to differ."""
    far: str | None = None
    """The format's name, if it leaves out the pairs that are far apart."""


def find_matrix(grid: Grid) -> Sheet | None:
    """The way of reading the labels, if any, under which the cells look like a matrix."""
    for header, ids in _label_options(grid):
        sheet = Sheet.of(grid, header, ids)
        if min(sheet.body.shape) > 0 and _looks_like_matrix(sheet):
            return sheet
    return None


def _label_options(grid: Grid) -> list[tuple[bool, bool]]:
    """Whether there is a header, and whether there are row labels. Numbers may be either."""
    across, down = grid.kinds[0, 1:], grid.kinds[1:, 0]
    corner = grid.kinds[0, 0]
    if lacks_corner(grid):
        return [(True, True)]
    header, ids = (
        [known] if known is not None else [True] if _is_worded(edge) else [False, True]
        for known, edge in ((grid.has_header, across), (grid.has_ids, down))
    )
    options = [(h, i) for h in header for i in ids]
    if corner < WORD and len(options) > 1:  # a number in the corner is no heading
        return [option for option in options if option != (True, True)]
    if corner >= WORD and not (len(options) == 4 and _is_unlabelled(grid)):
        return [option for option in options[::-1] if option != (False, False)]
    return options


def _is_worded(kinds: Array) -> bool:
    """One word among many numbers may be a typing error, not a label."""
    words = np.sum(kinds == WORD)
    return bool(words > 1 or 2 * words > len(kinds))


def _is_unlabelled(grid: Grid) -> bool:
    """With a blank diagonal, the first row of a bare matrix looks like a header of numbers."""
    block = grid[:GLANCE, :GLANCE]
    values, edge = block.peek(), block[:1, 1:].peek()[0]
    if np.any(block.kinds == WORD) or not np.isnan(values.diagonal()).all():
        return False
    if not is_whole(edge) or len(set(edge)) < len(edge):
        return True
    if np.all(np.diff(edge) > 0):
        return False
    raise InputError(
        f"Line {grid.lines[0]} could hold ids or distances. Write 'id' in its first cell if they "
        "are ids, or 0 if they are distances."
    )


def _looks_like_matrix(sheet: Sheet) -> bool:
    height, width = sheet.body.shape
    side = min(height, width, GLANCE)
    block = sheet.body[:side, :side]
    values, square = block.peek(), height == width
    if sheet.rows and sheet.columns and _labels_agree(sheet.rows, sheet.columns, values):
        return True
    if height > width + 2 or np.mean(block.kinds == WORD) > 0.25:
        return False
    lower, upper = np.tril_indices(side, -1), np.tril_indices(side, -1)[::-1]
    filled = block.kinds < EMPTY
    steps = set(np.diff(sheet.body.written))
    if abs(height - width) <= 1 and (side > 2 or steps == {1}):
        if any(
            not filled[a].any() and filled[b].all() for a, b in ((lower, upper), (upper, lower))
        ):
            return sheet.rows is not None or sheet.columns is None or square or steps == {1}
    return (height > 2 and steps == {-1}) or holds_distances(values, square)


def _labels_agree(rows: list[str], columns: list[str], values: Array) -> bool:
    shared = set(rows) & set(columns)
    if 2 * len(shared) <= min(len(rows), len(columns)):
        return False
    if not all(label.isdecimal() for label in shared):
        return True
    # Rows and columns of any table may both be numbered from 0 or 1.
    if len(rows) == len(columns) == len(shared):
        return rows != columns or rows[0] not in ("0", "1") or holds_distances(values, True)
    return not np.nan_to_num(values.diagonal()).any() and bool(np.all(values[0, 1:] != 0))


def holds_distances(block: Array, square: bool) -> bool:
    """Whether an array with this leading block is a matrix, if perhaps a faulty one."""
    side = len(block)
    with np.errstate(all="ignore"):
        block = np.nan_to_num(block.astype(float))
        diagonal, lower = block.diagonal(), np.tril_indices(side, -1)
        below, above = block[lower], block.T[lower]
        used = (below != 0) | (above != 0)
        if not used.any():
            return square and not diagonal.any() and side > 1
        mirrored = np.mean(np.isclose(below, above, rtol=1e-2, atol=0)[used]) > 0.6
    full = used.mean() > 0.7
    hollow = np.mean(diagonal == 0) > 0.7
    level = hollow or np.all(diagonal == block.max())
    if square:
        return (mirrored and (level or side > 2)) or (full and level and side > 2)
    return full and level and (mirrored or side > 7) and (side > 2 or not is_whole(below))


def matrix_of(sheet: Sheet, size: int | None = None) -> Matrix:
    """The full square. `size` is the number of samples, if the file states it."""
    body, notes = sheet.body, list(sheet.body.notes)
    if not len(body.lines):
        raise InputError("There is a header but no rows under it. Check that the file is whole.")
    skipped = _skips_first_row(sheet, size)
    size = size or _size(sheet) + (skipped and (sheet.rows is None) == (sheet.columns is None))
    require_memory(9 * size**2, f"A matrix of {size:,} samples", "Save it as .npy instead.")
    hint = f" If this is a table of features, say so with {flag('table')}." * (body.count is None)
    values = _filled_out(body, size, skipped, hint)
    labels = _match_labels(sheet, values, skipped, notes)
    _mirror(values, notes)
    return Matrix(values, labels, notes, printed_precision(values))


def _size(sheet: Sheet) -> int:
    if sheet.columns is not None:
        return len(sheet.columns)
    return max(len(sheet.body.lines), int(np.median(sheet.body.written)))


def _skips_first_row(sheet: Sheet, size: int | None) -> bool:
    """Whether this is a triangle with no diagonal, and so with no line for its empty row."""
    body, rows, columns = sheet.body, sheet.rows, sheet.columns
    if rows is not None:
        return bool(columns) and rows != columns and rows[:-1] == (columns or [])[1:] != []
    height = len(body.lines)
    block = body[:GLANCE, :GLANCE]
    if _is_lower(body):
        edge = block.peek().diagonal()
    elif np.all(body.written == height - np.arange(height)):
        edge = block[:, :1].peek()[:, 0]
    elif height == body.shape[1] and np.all(np.tril(block.kinds < EMPTY, -1) == 0):
        edge = block.peek().diagonal()
    else:
        return False
    if size or columns:
        return height == (size or len(columns or [])) - 1 and not _is_diagonal(edge, block)
    return not _is_diagonal(edge, block)


def _is_lower(body: Grid) -> bool:
    return bool(np.mean(body.ends <= np.arange(len(body.lines)) + 1) > 0.75)


def _is_diagonal(edge: Array, block: Grid) -> bool:
    """Zeros, or the 1 or 100 of a similarity."""
    if np.mean(np.nan_to_num(edge) == 0) > 0.7:
        return True
    return edge[0] in (1, 100) and bool(
        np.all(edge == edge[0]) and not np.any(block.peek() > edge[0])
    )


def _filled_out(body: Grid, size: int, skipped: bool, hint: str) -> Array:
    side, height = size - skipped, len(body.lines)
    layouts = row_lengths(side, height)
    layout = min(layouts, key=lambda name: body.misfits(layouts[name]).sum())
    body.require_lengths(layouts[layout], hint)
    if height != side:
        problem = (
            f"is row {side + 1:,}" if height > side else f"is the last, but only row {height:,}"
        )
        raise InputError(
            f"Line {body.lines[min(side, height - 1)]} {problem} of a matrix that should have "
            f"{side:,} rows. Check that the file is whole, and that nothing follows the matrix.{hint}"
        )
    values = body.numbers()
    if values.shape != (side, side):
        values = np.pad(values, ((0, 0), (0, side - values.shape[1])), constant_values=np.nan)
    if layout.startswith("upper"):
        for row, length in zip(values, layouts[layout], strict=True):
            row[:] = np.roll(row, side - length)
    if skipped:
        margins = ((1, 0), (0, 1)) if _is_lower(body) else ((0, 1), (1, 0))
        values = np.pad(values, margins, constant_values=np.nan)
    return values


def _match_labels(sheet: Sheet, values: Array, skipped: bool, notes: list[str]) -> Labels:
    """The samples' ids. The columns of `values` are put in their order."""
    if sheet.rows is not None:
        require_ids(sheet.rows, sheet.body)
    if sheet.rows is None or sheet.columns is None:
        labels = sheet.rows or sheet.columns
        return labels and as_labels(labels)
    if skipped:
        return as_labels(sheet.columns[:1] + sheet.rows)
    rows, columns = as_labels(sheet.rows), as_labels(sheet.columns)
    if rows == columns:
        return rows
    moved = {column for row, column in zip(rows, columns, strict=True) if row != column}
    if moved.isdisjoint(rows):
        notes.append(
            f"Columns were matched to rows by position, since {listing(sorted(moved), 3)} "
            "label no row."
        )
        return rows
    order = locate(rows, columns, "the header")
    for band in spans(len(values), 64):
        values[band] = values[band][:, order]
    return rows


def require_ids(ids: list[str], body: Grid) -> None:
    if "" in ids:
        raise InputError(f"Line {body.lines[ids.index('')]} has no id. Give it one.")


def _mirror(values: Array, notes: list[str]) -> None:
    """Copy each half into the gaps of the other. A half that is all zeros is only padding."""
    for half in (values, values.T):
        rows = (row[i + 1 :] for i, row in enumerate(half))
        if len(half) > 2 and np.any(half[1:, 0] > 0) and all(np.all(row == 0) for row in rows):
            notes.append("One half of the matrix is all zeros, so the other half was mirrored.")
            half[~np.tri(len(half), dtype=bool)] = np.nan
    for band in spans(len(values), 64):
        gaps = np.isnan(values[band])
        if gaps.any():
            np.copyto(values[band], values[:, band].T, where=gaps)


def printed_precision(values: Array) -> float:
    """One unit in the last digit that the largest values were printed with.

    It is 0 for values with too few digits to have been rounded, such as ratings.
    """
    flat = values.ravel()
    sample = np.r_[flat[:2000], flat[:: len(flat) // 2000 + 1], np.fmax.reduce(flat, initial=0)]
    sample = sample[(sample > 1e-290) & (sample < 1e290)]
    if not len(sample):
        return 0.0
    decades = 10 ** np.floor(np.log10(sample))
    for digits in range(1, 10):
        scaled = sample / decades * 10 ** (digits - 1)
        if np.allclose(scaled, np.round(scaled), rtol=1e-13, atol=0):
            unit = min(10 ** (np.ceil(np.log10(sample.max())) - digits), 1)
            return float(unit) if unit * (1000 if unit == 1 else 50) <= sample.max() else 0.0
    return 0.0


def stated_matrix(grid: Grid) -> Sheet:
    """The labels of a grid that the user says is a matrix, however little it looks like one."""
    if sheet := find_matrix(grid):
        return sheet
    sheets = [Sheet.of(grid, *option) for option in _label_options(grid)]
    return next((sheet for sheet in sheets if len(set(sheet.body.shape)) == 1), sheets[0])
