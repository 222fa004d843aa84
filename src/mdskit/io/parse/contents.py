"""Opening a file by its first bytes: archives, workbooks, Parquet, NumPy, HDF5 or text."""

import re
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mdskit.arrays import Array
from mdskit.compute.memory import require_memory
from mdskit.errors import InputError, listing
from mdskit.io.dialects.biom import read_biom_hdf5, read_biom_json
from mdskit.io.dialects.h5ad import is_h5ad, read_h5ad, read_obs
from mdskit.io.formats import DELIMITERS
from mdskit.io.parse.archive import decoding, first_bytes, plain_file
from mdskit.io.parse.cells import JOINT, Row
from mdskit.io.parse.delimited import text_grid
from mdskit.io.parse.grid import Grid, grid_of
from mdskit.samples.table import Table

_HDF5 = b"\x89HDF"


def contents(
    name: str, format: str | None = None, counted: bool | None = None, layer: str | None = None
) -> Grid | Table | Array:
    """What the file holds: cells, a BIOM or AnnData table, or a mapped array."""
    with plain_file(name) as path:
        if _holds_anndata(path):
            with decoding("an .h5ad file"):
                return read_h5ad(path, layer)
        if layer is not None:
            raise InputError("Only an .h5ad file has layers, so leave out layer (--layer).")
        return _parsed(path, format, counted, all_text=False)


def metadata_contents(name: str) -> pd.DataFrame | Grid | Table | Array:
    """Like `contents`, but cells stay as written, and an .h5ad file gives only its `obs`."""
    with plain_file(name) as path:
        if _holds_anndata(path):
            with decoding("an .h5ad file"):
                return read_obs(path)
        return _parsed(path, None, counted=False, all_text=True)


def _holds_anndata(path: Path) -> bool:
    if not first_bytes(path).startswith(_HDF5):
        return False
    with decoding("a BIOM 2 table or an .h5ad file"):
        return is_h5ad(path)


def _parsed(
    path: Path, format: str | None, counted: bool | None, all_text: bool
) -> Grid | Table | Array:
    start = first_bytes(path)
    for pattern, (kind, reader) in _READERS.items():
        if re.match(pattern, start):
            with decoding(kind):
                return reader(path)
    return text_grid(path, DELIMITERS.get(format or ""), counted, all_text)


def _workbook(path: Path) -> Grid:
    from openpyxl import load_workbook

    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it skips
        book = load_workbook(stream, read_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            rows = list(_sheet_rows(sheet))
            if sum(JOINT in row for _, row in rows) < 2:
                continue
            if any(row.startswith("=") or f"{JOINT}=" in row for _, row in rows):
                results = load_workbook(stream, read_only=True, data_only=True)[sheet.title]
                rows = _calculated(rows, list(_sheet_rows(results)))
            notes = [f"Sheet {listing([sheet.title])} was read."] * (len(sheets) > 1)
            return grid_of(rows, all_text=True, notes=notes)
    raise InputError("No sheet of the workbook holds a table.")


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record the wrong size
    for line, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if row := JOINT.join(map(_cell_text, cells)).rstrip(JOINT):
            yield line, row


def _cell_text(value: Any) -> str:
    if hasattr(value, "ref"):  # an array formula
        return "="
    return "" if value is None else str(value)


def _calculated(formulas: list[Row], results: list[Row]) -> list[Row]:
    """A script's workbook may hold formulas that nothing has calculated, which read as empty."""
    written, known = (
        [cell for _, row in rows for cell in row.split(JOINT) if cell]
        for rows in (formulas, results)
    )
    if len(known) == sum(not cell.startswith("=") for cell in written):
        raise InputError(
            "The workbook's formulas have no results. Open it in a spreadsheet program and save it."
        )
    return results


def _parquet(path: Path) -> Grid:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        size = file.metadata.num_rows * file.metadata.num_columns
        require_memory(32 * size, f"A table of {size:,} cells", "Save it as .npy instead.")
        table = file.read()
    stored = (table.schema.pandas_metadata or {}).get("index_columns", [])
    for span in stored:
        # pandas describes a run such as 0 to 59 and stores no column. Named, it is someone's ids.
        if isinstance(span, dict) and span["name"] is not None:
            ids, name = range(span["start"], span["stop"], span["step"]), str(span["name"])
            if len(ids) == len(table) and name not in table.column_names:
                table, stored = table.append_column(name, pa.array(ids)), [name]
    index = [name for name in stored if name in table.column_names]
    names = index + [name for name in table.column_names if name not in index]
    header = JOINT.join(re.sub(r"^__index_level_\d+__$", "", name) for name in names)
    columns = [table[name].cast(pa.string()).fill_null("") for name in names]
    rows = pc.binary_join_element_wise(*columns, JOINT).to_pylist()
    has_ids = True if index else None
    return grid_of(enumerate([header, *rows], 1), has_header=True, has_ids=has_ids)


def _numpy(path: Path) -> Array:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def _old_excel(path: Path) -> Grid:
    raise InputError("This is an old .xls workbook, or an encrypted one. Save it as .xlsx or CSV.")


_READERS: dict[bytes, tuple[str, Callable[[Path], Grid | Table | Array]]] = {
    rb"PK\x03\x04": ("an .xlsx workbook", _workbook),
    rb"PAR1\x15": ("Parquet", _parquet),
    rb"\x93NUMPY": ("a NumPy array of numbers", _numpy),
    _HDF5: ("a BIOM 2 table", read_biom_hdf5),
    rb'(\xef\xbb\xbf)?\s*\{\s*"': ("a BIOM 1 table", read_biom_json),
    rb"\xd0\xcf\x11\xe0": ("a workbook", _old_excel),
}
