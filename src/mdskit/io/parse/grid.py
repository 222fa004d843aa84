"""A grid of cells: what every text file, workbook and Parquet file is read into."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from mdskit.arrays import Array, Selection
from mdskit.compute.threads import spans, workers
from mdskit.errors import InputError, listing
from mdskit.io.parse.cells import ABSENT, COMMA, EMPTY, NUMBER, WORD, Cells, Row, parse
from mdskit.pairs.sources.source import TILE_CELLS


@dataclass(frozen=True)
class Grid:
    """Some rows and columns of a file's cells. Slice it as `grid[rows, columns]`."""

    cells: Cells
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
        filled = np.ones((len(self.starts), len(self.columns) + 1), bool)
        np.less(self.kinds[:, ::-1], EMPTY, out=filled[:, :-1])
        return len(self.columns) - filled.argmax(axis=1)

    @property
    def written(self) -> Array:
        """How many cells each row has, empty ones included."""
        if self.delimiter is None:
            return np.full(len(self.widths), len(self.columns))
        return np.searchsorted(np.sort(self.columns), self.widths)

    def peek(self) -> Array:
        """The cells as numbers, with NaN for all else. For guessing the layout."""
        return self._gather(self.cells.numbers, np.nan)

    def numbers(self, last: bool = False) -> Array:
        """The cells as numbers, with NaN for gaps. Anything else is refused.

        If this is the `last` look at the file's numbers, the result may take over their memory.
        """
        remedy = "Write it plainly, with no units or thousands separators, or leave the cell empty"
        self.refuse(self.kinds == WORD, f"is not a number. {remedy}")
        if self.delimiter == ";" or np.any(self.kinds == COMMA):
            _require_plain_notation(self)
        flat, (height, width) = self.cells.numbers, self.shape
        # Rows can move forward in place if each lands before the next one begins.
        if last and np.all(self.starts >= np.arange(height) * width):
            return self._gather(flat, np.nan, flat[: height * width].reshape(self.shape))
        return self.peek()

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
        misfit = (self.ends > expected) | (self.written < expected)
        if self.delimiter is not None and len(misfit):
            # Where lines end in a spare delimiter, one that lost a cell still looks long enough.
            spare = self.widths - expected
            usual = np.median(spare)
            if np.mean(spare == usual) > 0.7:
                misfit |= (spare < usual) & (self.ends < expected)
        return misfit

    def require_lengths(self, expected: Array | int, hint: str = "") -> None:
        wanted = np.broadcast_to(expected, self.lines.shape)
        for i in np.flatnonzero(self.misfits(expected))[:1]:
            found = self.written[i] if self.written[i] < wanted[i] else self.ends[i]
            raise wrong_length(self.lines[i], found, wanted[i], hint)

    def _gather(self, flat: Array, beyond: float, into: Array | None = None) -> Array:
        cells = np.empty(self.shape, flat.dtype) if into is None else into
        if cells.size:
            left, right = self.columns.min(), self.columns.max() + 1
            windows = sliding_window_view(flat[left:], right - left)
            for rows in spans(len(cells), TILE_CELLS // (right - left)):
                windows[self.starts[rows]].take(self.columns - left, 1, cells[rows], "clip")
                if self.widths[rows].min() < right:
                    cells[rows][self.columns >= self.widths[rows, None]] = beyond
        return cells


def wrong_length(line: int, found: int, expected: int, hint: str = "") -> InputError:
    return InputError(
        f"Line {line} has {found:,} values where {expected:,} are expected. Check that the file "
        f"is whole, and that no cell was lost or added.{hint}"
    )


def grid_of(rows: Iterable[Row], *, all_text: bool = False, **facts: Any) -> Grid:
    """Parse the rows. `all_text` keeps numbers as written too, and `facts` go to the `Grid`."""
    with workers():
        cells = parse(rows, all_text)
    widths, lines = cells.widths, cells.lines
    if len(widths) * widths.max() > 8 * len(cells.kinds) + 2**24:
        raise wrong_length(lines[widths.argmax()], widths.max(), int(np.median(widths)))
    return Grid(cells, np.cumsum(widths) - widths, widths, lines, np.arange(widths.max()), **facts)


def _require_plain_notation(grid: Grid) -> None:
    """A comma is a decimal comma, unless something suggests thousands separators."""
    values, commas = grid.peek(), grid.kinds == COMMA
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
