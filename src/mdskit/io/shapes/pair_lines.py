"""Pair lists: one line for each pair, with two ids and a value."""

import re
from dataclasses import dataclass

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, listing
from mdskit.io.formats import flag
from mdskit.io.parse.cells import EMPTY, WORD
from mdskit.io.parse.grid import Grid
from mdskit.io.shapes.layout import is_whole, without_row_numbers
from mdskit.io.shapes.meaning import Matrix, printed_precision

_VALUE_HEADING = re.compile(r"(.*[ _.-])?(dist(ance)?|(dis)?similarity|value)s?([ _.(].*)?", re.I)
_MOST_COLUMNS = 8


@dataclass(frozen=True)
class PairLines:
    """Columns of ids, a column of values, and the ids' positions in order of first appearance."""

    body: Grid
    value: Grid
    heading: str | None
    given_ids: list[str]
    first: Array
    second: Array

    @classmethod
    def of(cls, grid: Grid, keys: int = 2) -> "PairLines":
        """The last two of the first `keys` columns hold the ids. The value is next, or is named."""
        grid = without_row_numbers(grid)
        if grid.shape[1] <= keys:
            raise InputError(f"A list of pairs needs {keys + 1} columns: the ids, then a value.")
        names = grid[:1, :].text()
        stacked = names[:3] in (["", "", "0"], ["level_0", "level_1", "0"])  # by pandas
        header = bool(grid.has_header or grid.kinds[0, keys] == WORD or stacked)
        names = names if header else []
        named = [j for j, name in enumerate(names) if _VALUE_HEADING.fullmatch(name)]
        place = named[0] if named else keys
        others = [j for j in range(grid.shape[1]) if j != place]
        body = grid[header:, np.array([*others[:keys], place, *others[keys:]])]
        ids = body[:, keys - 2 : keys].strings().dictionary_encode()
        first, second = ids.indices.to_numpy().astype(np.int64).reshape(-1, 2).T
        value = body[:, keys : keys + 1]
        return cls(
            body, value, names[place] if header else None, ids.dictionary.to_pylist(), first, second
        )

    @property
    def width(self) -> int:
        """The usual number of cells on a line."""
        return int(np.median(self.body.written)) if len(self.first) else 0

    @property
    def is_named(self) -> bool:
        return bool(_VALUE_HEADING.fullmatch(self.heading or ""))

    def numbers(self) -> Array:
        self.body.require_lengths(self.width)
        keys = self.body[:, : list(self.body.columns).index(self.value.columns[0])]
        keys.refuse(keys.kinds >= EMPTY, "is no id. Fill it in")
        if not len(self.first):
            raise InputError("There is a header but no pairs under it.")
        return self.value.numbers()[:, 0]

    def matrix(self, values: Array, lines: Array | slice = slice(None)) -> Matrix:
        """The pairs on some of the `lines`, as a sparse matrix."""
        from scipy.sparse import coo_array

        first, second, values = self.first[lines], self.second[lines], values[lines]
        own = np.flatnonzero(first == second)
        once = first != second  # SciPy would add up a diagonal entry that is listed twice
        once[own[np.unique(first[own], return_index=True)[1]]] = True
        size = len(self.given_ids)
        known = coo_array((values[once], (first[once], second[once])), shape=(size, size))
        notes = list(self.body.notes)
        if self.heading and self.body.shape[1] > 3:
            notes.append(f"The pairs' values are from column {listing([self.heading])}.")
        return Matrix(
            known, self.given_ids, notes, printed_precision(values), heading=self.heading or ""
        )


def find_pairs(grid: Grid, likely: bool = False, keys: int = 2) -> PairLines | None:
    """The grid as a list of pairs, if its id columns name the same samples."""
    if not keys < grid.shape[1] <= _MOST_COLUMNS or grid.count is not None:
        return None
    pairs = PairLines.of(grid, keys) if without_row_numbers(grid).shape[1] > keys else None
    if pairs is None or not len(pairs.first) or np.mean(pairs.value.kinds == WORD) > 0.5:
        return None
    if likely:
        return pairs
    left = np.bincount(pairs.first, minlength=len(pairs.given_ids))
    linked, repeats = np.mean(left[pairs.second] > 0), left.max() > 1
    worded = np.any(pairs.body[:, keys - 2 : keys].kinds == WORD, axis=0)
    if keys == 3:
        return pairs if linked and repeats and (worded.all() or pairs.is_named) else None
    plain = pairs.is_named or pairs.heading is None
    if not repeats:  # as in a table, unless the second column points back into the first
        lone = len(pairs.first) == 1 and plain
        return pairs if worded.all() and (lone or (linked >= 0.5 and plain)) else None
    if not linked:
        named = pairs.is_named and "value" not in (pairs.heading or "").lower()
        return pairs if (named and worded.all()) or is_mash(pairs) or is_fastani(pairs) else None
    if pairs.is_named or is_mash(pairs):
        return pairs
    if worded.any():  # two columns of categories have few combinations
        return pairs if len(pairs.first) <= 2 * len(pairs.given_ids) ** 2 else None
    return _numbered_pairs(pairs) if pairs.body.shape[1] == 3 else None


def _numbered_pairs(pairs: PairLines) -> PairLines | None:
    """Three columns of numbers are pairs if they list them all, and otherwise may be features."""
    first, second, size = pairs.first, pairs.second, len(pairs.given_ids)
    if len(np.unique(first * size + second)) < len(first):
        return None
    distinct = np.unique(
        (np.maximum(first, second) * size + np.minimum(first, second))[first != second]
    )
    if len(distinct) == size * (size - 1) // 2:
        return pairs
    if not is_whole(pairs.body[:, :2].peek()):
        return None
    raise InputError(
        "These three columns could be pairs of numbered samples with their distance, or three "
        f"features. Say which with {flag('pairs')} or {flag('table')}."
    )


def is_mash(pairs: PairLines) -> bool:
    """Mash ends each line with its shared hashes, such as 249/1000."""
    return _has_five_columns(pairs) and bool(re.fullmatch(r"\d+/\d+", pairs.body[:1, 4:].text()[0]))


def is_fastani(pairs: PairLines) -> bool:
    """FastANI gives a percentage, then the matched fragments and all fragments."""
    if not _has_five_columns(pairs):
        return False
    identity, matched, total = pairs.body[:, 2:].peek().T
    fits = (identity >= 60) & (identity <= 100) & (matched <= total) & (total == np.round(total))
    return bool(fits.mean() > 0.5)


def _has_five_columns(pairs: PairLines) -> bool:
    return pairs.heading is None and pairs.body.shape[1] == 5
