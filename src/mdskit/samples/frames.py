"""Any frame as a pandas one, with its ids in the index. No other frame library is imported."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from mdskit.errors import InputError, listing
from mdskit.samples.ids import POSITION, GivenIds, is_default_index, position_index

if TYPE_CHECKING:
    import pandas as pd

_ID_NAME = re.compile(r"#?(id|sample|sample[ _.-]?(id|name))", re.I)


def is_frame(value: object) -> bool:
    """Whether it is a pandas frame. Other frames become one in `as_pandas`."""
    return hasattr(type(value), "iloc") and hasattr(type(value), "columns")


def is_anndata(value: object) -> bool:
    return all(hasattr(type(value), part) for part in ("obs", "var", "layers", "obsm"))


def as_pandas(value: Any, id_column: str | None = None) -> Any:
    """A Polars or Arrow table or column as pandas' own. Anything else stays as it is.

    They have no index, so their ids are `id_column`, or else a column named `id` or `sample`.
    """
    if hasattr(type(value), "sink_parquet"):  # a lazy Polars frame
        value = value.collect()
    foreign = hasattr(type(value), "to_pandas") and not hasattr(type(value), "dims")
    if foreign:
        value = value.to_pandas()
        if is_default_index(value.index):
            value = value.set_axis(position_index(len(value)))
    if id_column is not None:
        return _indexed_by(value, id_column)
    if foreign and is_frame(value) and value.index.name == POSITION:
        for name in value.columns:
            if _ID_NAME.fullmatch(str(name)) and value[name].is_unique:
                return _indexed_by(value, name)
    return value


def _indexed_by(frame: Any, name: str) -> pd.DataFrame:
    if not is_frame(frame):
        raise InputError(f"ids={name!r} names a column, and this is not a frame. Give a list.")
    if name not in frame.columns:
        if frame.index.name == name:
            return frame
        raise InputError(f"There is no column {name!r} of ids. There are {listing(frame, 10)}.")
    if frame[name].isna().any():
        raise InputError(f"Some samples have no id in column {name!r}. Give each one.")
    return frame.set_index(name)


def has_ids(value: Any) -> bool:
    """Whether it is a frame or a series with ids of its own."""
    value = as_pandas(value)
    return hasattr(type(value), "iloc") and value.index.name != POSITION


def with_ids_found(frame: pd.DataFrame, given_ids: GivenIds) -> pd.DataFrame:
    """A frame without ids, indexed by the column that holds those of the samples, if one does."""
    if frame.index.name != POSITION or given_ids is None or frame.shape[1] < 2:
        return frame
    wanted, own_name = set(given_ids), getattr(getattr(given_ids, "original", None), "name", None)
    for name, column in frame.items():
        # A column of numbers can equal numeric ids by chance, so it needs their name too.
        could_be = column.dtype.kind == "O" or name == own_name
        if could_be and column.is_unique and not wanted.isdisjoint(map(str, column)):
            return _indexed_by(frame, name)
    return frame
