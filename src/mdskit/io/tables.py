"""Rectangular tables: their ids, their text columns, and which way round they are."""

import re
from typing import Any

import numpy as np
import pandas as pd

from mdskit.errors import InputError, listing, require_choice
from mdskit.io.formats import flag
from mdskit.io.grid import COMMA, EMPTY, WORD, Grid
from mdskit.io.layout import ID_HEADING, Sheet, counts_rows, is_whole, lacks_corner, with_ids_first
from mdskit.io.matrix import require_ids
from mdskit.pairs.labels import as_labels
from mdskit.pairs.table import Table

_OTU_CORNER = re.compile(r"#?\s*((z?otu|asv)s?([ _.-]?id)?|feature[ _.-]?id)", re.I)
_FEATURE_CORNER = re.compile(r"#?\s*(z?otu|asv|feature|gene)s?([ _.-]?(id|name|symbol))?", re.I)
_TAXONOMY = re.compile(r"(consensus ?)?(taxonomy|lineage)|taxon", re.I)
_FORMATTED_NUMBER = re.compile(
    r"[-+\u2212<>(]?[$€£]?\s?\d{1,3}([\s,.'\u2019]\d{3})*([.,]\d+)?\s?[%€)]?"
)


def table_sheet(grid: Grid, metadata: Any = None) -> Sheet:
    """Split off the header and the ids, where the table has them."""
    grid = with_ids_first(grid)
    if lacks_corner(grid):
        return Sheet.of(grid, True, True)
    known = set() if metadata is None else set(map(str, metadata.index))
    header = _has_header(grid, known) if grid.has_header is None else grid.has_header
    if len(grid.lines) == header:
        raise InputError("There is a header but no rows under it. Check that the file is whole.")
    return Sheet.of(
        grid, header, _has_ids(grid, header, known) if grid.has_ids is None else grid.has_ids
    )


def _has_header(grid: Grid, known: set[str]) -> bool:
    top, below = grid.kinds[0], grid.kinds[1:]
    numeric_below = np.any(below <= COMMA, axis=0) & ~np.any(below == WORD, axis=0)
    names = grid[:1, :].text()
    if top[0] == EMPTY or ID_HEADING.fullmatch(names[0]) or np.all(top >= WORD):
        return True
    if np.any((top == WORD) & numeric_below) or len(known.intersection(names[1:])) > len(top) / 2:
        return True
    # Wavelengths or years, beside a heading for the ids.
    numbers = grid[:1, 1:].peek()[0]
    return top[0] == WORD and len(numbers) > 3 and bool(np.all(numbers[1:] > numbers[:-1]))


def _has_ids(grid: Grid, header: bool, known: set[str]) -> bool:
    column = grid[header:, :1]
    corner = grid[:1, :1].text()[0] if header else None
    if corner is not None and (not corner or ID_HEADING.fullmatch(corner)):
        return True
    if np.mean(column.kinds == WORD) >= 0.5:
        return True
    ids, numbers = column.text(), column.peek()[:, 0]
    if grid.shape[1] == 1 or len(set(ids)) < len(ids) or any(re.search("[.,]", id) for id in ids):
        return False
    if any(re.match(r"0\d", id) for id in ids) or (header and known.issuperset(ids)):
        return True
    if header and len(ids) > 3 and counts_rows(numbers):
        return True
    if not is_whole(numbers) or np.any(numbers < 0) or not (header or counts_rows(numbers)):
        return False
    raise InputError(
        f"The first column ({listing(ids, 3)}) could hold ids or a feature. Say which with "
        f"{flag('table-ids')} or {flag('table-no-ids')}."
    )


def holds_otus(sheet: Sheet) -> bool:
    names = sheet.columns or []
    return bool(_OTU_CORNER.fullmatch(sheet.corner)) or any(map(_TAXONOMY.fullmatch, names))


def table_of(sheet: Sheet, samples: str | None, metadata: Any) -> Table:
    """The table with samples as rows, and its text columns apart from its numbers."""
    require_choice("samples", samples, (None, "rows", "columns"))
    body, notes = sheet.body, list(sheet.body.notes)
    width = int(np.median(body.written)) if sheet.columns is None else len(sheet.columns)
    body.require_lengths(width)
    body = body[:, :width]
    names = np.array(sheet.columns or [f"column {j + 1}" for j in body.columns], object)
    worded = _text_columns(body)
    if worded.all() and not body.shape[1]:
        raise InputError(
            "There is only one column. Separate cells with commas, semicolons or tabs."
        )
    values = body[:, ~worded].numbers()
    columns = None if sheet.columns is None else list(names[~worded])
    if sheet.rows is None:
        notes.append("The table has no column of ids.")
    if (samples or _guess_samples(sheet, metadata)) == "columns":
        notes.append("The samples are the table's columns.")
        if worded.any():
            notes.append(f"Text columns were left out: {listing(names[worded])}.")
        if columns and "" in columns:
            raise InputError(
                f"Sample {columns.index('') + 1} has no id in the header. Give it one."
            )
        return Table(values.T, columns and as_labels(columns), sheet.rows, None, notes)
    ids = _row_ids(sheet)
    text = None
    if worded.any():
        headings = as_labels(names[worded], what="column name")
        cells = np.array(body[:, worded].text(), object).reshape(len(values), -1)
        text = pd.DataFrame(np.where(cells == "", None, cells), index=ids, columns=headings)
    return Table(values, ids, columns, text, notes)


def _row_ids(sheet: Sheet) -> list[str] | None:
    if sheet.rows is None:
        return None
    require_ids(sheet.rows, sheet.body)
    try:
        return as_labels(sheet.rows)
    except InputError as error:
        raise InputError(
            f"{error} If the first column holds no ids, use {flag('table-no-ids')}; for a list "
            f"of pairs, {flag('pairs')}."
        ) from None


def _text_columns(body: Grid) -> Any:
    """Columns of words. One that is mostly numbers is not, so a typing error is refused."""
    words, numbers = (body.kinds == WORD).sum(axis=0), (body.kinds <= COMMA).sum(axis=0)
    worded = words > numbers
    for j in np.flatnonzero(worded):
        cells = body[:50, j : j + 1]
        texts = np.array(cells.text())[cells.kinds[:, 0] == WORD]
        if len(texts) and all(map(_FORMATTED_NUMBER.fullmatch, texts)):
            worded[j] = False
        elif numbers[j] and len(set(texts)) == 1 and not texts[0].isalnum():
            worded[j] = False  # a mark for missing values, such as "-" or "?"
    return worded


def _guess_samples(sheet: Sheet, metadata: Any) -> str:
    if metadata is not None:
        known = set(map(str, metadata.index))
        down, across = (
            np.mean([label in known for label in labels]) if labels else 0
            for labels in (sheet.rows, sheet.columns)
        )
        if (down > 0.5) != (across > 0.5):
            return "rows" if down > across else "columns"
    return "columns" if holds_otus(sheet) or _FEATURE_CORNER.fullmatch(sheet.corner) else "rows"
