"""Opening a file by its first bytes: archives, workbooks, Parquet, NumPy, HDF5 or text."""

import bz2
import gzip
import lzma
import re
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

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
from mdskit.io.parse.cells import JOINT, Row
from mdskit.io.parse.delimited import text_grid
from mdskit.io.parse.grid import Grid, grid_of
from mdskit.samples.table import Table

MOST_EXPANSION = 200
ALWAYS_UNPACKED = 2**26

_COMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh[1-9]1AY": bz2, b"\xfd7zXZ": lzma}
_HDF5 = b"\x89HDF"
_QIIME_DATA = r"[^/]+/data/(distance-matrix\.tsv|feature-table\.biom|metadata\.tsv)"


def contents(
    name: str, format: str | None = None, counted: bool | None = None, layer: str | None = None
) -> Grid | Table | Array:
    """What the file holds: cells, a BIOM or AnnData table, or a mapped array."""
    with _plain_file(name) as path:
        if _holds_anndata(path):
            with _decoding("an .h5ad file"):
                return read_h5ad(path, layer)
        if layer is not None:
            raise InputError("Only an .h5ad file has layers, so leave out layer (--layer).")
        return _parsed(path, format, counted, all_text=False)


def metadata_contents(name: str) -> pd.DataFrame | Grid | Table | Array:
    """Like `contents`, but cells stay as written, and an .h5ad file gives only its `obs`."""
    with _plain_file(name) as path:
        if _holds_anndata(path):
            with _decoding("an .h5ad file"):
                return read_obs(path)
        return _parsed(path, None, counted=False, all_text=True)


@contextmanager
def _plain_file(name: str) -> Iterator[Path]:
    """The name "-" is standard input."""
    # A mapped file outlives its name, except on Windows, where it cannot be removed.
    with TemporaryDirectory(prefix="mdskit-", ignore_cleanup_errors=True) as scratch:
        yield _unpacked(name, Path(scratch))


def _holds_anndata(path: Path) -> bool:
    if not _first_bytes(path).startswith(_HDF5):
        return False
    with _decoding("a BIOM 2 table or an .h5ad file"):
        return is_h5ad(path)


def _parsed(
    path: Path, format: str | None, counted: bool | None, all_text: bool
) -> Grid | Table | Array:
    start = _first_bytes(path)
    for pattern, (kind, reader) in _READERS.items():
        if re.match(pattern, start):
            with _decoding(kind):
                return reader(path)
    return text_grid(path, DELIMITERS.get(format or ""), counted, all_text)


@contextmanager
def _decoding(kind: str) -> Iterator[None]:
    """Libraries raise all sorts of errors for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"This cannot be read as {kind}: {listing([str(error)[:200]])}. It may be damaged or "
            "cut short, so save or copy it again."
        ) from None


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(64)


def _unpacked(name: str, scratch: Path) -> Path:
    """A plain file with the data, which is the file itself unless it is piped or packed."""
    path = Path(name)
    if name == "-":
        path = _copy(sys.stdin.buffer, scratch / "piped")
    elif not path.is_file():
        with path.open("rb") as pipe:
            path = _copy(pipe, scratch / "piped")
    start = _first_bytes(path)
    for magic, module in _COMPRESSORS.items():
        if re.match(magic, start):
            with _decoding("a compressed file"), path.open("rb") as raw, module.open(raw) as stream:
                path = _copy(stream, scratch / "expanded", raw.tell)
    if _first_bytes(path).startswith(b"PK\x03\x04"):
        with _decoding("a zip archive"), zipfile.ZipFile(path) as archive:
            _require_modest(sum(part.file_size for part in archive.infolist()), path.stat().st_size)
            if "[Content_Types].xml" not in archive.namelist():
                with archive.open(_qiime_member(archive)) as stream:
                    path = _copy(stream, scratch / "member")
    return path


def _copy(stream: IO[bytes], path: Path, packed: Callable[[], int] | None = None) -> Path:
    with path.open("wb") as copy:
        while block := stream.read(2**22):
            copy.write(block)
            require_memory(copy.tell(), "Piped or packed input", "Give it as a plain file.")
            if packed:
                _require_modest(copy.tell(), packed())
    return path


def _require_modest(size: int, packed: int) -> None:
    if size > max(ALWAYS_UNPACKED, MOST_EXPANSION * packed):
        raise InputError(
            f"The archive expands more than {MOST_EXPANSION} times, which is the limit. If that is "
            "as it should be, unpack it and give the file inside."
        )


def _qiime_member(archive: zipfile.ZipFile) -> str:
    for name in archive.namelist():
        if re.fullmatch(_QIIME_DATA, name):
            return name
    raise InputError(
        "The archive is not an .xlsx workbook, nor a QIIME 2 distance matrix or feature table. "
        f"It holds {listing(archive.namelist(), 3)}. Unpack it and give the file with the data."
    )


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
