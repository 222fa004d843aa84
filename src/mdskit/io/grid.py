"""A grid of cells: what every text file, workbook and Parquet file is read into.

Cells are parsed in batches and only their numbers are kept, with the text of those that may be
labels, so a large matrix costs little more than its numbers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mdskit.arrays import Array, Selection
from mdskit.compute.memory import require_memory
from mdskit.compute.threads import spans
from mdskit.errors import InputError, listing

Row = tuple[int, str]
"""A line number, and the line's cells joined by `JOINT`."""
JOINT = "\0"

# Kinds of cell. COMMA is a number written with a comma, and ABSENT is past the end of a line.
NUMBER, COMMA, WORD, MISSING, EMPTY, ABSENT = range(6)

_BATCH = 2**18
_LABEL_COLUMNS = 4
_MISSING = pa.array(["na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none"])
_NUMBER = r"^[+-]?((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))$"


@dataclass(frozen=True)
class _Cells:
    """Every cell of a file, in reading order, and the `texts` of those at `text_places`."""

    numbers: Array
    kinds: Array
    text_places: Array
    texts: Any


@dataclass(frozen=True)
class Grid:
    """Some rows and columns of a file's cells. Slice it as `grid[rows, columns]`."""

    cells: _Cells
    starts: Array
    widths: Array
    lines: Array
    columns: Array
    delimiter: str | None = None
    """None for a workbook or Parquet file, whose rows cannot be short."""
    count: int | None = None
    """The number of samples on a count line, as PHYLIP writes it."""
    has_header: bool | None = None
    has_ids: bool | None = None
    """None unless the file or the user says."""
    notes: list[str] = field(default_factory=list)

    def __getitem__(self, where: tuple[Selection, Selection]) -> "Grid":
        rows, columns = where
        by_row = {name: getattr(self, name)[rows] for name in ("starts", "widths", "lines")}
        return replace(self, columns=self.columns[columns], **by_row)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts), len(self.columns)

    @cached_property
    def kinds(self) -> Array:
        return self._gather(self.cells.kinds, EMPTY if self.delimiter is None else ABSENT)

    @cached_property
    def ends(self) -> Array:
        """How many cells each row has, up to its last filled one."""
        filled = np.c_[self.kinds[:, ::-1] < EMPTY, np.ones(len(self.starts), bool)]
        return len(self.columns) - filled.argmax(axis=1)

    @property
    def written(self) -> Array:
        """How many cells each row has, empty ones included."""
        return (self.kinds != ABSENT).sum(axis=1)

    def peek(self) -> Array:
        """The cells as numbers, with NaN for all else. For guessing the layout."""
        return self._gather(self.cells.numbers, np.nan)

    def numbers(self) -> Array:
        """The cells as numbers, with NaN for gaps. Anything else is refused."""
        self.refuse(self.kinds == WORD, "is not a number. Correct it, or leave the cell empty")
        values = self.peek()
        _require_plain_notation(self, values)
        return values

    def strings(self) -> Any:
        """The cells as written, row by row, in an Arrow array."""
        cells = self.cells
        inside = (self.columns < self.widths[:, None]).ravel()
        places = np.where(inside, (self.starts[:, None] + self.columns).ravel(), 0)
        found = np.searchsorted(cells.text_places, places).clip(max=len(cells.texts) - 1)
        dropped = cells.text_places[found] != places
        texts = cells.texts.take(found)
        if dropped.any():
            numbers = pa.array(cells.numbers[places], from_pandas=True).cast(texts.type)
            texts = pc.if_else(dropped, numbers.fill_null(""), texts)
        return pc.if_else(inside, texts, "")

    def text(self) -> list[str]:
        return self.strings().to_pylist()

    def refuse(self, bad: Array, problem: str) -> None:
        """Raise for the first bad cell, if there is one."""
        if bad.any():
            i, j = np.unravel_index(bad.argmax(), bad.shape)
            cell = listing(text[:40] for text in self[i : i + 1, j : j + 1].text())
            place = f"Line {self.lines[i]}, column {self.columns[j] + 1}"
            raise InputError(f"{place}: {cell} {problem}.")

    def misfits(self, expected: Array | int) -> Array:
        """Which rows cannot be holding `expected` cells."""
        return (self.ends > expected) | (self.written < expected)

    def require_lengths(self, expected: Array | int, hint: str = "") -> None:
        wanted = np.broadcast_to(expected, self.lines.shape)
        for i in np.flatnonzero(self.misfits(expected))[:1]:
            found = self.ends[i] if self.ends[i] > wanted[i] else self.written[i]
            raise wrong_length(self.lines[i], found, wanted[i], hint)

    def _gather(self, flat: Array, beyond: float) -> Array:
        cells = np.empty(self.shape, flat.dtype)
        for rows in spans(len(cells), _BATCH // max(len(self.columns), 1)):
            flat.take(self.starts[rows, None] + self.columns, mode="clip", out=cells[rows])
            cells[rows][self.columns >= self.widths[rows, None]] = beyond
        return cells


def wrong_length(line: int, found: int, expected: int, hint: str = "") -> InputError:
    return InputError(
        f"Line {line} has {found:,} values where {expected:,} are expected. Check that the file "
        f"is whole, and that no cell was lost or added.{hint}"
    )


def grid_of(rows: Iterable[Row], *, all_text: bool = False, **facts: Any) -> Grid:
    """Parse the rows. `all_text` keeps numbers as written too, and `facts` go to the `Grid`."""
    numbers, kinds = bytearray(), bytearray()  # these grow in place, unlike arrays
    lines, widths, places, texts = [], [], [], []
    for batch_lines, batch in _batches(rows):
        require_memory(1.3 * len(numbers), "Reading this file", "Save it as .npy instead.")
        split = pc.split_pattern(pa.array(batch, pa.large_string()), JOINT)
        cells, offsets = split.flatten(), split.offsets.to_numpy().astype(np.int64)
        column = np.arange(len(cells)) - np.repeat(offsets[:-1], np.diff(offsets))
        values, kind = _parse(cells, column == 0)
        keep = (column < _LABEL_COLUMNS) | (kind == WORD) | (kind == MISSING)
        keep |= all_text or not lines  # the first batch has the header
        places.append(np.flatnonzero(keep) + len(kinds))
        texts.append(pc.utf8_trim_whitespace(cells.filter(keep)))
        lines.append(np.array(batch_lines))
        widths.append(np.diff(offsets))
        numbers += values.data
        kinds += kind.data
    if not lines:
        raise InputError("The file is empty.")
    store = _Cells(
        np.frombuffer(numbers),
        np.frombuffer(kinds, np.uint8),
        np.concatenate(places),
        pa.concat_arrays(texts),
    )
    width, line = np.concatenate(widths), np.concatenate(lines)
    if len(width) * width.max() > 8 * len(kinds) + 2**24:
        raise wrong_length(line[width.argmax()], width.max(), int(np.median(width)))
    return Grid(store, np.cumsum(width) - width, width, line, np.arange(width.max()), **facts)


def _batches(rows: Iterable[Row]) -> Iterator[tuple[list[int], list[str]]]:
    lines, batch, size = [], [], 0
    for line, row in rows:
        lines.append(line)
        batch.append(row)
        size += len(row)
        if size > _BATCH:
            yield lines, batch
            lines, batch, size = [], [], 0
    if batch:
        yield lines, batch


def _parse(cells: Any, first: Array) -> tuple[Array, Array]:
    """Each cell's number and kind. Labels go apart, so that the rest is often just one cast."""
    values, kinds = np.empty(len(cells)), np.empty(len(cells), np.uint8)
    for part in (first, ~first):
        values[part], kinds[part] = _classify(cells.filter(part))
    return values, kinds


def _classify(cells: Any) -> tuple[Array, Array]:
    try:
        cells[:64].cast(pa.float64())  # a cast that fails is slow, so fail on a few
        values = cells.cast(pa.float64()).to_numpy()
        return values, np.where(np.isnan(values), MISSING, NUMBER)
    except pa.ArrowInvalid:
        distinct = pc.utf8_trim_whitespace(cells).dictionary_encode()
    cells = distinct.dictionary
    numeric = pc.match_substring_regex(cells, _NUMBER)
    plain = pc.replace_substring(pc.if_else(numeric, cells, "nan"), ",", ".")
    tests = {
        EMPTY: pc.equal(cells, ""),
        MISSING: pc.is_in(pc.ascii_lower(cells), _MISSING),
        WORD: pc.invert(numeric),
        COMMA: pc.match_substring(cells, ","),
    }
    kinds = np.select([np.asarray(test) for test in tests.values()], list(tests), NUMBER)
    which = distinct.indices.to_numpy()
    return plain.cast(pa.float64()).to_numpy()[which], kinds[which]


def _require_plain_notation(grid: Grid, values: Array) -> None:
    """A comma is a decimal comma, unless something suggests thousands separators."""
    commas = grid.kinds == COMMA
    if grid.delimiter != ";" and not commas.any():
        return
    points = (grid.kinds == NUMBER) & (values != np.round(values))
    remedy = "Save the numbers with one decimal mark and no thousands separators"
    if commas.any() and points.any():
        grid.refuse(min(commas, points, key=np.sum), f"is written unlike the others. {remedy}")
    marked = commas if grid.delimiter != ";" else points
    sizes = abs(values[marked])
    if sizes.size and np.all((sizes >= 1) & (sizes < 1000) & (np.round(sizes, 3) == sizes)):
        i, j = np.unravel_index(marked.argmax(), marked.shape)
        whole = grid.delimiter != ";" or np.any(abs(values[~marked]) >= 10)
        written = grid[i : i + 1, j : j + 1].text()[0]
        if whole and written[-4:-3] in (",", "."):
            grid.refuse(marked, f"could be a decimal or a number of thousands. {remedy}")
