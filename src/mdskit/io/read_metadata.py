"""Sample metadata: a table of anything, with the samples' ids in its first column."""

import re
from typing import Any

import numpy as np
import pandas as pd

from mdskit.errors import InputError, listing
from mdskit.inputs import PathLike
from mdskit.io.parse.cells import COMMA, WORD
from mdskit.io.parse.contents import metadata_contents
from mdskit.io.parse.grid import Grid
from mdskit.io.read import reading
from mdskit.io.shapes.layout import Sheet, is_code, require_ids, trimmed, with_ids_first
from mdskit.samples.ids import as_ids

_QIIME_HEADING = re.compile(r"(?i:((sample|feature)[ -]?)?id)|#(Sample|OTU) ?ID|sample_name")


def read_metadata(path: PathLike) -> pd.DataFrame:
    """Read a table of what is known about the samples.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, Excel, Parquet or QIIME 2 metadata file, with a header and a column of ids, or
        an .h5ad file, whose `obs` is read. "-" is standard input.

    Returns
    -------
    pandas.DataFrame
        Indexed by id, as text and as written. Columns of numbers are float and the others are
        text, except that `obs` keeps its own types.

    Examples
    --------
    >>> import mdskit as mk
    >>> sites = mk.read_metadata("sites.csv")
    >>> list(sites.columns)
    ['soil', 'block', 'pH', 'moisture']
    >>> sites.loc["site01", "soil"]
    'peat'
    """
    with reading(path) as name:
        grid = metadata_contents(name)
        if isinstance(grid, pd.DataFrame):
            return grid
        if not isinstance(grid, Grid):
            raise InputError("Metadata must be a CSV, TSV, Excel or Parquet table, or .h5ad.")
        grid = with_ids_first(trimmed(grid))
        sheet = Sheet.of(grid, True, True)
        ids, names = sheet.rows or [], sheet.columns or []
        kept = ~_comments(sheet)
        body, given_ids = (
            sheet.body[kept, :],
            [id for id, keep in zip(ids, kept, strict=True) if keep],
        )
        if not given_ids or not 0 < len(names) <= body.shape[1]:
            raise InputError("Metadata needs a header, then rows with an id and more columns.")
        for line in body.lines[body.ends > len(names)][:1]:
            raise InputError(f"Line {line} has more cells than the header. Name every column.")
        require_ids(given_ids, body)
        types = _declared_types(sheet)
        columns = {
            name: _column(body[:, j : j + 1], types.get(name, ""))
            for j, name in enumerate(as_ids(names, what="column name"))
        }
        return pd.DataFrame(columns, index=pd.Index(as_ids(given_ids), name=sheet.corner or None))


def _comments(sheet: Sheet) -> Any:
    """QIIME 2 takes any row that opens with # for a comment. Elsewhere, that may be an id."""
    qiime = sheet.body.delimiter == "\t" and bool(_QIIME_HEADING.fullmatch(sheet.corner))
    rows = zip(sheet.rows or [], sheet.body.ends, strict=True)
    marks = [id.startswith("#" if qiime or not end else ("#q2:", "# ")) for id, end in rows]
    return np.array(marks, bool)


def _declared_types(sheet: Sheet) -> dict[str, str]:
    if "#q2:types" not in (ids := sheet.rows or []):
        return {}
    row = ids.index("#q2:types")
    types = [kind.lower() for kind in sheet.body[row : row + 1, :].text()]
    if unknown := set(types) - {"", "numeric", "categorical"}:
        raise InputError(
            f"#q2:types must be numeric or categorical, not {listing(sorted(unknown))}."
        )
    return dict(zip(sheet.columns or [], types, strict=False))


def _column(cells: Grid, declared: str) -> Any:
    texts = cells.text()
    numeric = np.any(cells.kinds <= COMMA) and not np.any(cells.kinds == WORD)
    numeric = numeric and not any(map(is_code, texts))
    if declared == "numeric" or (numeric and not declared):
        return cells.numbers()[:, 0]
    return [text or None for text in texts]
