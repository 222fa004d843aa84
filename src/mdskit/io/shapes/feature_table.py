"""Rectangular tables: their ids, their text columns, and which way round they are."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from mdskit.errors import InputError, listing
from mdskit.io.formats import flag
from mdskit.io.parse.cells import COMMA, EMPTY, ID_HEADING, WORD
from mdskit.io.parse.grid import Grid
from mdskit.io.shapes.layout import (
    Sheet,
    counts_rows,
    is_code,
    is_whole,
    lacks_corner,
    require_ids,
    require_rows,
    text_frame,
)
from mdskit.samples.ids import as_ids
from mdskit.samples.table import Table, set_aside

_OTU_CORNER = re.compile(r"#?\s*((z?otu|asv)s?([ _.-]?id)?|feature[ _.-]?id)", re.I)
_FEATURE_CORNER = re.compile(r"#?\s*(z?otu|asv|feature|gene)s?([ _.-]?(id|name|symbol))?", re.I)
_TOTAL = re.compile(r"((grand|row|column)[ _])?(total|sum)s?:?", re.I)
_TAXONOMY = re.compile(r"(consensus ?)?(taxonomy|lineage)|taxon", re.I)
_FORMATTED_NUMBER = re.compile(
    r"[-+\u2212<>(]?[$€£]?\s?\d{1,3}([\s,.'\u2019]\d{3})*([.,]\d+)?\s?[%€)]?"
)


def table_sheet(grid: Grid, known: set[str]) -> Sheet:
    """Split off the header and the ids, where the table has them. `known` ids help to tell."""
    if lacks_corner(grid):
        return Sheet.of(grid, True, True)
    header = bool(has_header(grid, known))
    require_rows(grid[header:, :])
    ids = _has_ids(grid, header, known) if grid.has_ids is None else grid.has_ids
    return Sheet.of(grid, header, ids)


def has_header(grid: Grid, known: set[str]) -> bool:
    if grid.has_header is not None:
        return grid.has_header
    top, below = grid.kinds[0], grid.kinds[1:]
    numeric_below = np.any(below <= COMMA, axis=0) & ~np.any(below == WORD, axis=0)
    names = grid[:1, :].text()
    if top[0] == EMPTY or ID_HEADING.fullmatch(names[0]) or np.all(top >= WORD):
        return True
    if np.any((top == WORD) & numeric_below) or len(known.intersection(names[1:])) > len(top) / 2:
        return True
    if len(top) > 2 and counts_rows(grid[:1, :].peek()[0]):
        return True
    return top[0] == WORD and len(below) > 0 and _has_numbered_header(grid)


def _has_numbered_header(grid: Grid) -> bool:
    """Years, wavelengths or numbered samples may stand beside a heading for the ids."""
    numbers, (corner, first_id) = grid[:1, 1:].peek()[0], grid[:2, :1].text()
    alike = re.sub(r"\d+", "", corner) == re.sub(r"\d+", "", first_id) or len(corner) == 1
    if alike or len(set(numbers)) < len(numbers) or len(numbers) < 2:
        return False
    if len(numbers) > (2 if is_whole(numbers) else 5) and np.all(numbers[1:] > numbers[:-1]):
        return True
    if not is_whole(numbers):
        return False
    raise InputError(
        f"Line {grid.lines[0]} could be a header of numbers, or data. If it is a header, write "
        "'id' in its first cell; if not, add a header above it."
    )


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
    if any(map(is_code, ids)) or (header and known.issuperset(ids)):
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


def table_of(sheet: Sheet, samples: str | None, known: set[str]) -> Table:
    """The table with samples as rows, and its text columns apart from its numbers."""
    width = int(np.median(sheet.body.written)) if sheet.columns is None else len(sheet.columns)
    sheet.body.require_lengths(width)
    if width == 0:
        raise InputError("There is only one column. Part the cells with commas or tabs.")
    sheet = _without_totals(replace(sheet, body=sheet.body[:, :width]))
    body, notes = sheet.body, list(sheet.body.notes)
    names = np.array(sheet.columns or [f"column {j + 1}" for j in body.columns], object)
    worded = _text_columns(body)
    values = body[:, ~worded].numbers()
    columns = None if sheet.columns is None else list(names[~worded])
    if sheet.columns is None:
        notes.append("The table has no header, so its first line is data.")
    if (samples or _guess_samples(sheet, known)) == "columns":
        notes.append("The samples are the table's columns.")
        if worded.any():
            notes.append(set_aside(names[worded]))
        if columns and "" in columns:
            raise InputError(f"Sample {columns.index('') + 1} has no id in the header. Add one.")
        return Table(values.T, columns and as_ids(columns), sheet.rows, None, notes)
    ids = _row_ids(sheet)
    if ids is None:
        notes.append("The table has no column of ids, so the samples are numbered.")
    text = text_frame(body[:, worded], names[worded], ids) if worded.any() else None
    return Table(values, ids, columns, text, notes)


def _without_totals(sheet: Sheet) -> Sheet:
    """A last row or column that is named as a total, and is one, is no sample or feature."""
    for axis, side in enumerate(("rows", "columns")):
        given_ids = getattr(sheet, side)
        if given_ids and len(given_ids) > 1 and _TOTAL.fullmatch(given_ids[-1]):
            values = np.moveaxis(sheet.body.peek(), axis, 0)
            sums, given = np.nansum(values[:-1], axis=0), ~np.isnan(values[-1])
            if np.allclose(values[-1, given], sums[given], rtol=1e-3):
                body = sheet.body[:, :-1] if axis else sheet.body[:-1, :]
                notes = [*body.notes, f"The totals in {listing(given_ids[-1:])} were left out."]
                sheet = replace(sheet, body=replace(body, notes=notes), **{side: given_ids[:-1]})
    return sheet


def _row_ids(sheet: Sheet) -> list[str] | None:
    if sheet.rows is None:
        return None
    require_ids(sheet.rows, sheet.body)
    try:
        return as_ids(sheet.rows)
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
            worded[j] = False  # a mark for missing values, such as "." or "?"
    return worded


def _guess_samples(sheet: Sheet, known: set[str]) -> str:
    if known:
        down, across = (
            np.mean([label in known for label in given_ids]) if given_ids else 0
            for given_ids in (sheet.rows, sheet.columns)
        )
        if (down > 0.5) != (across > 0.5):
            return "rows" if down > across else "columns"
    return "columns" if holds_otus(sheet) or _FEATURE_CORNER.fullmatch(sheet.corner) else "rows"
