"""`Distances`: checked dissimilarities with their ids. Every method starts from one."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from functools import cached_property
from numbers import Real
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mdskit.arrays import Array
from mdskit.errors import InputError, listing
from mdskit.pairs.checks import checked_pairs, checked_square, checked_triangle
from mdskit.pairs.labels import Labels, as_labels, ids_of, index_labels, is_frame, locate
from mdskit.pairs.source import Source
from mdskit.pairs.stored import filled, is_dask

if TYPE_CHECKING:
    import pandas as pd


class Distances:
    """Dissimilarities among samples. NaN is a missing pair, and zero is a real distance.

    `matrix` is a square array or frame, a SciPy condensed vector, a scikit-bio `DistanceMatrix`,
    a masked array, or a sparse matrix of the known pairs. It is neither changed nor copied.
    `symmetrize` averages the two halves and zeroes the diagonal. Without it, they may differ by
    rounding, or by `tolerance`. `fill` is a value for the missing pairs.
    """

    source: Source
    labels: Labels
    notes: list[str]
    """What was done to the input, in sentences for the summary."""
    warnings: list[str]
    """Doubts that were raised about the input. A map made from it records them."""
    metadata: pd.DataFrame | None = None
    """Columns that came with the samples but are not distances or features, indexed by id."""
    similarity: dict[str, Any] | None = None
    """The `rule` and `top` by which they were made from similarities."""

    def __init__(
        self,
        matrix: Any,
        *,
        ids: Iterable[object] | None = None,
        symmetrize: bool = False,
        fill: float | str | None = None,
        tolerance: float = 0.0,
    ) -> None:
        self.notes, self.warnings = [], []
        if isinstance(matrix, Distances):
            self.source, self.metadata = matrix.source, matrix.metadata
            self.similarity = matrix.similarity
            self.notes, self.warnings = list(matrix.notes), list(matrix.warnings)
            self.labels = matrix.labels if ids is None else as_labels(ids, len(matrix))
        else:
            values, labels = unwrap(matrix)
            self.labels = labels if ids is None else as_labels(ids, _count_samples(values))
            self.source = _checked(values, self.labels, symmetrize, tolerance)
        if symmetrize:
            self.notes.append("The two halves were averaged, and the diagonal set to zero.")
        self._fill(fill)

    @classmethod
    def over(cls, source: Source, labels: Labels, notes: Iterable[str] = ()) -> Self:
        """Wrap a source that is already known to be valid."""
        self = cls.__new__(cls)
        self.source, self.labels, self.notes, self.warnings = source, labels, list(notes), []
        return self

    def _fill(self, fill: float | str | None) -> None:
        if fill is None or fill == "none":
            return
        if not isinstance(fill, Real) or not 0 <= float(fill) < math.inf:
            raise InputError(f'fill must be a distance of 0 or more, or "none", not {fill!r}.')
        if self.source.missing:
            self.notes.append(f"Missing pairs ({self.source.missing:,}) were set to {fill:g}.")
            self.source = filled(self.source, float(fill))

    @cached_property
    def ids(self) -> list[str]:
        return ids_of(self.labels, len(self))

    def __len__(self) -> int:
        return self.source.size

    def __repr__(self) -> str:
        missing = f", {self.source.missing:,} pairs missing" if self.source.missing else ""
        return f"<Distances among {len(self):,} samples{missing}>"

    def to_numpy(self) -> Array:
        """A new square float64 matrix, with NaN for missing pairs."""
        return self.source.square()

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.to_numpy(), index=self.ids, columns=self.ids, copy=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the square matrix, in the format that the extension names."""
        from mdskit.io.write_distances import write_distances

        write_distances(self, path)


def as_distances(value: Any) -> Distances:
    return value if isinstance(value, Distances) else Distances(value)


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(value)


def unwrap(matrix: Any) -> tuple[Any, Labels]:
    """The numbers in any square container, and its labels if it has them."""
    if isinstance(matrix, str | PathLike):
        raise InputError(f"To use a file, open it first: mk.read({str(matrix)!r}).")
    if is_frame(matrix):
        return _unwrap_frame(matrix)
    if hasattr(matrix, "condensed_form"):  # scikit-bio
        return real_array(matrix.data), as_labels(matrix.ids)
    values = real_array(matrix)
    _count_samples(values)
    return values, None


def real_array(values: Any) -> Any:
    """Real numbers as an array, with NaN where masked. Sparse and Dask arrays stay as they are."""
    if isinstance(values, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(values), np.nan, real_array(values.data))
    try:
        array = values if is_sparse(values) or is_dask(values) else np.asarray(values)
        if array.dtype.kind in "OUS":
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected a rectangle of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"Expected real numbers, not {array.dtype}.")
    return array


def frame_values(frame: Any) -> Array:
    """A frame's cells as real numbers, without a copy where they already are."""
    if all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in set(frame.dtypes)):
        return frame.to_numpy()
    try:
        return frame.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        text = frame.select_dtypes(exclude=["number", "bool"]).columns
        raise InputError(
            f"Not all cells are numbers in column {listing(text)}. If it holds the ids, make it "
            "the index. For a table of features, use mk.distances(table)."
        ) from None


def _unwrap_frame(frame: Any) -> tuple[Array, Labels]:
    values = frame_values(frame)
    _count_samples(values)
    rows, columns = index_labels(frame.index), index_labels(frame.columns)
    if rows is None or columns is None or rows == columns or not set(rows) & set(columns):
        return values, rows or columns
    return values[:, locate(rows, columns, "the column labels")], rows


def _count_samples(values: Any) -> int:
    if values.ndim == 1:
        return (1 + math.isqrt(1 + 8 * values.shape[0])) // 2
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise InputError(
            f"Distances form a square matrix, and this has shape {values.shape}. "
            "For a table of features, use mk.distances(table)."
        )
    if values.shape[0] == 0:
        raise InputError("There are no samples. Give the distances among two or more.")
    return int(values.shape[0])


def _checked(values: Any, labels: Labels, symmetrize: bool, tolerance: float) -> Source:
    if values.ndim == 1:
        return checked_triangle(values, labels)
    if is_sparse(values):
        known = values.tocoo()
        size = values.shape[0]
        return checked_pairs(size, known.row, known.col, known.data, labels, symmetrize, tolerance)
    return checked_square(values, labels, symmetrize, tolerance)
