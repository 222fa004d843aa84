"""Telling what a grid holds, and which program's conventions apply to it."""

from dataclasses import replace

import numpy as np

from mdskit.errors import InputError
from mdskit.io.formats import TABLES, flag
from mdskit.io.grid import WORD, Grid
from mdskit.io.layout import Sheet, is_whole, trimmed
from mdskit.io.matrix import Matrix, find_matrix, matrix_of, stated_matrix
from mdskit.io.pair_list import PairList, find_pairs, is_fastani, is_mash
from mdskit.io.tables import table_sheet

SQUARE_DOUBT = (
    "This square of numbers is neither symmetric nor zero on its diagonal. If it is a matrix, use "
    f"{flag('matrix')}; if it is a table of features, name a distance (--distance)."
)


def recognise(
    grid: Grid, name: str, format: str | None, lean: str | None, metadata: object
) -> Matrix | Sheet:
    """A matrix, or the sheet of a feature table.

    `lean` is "matrix" or "table" where the user's other options settle a doubt.
    """
    grid = trimmed(grid)
    if format in TABLES:
        return table_sheet(stated_table(grid, format), metadata)
    if grid.count is not None:
        return _counted(grid, name, format, lean)
    sheet = None if format in ("pairs", "mothur", "fastani") else find_matrix(grid)
    if sheet or format == "matrix":
        return matrix_of(sheet or stated_matrix(grid))
    if format in ("pairs", "mothur", "fastani", "mash"):
        return _listed(PairList.of(grid), name, format)
    worded = np.any(grid.kinds[1:, :2] == WORD)
    if lean != "table" or worded:
        likely = name.removesuffix(".gz").endswith(".dist") and grid.shape[1] == 3
        if pairs := find_pairs(grid, likely):
            return _listed(pairs, name, format)
        if grid.shape[1] == 4 and find_pairs(grid, keys=3):
            raise InputError(
                "This lists pairs for several subjects. Fit them together with mdskit indscal "
                "(mk.read_subjects), or keep one subject's lines without the first column."
            )
    if lean != "table":
        sheet = stated_matrix(grid)
        if (
            sheet.body.shape[0] == sheet.body.shape[1] > 1
            and np.mean(sheet.body.kinds == WORD) < 0.1
        ):
            if lean == "matrix":
                return matrix_of(sheet)
            if sheet.columns is None or sheet.rows == sheet.columns:
                raise InputError(SQUARE_DOUBT)
    return table_sheet(grid, metadata)


def stated_table(grid: Grid, format: str | None) -> Grid:
    has_ids = TABLES.get(format or "")
    return grid if has_ids is None else replace(grid, has_ids=has_ids)


def _counted(grid: Grid, name: str, format: str | None, lean: str | None) -> Matrix:
    matrix = matrix_of(Sheet.of(grid, False, True), grid.count)
    values = matrix.values
    if format == "fastani" or (format is None and _is_fastani_triangle(grid, values, name, lean)):
        return replace(matrix, top=100, far="FastANI")
    saturated = values == -1
    if lean != "matrix" and saturated.any():
        values[saturated] = np.nan
        matrix.far = "PHYLIP"
    return matrix


def _is_fastani_triangle(grid: Grid, values: np.ndarray, name: str, lean: str | None) -> bool:
    """It differs from mothur's and Mash's only in holding percentages of identity."""
    if grid.delimiter != "\t" or grid.ends[0] != 1 or np.any((values < 60) | (values > 100)):
        return False
    known = values[~np.isnan(values)][:1000]
    # FastANI prints single-precision numbers to six decimals.
    printed = not is_whole(known) and np.all(
        np.round(known.astype(np.float32).astype(float), 6) == known
    )
    if printed or name.removesuffix(".gz").endswith(".matrix"):
        return True
    if is_whole(known) or lean == "matrix":
        return False
    raise InputError(
        "All values lie between 60 and 100, so they could be distances or FastANI's percent "
        f"identities. Say which with {flag('phylip')} or {flag('fastani')}."
    )


def _listed(pairs: PairList, name: str, format: str | None) -> Matrix:
    matrix = pairs.matrix(pairs.numbers())
    if format == "fastani" or (format is None and is_fastani(pairs)):
        return replace(matrix, top=100, two_way=True, far="FastANI")
    bare = pairs.heading is None and pairs.body.shape[1] == 3
    spaced = pairs.body.delimiter == " " or name.removesuffix(".gz").endswith(".dist")
    if format == "mothur" or (format is None and bare and spaced):
        return replace(matrix, far="mothur")
    if format is None and pairs.body.shape[1] > 3 and not (pairs.is_named or is_mash(pairs)):
        raise InputError(
            "This lists pairs, with several columns that could be their distance. Name the right "
            f"one 'distance' in a header, or take the third with {flag('pairs')}."
        )
    return matrix
