"""PLINK's matrices, whose ids are in a file beside them. Binary ones are mapped, not loaded."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mdskit.errors import InputError, listing
from mdskit.io.parse.contents import contents
from mdskit.io.parse.grid import Grid
from mdskit.io.shapes.layout import Sheet, trimmed
from mdskit.io.shapes.matrix import matrix_of
from mdskit.io.shapes.meaning import MatrixOptions, distances_of, refuse_options, with_gaps_filled
from mdskit.pairs.checks import checked_square, checked_triangle
from mdskit.pairs.distances import Distances
from mdskit.pairs.scan import survey
from mdskit.pairs.sources.source import Source
from mdskit.pairs.sources.stored import Mapped, Triangle
from mdskit.samples.ids import as_ids


def is_plink(name: str, format: str | None) -> bool:
    if format is not None:
        return format == "plink"
    return bool(re.search(r"\.(m?dist|mibs)\.bin$", name)) or _id_file(name).is_file()


def read_plink(name: str, options: MatrixOptions) -> Distances:
    people, notes = _read_ids(name)
    ids, similar = list(people.index), bool(re.search(r"\.mibs(\.bin|\.gz)?$", name))
    if not name.endswith(".bin"):
        matrix = matrix_of(Sheet(trimmed(_cells(name))), len(ids))
        matrix.given_ids, matrix.metadata, matrix.top = ids, people, 1 if similar else None
        matrix.notes += notes
        return distances_of(matrix, options)
    rule = None if similar and options.similarity == "linear" else options.similarity
    refuse_options({"similarity": rule, "top": options.top}, "a binary PLINK matrix")
    notes += ["Similarities s were converted to distances as 1 - s."] * similar
    result = Distances.over(_binary_source(name, ids, similar), ids, notes)
    result.metadata = people
    return with_gaps_filled(result, options.fill, None)


def _id_file(name: str) -> Path:
    return Path(re.sub(r"\.(bin|gz)$", "", name) + ".id")


def _cells(name: str) -> Grid:
    grid = contents(name, counted=False)
    if not isinstance(grid, Grid):
        raise InputError(f"{listing([name])} is not text, as PLINK writes it.")
    return grid


def _read_ids(name: str) -> tuple[pd.DataFrame, list[str]]:
    """The family ids, indexed by the samples' ids, and notes on those."""
    path = _id_file(name)
    if not path.is_file():
        raise InputError(f"PLINK keeps the ids in {listing([path])}, which is missing. Restore it.")
    grid = _cells(str(path))
    if grid.shape[1] != 2 or np.any(grid.ends != 2):
        raise InputError(f"Each line of {listing([path])} should hold a family id and an id.")
    families, ids = grid[:, :1].text(), grid[:, 1:].text()
    if len(set(ids)) == len(ids):
        return pd.DataFrame({"FID": families}, index=ids), []
    joined = as_ids(map("_".join, zip(families, ids, strict=True)))
    people = pd.DataFrame({"FID": families, "IID": ids}, index=joined)
    return people, ["Individual ids repeat across families, so the samples are named FID_IID."]


def _binary_source(name: str, ids: list[str], similar: bool) -> Source:
    """The width and shape of the numbers follow from the file's size."""
    n, size = len(ids), Path(name).stat().st_size
    counts = n * n, n * (n - 1) // 2
    fits = [width for count in counts for width in (8, 4) if 0 < size == count * width]
    if not fits:
        raise InputError(
            f"Its {size:,} bytes are neither a square nor a triangle for the {n:,} samples in "
            f"{listing([_id_file(name)])}. Check that both files are whole and belong together."
        )
    values = np.asarray(np.memmap(name, f"<f{fits[0]}", mode="r"))
    if len(values) < n * n:
        source: Source = checked_triangle(values, ids, lower=True)
    elif similar or not values[1:n].any():
        source = _LowerHalf(values, n, lower=True)
    else:  # Only averaging skips the check of the diagonal, where PLINK leaves junk.
        source = checked_square(values.reshape(n, n), ids, True, 0)
        if source.average_halves:
            raise InputError("The matrix is not symmetric, as PLINK's are. Write it again.")
        return source
    low, high, source.missing = survey(source)
    if low < 0 or high > (1 if similar else np.finfo(float).max):
        raise InputError(f"Values from {low:g} to {high:g} are not PLINK's. Write the file again.")
    return Mapped(source, partial(np.subtract, 1), source.missing) if similar else source


class _LowerHalf(Triangle):
    """The lower triangle of a flattened square, whatever the rest of it holds."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._offsets = np.arange(self.size, dtype=np.int64) * self.size
