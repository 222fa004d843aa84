"""`Table`: samples by features, taken out of whichever container they came in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from mdskit.errors import InputError, listing, require_choice
from mdskit.samples.containers import frame_values, is_distances, is_frame, is_sparse, real_array
from mdskit.samples.ids import GivenIds, ids_of, index_ids

if TYPE_CHECKING:
    import pandas as pd

_NUMBERS = ("integer", "integer-na", "floating", "mixed-integer-float", "decimal", "boolean")


@dataclass(eq=False)
class Table:
    """The numbers of a feature table, with samples as rows, and what came with them."""

    values: Any
    """An array, a SciPy sparse matrix or a Dask array."""
    given_ids: GivenIds = None
    feature_names: list[str] | None = None
    text: pd.DataFrame | None = None
    """The columns that are not numbers, in the same row order."""
    notes: list[str] = field(default_factory=list)

    def to_frame(self) -> pd.DataFrame:
        """The numeric columns and then the text ones. Sparse values stay sparse."""
        import pandas as pd

        if is_sparse(self.values):
            columns = self.values.tocsc()
            cells = (
                pd.arrays.SparseArray.from_spmatrix(columns[:, [k]])
                for k in range(columns.shape[1])
            )
            frame = pd.DataFrame(dict(enumerate(cells)))
        else:
            frame = pd.DataFrame(np.asarray(self.values))
        if self.feature_names is not None:
            frame.columns = self.feature_names
        if self.text is not None:
            frame = pd.concat([frame, self.text.set_axis(frame.index)], axis=1)
        return frame if self.given_ids is None else frame.set_axis(self.given_ids)

    def metadata(self) -> pd.DataFrame | None:
        """The text columns, indexed by id."""
        if self.text is None:
            return None
        return self.text.set_axis(ids_of(self.given_ids, len(self.text)))


def as_table(table: Any, samples: str = "rows") -> Table:
    """Any container of features as a `Table`, copied only if need be.

    A `Table` already has its samples as rows, so `samples` does not turn it.
    """
    require_choice("samples", samples, ("rows", "columns"))
    if isinstance(table, str | PathLike):
        raise InputError(f"To use a file, open it first: mk.read({str(table)!r}, distance=...).")
    if is_distances(table):
        raise InputError("Expected a table of features, and these are already distances.")
    if is_frame(table):
        table = _from_frame(table, samples)
    elif not isinstance(table, Table):
        values = _two_dimensional(real_array(table))
        table = Table(values.T if samples == "columns" else values)
    return replace(table, values=_canonical(table.values)) if is_sparse(table.values) else table


def _two_dimensional(values: Any) -> Any:
    if values.ndim != 2:
        raise InputError(
            f"A table has samples and features, and this has shape {values.shape}. "
            "For a single feature, use np.reshape(values, (-1, 1))."
        )
    if np.isnan(values.shape).any():  # a Dask array that was filtered, or came from a frame
        return values.copy().compute_chunk_sizes()
    return values


def _canonical(values: Any) -> Any:
    """CSR, with each cell stored once and in order."""
    from scipy.sparse import csr_array

    values = csr_array(values)
    if not values.has_canonical_format:
        values = values.astype(float)
        values.sum_duplicates()
    return values


def _from_frame(frame: Any, samples: str) -> Table:
    from pandas.api.types import is_numeric_dtype

    frame = _with_numbers_inferred(frame)
    numeric = np.array([is_numeric_dtype(kind) for kind in frame.dtypes], bool)
    numbers = frame if numeric.all() else frame.loc[:, numeric]
    text = None if numeric.all() else frame.loc[:, ~numeric]
    values = real_array(_frame_numbers(numbers))
    if samples == "rows":
        return Table(values, index_ids(frame.index), _names(numbers.columns), text)
    # Text beside samples that are columns describes the features, as a taxonomy does.
    notes = [] if text is None else [set_aside(text.columns)]
    return Table(values.T, index_ids(numbers.columns), _names(frame.index), None, notes)


def _with_numbers_inferred(frame: Any) -> Any:
    """Numbers can be stored as objects: after transposing a mixed frame, or from a database."""
    from pandas.api.types import infer_dtype

    if np.dtype(object) not in set(frame.dtypes):
        return frame
    frame = frame.infer_objects()
    for k in np.flatnonzero([kind == np.dtype(object) for kind in frame.dtypes]):
        column = frame.iloc[:, k]
        if infer_dtype(column) in _NUMBERS:
            frame.isetitem(k, column.to_numpy(float, na_value=np.nan))
    return frame


def _frame_numbers(frame: Any) -> Any:
    fills = {getattr(kind, "fill_value", None) for kind in set(frame.dtypes)}
    return frame.sparse.to_coo() if fills == {0} else frame_values(frame)


def _names(index: Any) -> list[str] | None:
    """Features may share a name, as genes do. That only matters when matching new rows."""
    return index_ids(index) if index.is_unique else [str(name) for name in index]


def set_aside(columns: Iterable[object]) -> str:
    return f"Text columns were set aside: {listing(columns, 10)}."
