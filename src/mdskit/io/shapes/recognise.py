"""Telling what a file holds, and which program's conventions apply to it."""

from dataclasses import replace

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError
from mdskit.io.formats import DELIMITERS, TABLES, flag
from mdskit.io.parse.cells import MISSING, WORD
from mdskit.io.parse.contents import contents
from mdskit.io.parse.grid import Grid
from mdskit.io.shapes.feature_table import has_header, table_sheet
from mdskit.io.shapes.find_matrix import GLANCE, find_matrix, holds_distances, squarest
from mdskit.io.shapes.layout import Sheet, is_whole, lacks_corner, trimmed, with_ids_first
from mdskit.io.shapes.matrix import matrix_of
from mdskit.io.shapes.meaning import Matrix
from mdskit.io.shapes.pair_lines import PairLines, find_pairs, is_fastani, is_mash
from mdskit.samples.containers import real_array
from mdskit.samples.table import Table

_MATRIX_LEANS = ("similarity", "symmetrize")
_SQUARE_DOUBT = (
    "This square of numbers is neither symmetric nor zero on its diagonal. If it is a matrix, use "
    f"{flag('matrix')}; if it is a table of features, name a distance (--distance)."
)


def recognise(
    name: str, format: str | None, lean: str | None, known: set[str], layer: str | None = None
) -> Matrix | Sheet | Table | Array:
    """A matrix, or else a table of features: as cells, from BIOM or AnnData, or as an array.

    `lean` is "table", "similarity" or "symmetrize" where the user's other options settle a doubt.
    `known` has the ids in the user's metadata.
    """
    counted = True if format == "phylip" else False if format in (*TABLES, "pairs") else None
    found = contents(name, format, counted, layer)
    if isinstance(found, Grid):
        format = None if format in DELIMITERS else format
        return _from_grid(trimmed(found), name.removesuffix(".gz"), format, lean, known)
    allowed = ("table",) if isinstance(found, Table) else ("table", "table-no-ids", "matrix")
    if format not in (None, *allowed):
        raise InputError(f"{flag(str(format))} does not apply to this kind of file. Leave it out.")
    return found if isinstance(found, Table) else _from_array(real_array(found), format, lean)


def _from_array(values: Array, format: str | None, lean: str | None) -> Matrix | Array:
    if format in TABLES or (format is None and values.ndim == 2 and len(set(values.shape)) == 2):
        return values
    if format or lean in _MATRIX_LEANS or values.ndim != 2:
        return Matrix(values)
    if holds_distances(values[:GLANCE, :GLANCE], *values.shape):
        return Matrix(values)
    if lean is None:
        raise InputError(_SQUARE_DOUBT)
    return values


def _from_grid(
    grid: Grid, name: str, format: str | None, lean: str | None, known: set[str]
) -> Matrix | Sheet:
    if grid.count is not None:
        return _counted(grid, name, format, lean)
    if format in ("pairs", "mothur", "fastani"):
        return _listed(PairLines.of(grid), name, format)
    labelled = with_ids_first(replace(grid, has_ids=TABLES.get(format or "", grid.has_ids)))
    if format in TABLES:
        return table_sheet(labelled, known)
    if (sheet := find_matrix(labelled)) or format == "matrix":
        return matrix_of(sheet or squarest(labelled))
    if format == "mash":
        return _listed(PairLines.of(grid), name, format)
    if lean != "table" or np.any(grid.kinds[1:, :2] == WORD):
        if grid.shape[1] in (4, 5) and (pairs := find_pairs(grid, keys=3)) and pairs.width == 4:
            raise InputError(
                "This lists pairs for several subjects. Fit them together with mdskit indscal, "
                "or keep one subject's lines without the first column."
            )
        if pairs := find_pairs(grid, likely=name.endswith(".dist") and grid.shape[1] == 3):
            return _listed(pairs, name, format)
    return _table_unless_square(labelled, lean, known)


def _table_unless_square(grid: Grid, lean: str | None, known: set[str]) -> Matrix | Sheet:
    sheet = squarest(grid)
    height, width = sheet.body.shape
    if lean != "table" and height == width > 1 and np.mean(sheet.body.kinds == WORD) < 0.1:
        if lean in _MATRIX_LEANS:
            return matrix_of(sheet)
        if sheet.columns is None or sheet.rows in (None, sheet.columns):
            sheet.body.require_lengths(int(np.median(sheet.body.written)))
            raise InputError(_SQUARE_DOUBT)
    if sheet.columns is not None:
        _require_rows(sheet)
    if len(grid.lines) == 2 and not lacks_corner(grid) and has_header(grid, known):
        _require_rows(Sheet(grid[1:, :]))  # before any doubt about ids, which would hide the cause
    sheet = table_sheet(grid, known)
    if lean != "table" and grid.shape[1] == 1 and sheet.columns is None:
        raise InputError(
            "One column of numbers could be distances or a feature. Save distances as a square, "
            "or as a condensed vector in .npy; for a feature, name a distance (--distance)."
        )
    _require_rows(sheet)
    return sheet


def _require_rows(sheet: Sheet) -> None:
    if len(sheet.body.lines) == 1:
        line = sheet.body.lines[0]
        raise InputError(f"Line {line} is the only row of data. Check that the file is whole.")


def _counted(grid: Grid, name: str, format: str | None, lean: str | None) -> Matrix:
    matrix = matrix_of(Sheet.of(grid, False, True), grid.count)
    values = matrix.values
    if format == "fastani" or (format is None and _is_fastani_triangle(grid, values, name, lean)):
        return replace(matrix, top=100, far="FastANI")
    saturated = values == -1
    if lean != "similarity" and saturated.any():
        values[saturated] = np.nan
        matrix.far = "PHYLIP"
    return matrix


def _is_fastani_triangle(grid: Grid, values: Array, name: str, lean: str | None) -> bool:
    """It differs from mothur's and Mash's only in holding percentages of identity."""
    if grid.delimiter != "\t" or grid.ends[0] != 1 or np.any((values < 60) | (values > 100)):
        return False
    known = values[~np.isnan(values)][:1000]
    # FastANI prints single-precision numbers to six decimals.
    printed = not is_whole(known) and np.all(
        np.round(known.astype(np.float32).astype(float), 6) == known
    )
    if printed or name.endswith(".matrix") or np.any(grid.kinds[:, 1:] == MISSING):
        return True
    if is_whole(known) or lean == "similarity":
        return False
    raise InputError(
        "All values lie between 60 and 100, so they could be distances or FastANI's percent "
        f"identities. Say which with {flag('phylip')} or {flag('fastani')}."
    )


def _listed(pairs: PairLines, name: str, format: str | None) -> Matrix:
    matrix = pairs.matrix(pairs.numbers())
    if format == "fastani" or (format is None and is_fastani(pairs)):
        return replace(matrix, top=100, two_way=True, far="FastANI")
    bare = pairs.heading is None and pairs.body.shape[1] == 3
    spaced = pairs.body.delimiter == " " or name.endswith(".dist")
    if format == "mothur" or (format is None and bare and spaced):
        return replace(matrix, far="mothur")
    if format is None and pairs.body.shape[1] > 3 and not (pairs.is_named or is_mash(pairs)):
        raise InputError(
            "This lists pairs, with several columns that could be their distance. Name the right "
            f"one 'distance' in a header, or take the third with {flag('pairs')}."
        )
    return matrix
