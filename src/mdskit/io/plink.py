"""PLINK's matrices, whose ids are in a file beside them. Binary ones are mapped, not loaded."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mdskit.arrays import Array, Selection
from mdskit.compute.threads import each, spans
from mdskit.errors import InputError, listing
from mdskit.io.containers import contents
from mdskit.io.grid import Grid
from mdskit.pairs.checks import checked_square, checked_triangle
from mdskit.pairs.labels import as_labels
from mdskit.pairs.source import Source, positions
from mdskit.pairs.stored import Triangle


def id_file(name: str) -> Path:
    return Path(re.sub(r"\.(bin|gz)$", "", name) + ".id")


def is_plink(name: str) -> bool:
    return bool(re.search(r"\.(m?dist|mibs)\.bin$", name)) or id_file(name).is_file()


def holds_similarities(name: str) -> bool:
    return bool(re.search(r"\.mibs(\.bin|\.gz)?$", name))


def read_ids(name: str) -> tuple[pd.DataFrame, list[str]]:
    """The family ids, indexed by the samples' ids, and notes on those."""
    path = id_file(name)
    if not path.is_file():
        raise InputError(
            f"PLINK keeps the ids in {listing([path])}, which is missing. Put it back."
        )
    grid = contents(str(path), counted=False)
    if not isinstance(grid, Grid) or grid.shape[1] != 2 or grid.misfits(2).any():
        raise InputError(f"Each line of {listing([path])} should hold a family id and an id.")
    grid = grid[int(grid[:1, :1].text() == ["#FID"]) :, :]
    families, ids, notes = grid[:, :1].text(), grid[:, 1:].text(), []
    if len(set(ids)) < len(ids):
        ids = [f"{family}_{id}" for family, id in zip(families, ids, strict=True)]
        notes.append("Individual ids repeat across families, so samples are named FID_IID.")
    return pd.DataFrame({"FID": families, "IID": grid[:, 1:].text()}, index=as_labels(ids)), notes


def binary_source(name: str, ids: list[str]) -> Source:
    """The width and shape of the numbers follow from the file's size."""
    n, size = len(ids), Path(name).stat().st_size
    counts = n * n, n * (n - 1) // 2
    fits = [width for count in counts for width in (8, 4) if 0 < size == count * width]
    if not fits:
        raise InputError(
            f"Its {size:,} bytes are neither a square nor a triangle for the {n:,} samples in "
            f"{listing([id_file(name)])}. Check that both files are whole and belong together."
        )
    values = np.asarray(np.memmap(name, f"<f{fits[0]}", mode="r"))
    if len(values) < n * n:
        source: Source = checked_triangle(values, ids, lower=True)
    elif holds_similarities(name) or not values[1:n].any():
        source = _LowerHalf(values, n, lower=True)
    else:  # Only averaging skips the check of the diagonal, where PLINK leaves junk.
        source = checked_square(values.reshape(n, n), ids, True, 0)
        if source.average_halves:
            raise InputError("The matrix is not symmetric, as PLINK's are. Write it again.")
        return source
    low, high, source.missing = survey(source)
    if low < 0 or high > (1 if holds_similarities(name) else np.finfo(float).max):
        raise InputError(f"Values from {low:g} to {high:g} are not PLINK's. Write the file again.")
    return _Complement(source) if holds_similarities(name) else source


def survey(source: Source) -> tuple[float, float, int]:
    """The lowest and highest values, and how many pairs are missing."""

    def scan(rows: slice) -> tuple[float, float, int]:
        tile = source.band(rows)[:, : rows.stop]
        values = tile[positions(rows)[:, None] > np.arange(rows.stop)]
        low, high = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
        return low, high, int(np.isnan(values).sum())

    bands = spans(source.size, Source.band_height(source))
    lows, highs, missing = zip(*each(scan, bands, "Checking the input"), strict=True)
    return float(min(lows)), float(max(highs)), sum(missing)


class _LowerHalf(Triangle):
    """The lower triangle of a flattened square, whatever the rest of it holds."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._offsets = np.arange(self.size, dtype=np.int64) * self.size


@dataclass(eq=False)
class _Complement(Source):
    """1 - s, for similarities that are too many to copy."""

    source: Source

    def __post_init__(self) -> None:
        self.size, self.missing = self.source.size, self.source.missing

    def block(self, rows: Selection, columns: Selection) -> Array:
        apart = positions(rows)[:, None] != positions(columns)
        return (1 - self.source.block(rows, columns)) * apart
