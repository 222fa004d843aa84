"""Any frame as a pandas one, with its ids in the index. No other frame library is imported."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mdskit.errors import InputError, listing
from mdskit.samples.ids import (
    POSITION,
    GivenIds,
    RowNumbers,
    heads_ids,
    is_default_index,
    position_index,
)

if TYPE_CHECKING:
    import pandas as pd

_GUESSED = "mdskit took the index from a column"
"""A key of a frame's `attrs`."""


def is_frame(value: object) -> bool:
    """Whether it is a pandas frame. Other frames become one in `as_pandas`."""
    return hasattr(type(value), "iloc") and hasattr(type(value), "columns")


def is_anndata(value: object) -> bool:
    return all(hasattr(type(value), part) for part in ("obs", "var", "layers", "obsm"))


def as_pandas(value: Any, id_column: str | None = None) -> Any:
    """A Polars or Arrow table or column as pandas' own. Anything else stays as it is.

    They have no index, so their ids are `id_column`, or else the first column that is headed
    like ids and has no repeats.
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
    if foreign and is_frame(value) and value.index.name == POSITION and value.shape[1] > 1:
        for name, column in value.items():
            if heads_ids(str(name)) and column.dtype.kind in "Oiu" and _is_key(column):
                indexed = value.set_index(name)
                indexed.attrs[_GUESSED] = value.columns.get_loc(name)
                return indexed
    return value


def with_all_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A Polars or Arrow table as it came, where the ids that `as_pandas` took were a guess."""
    if (place := frame.attrs.get(_GUESSED)) is None:
        return frame
    whole = frame.set_axis(position_index(len(frame)))
    whole.insert(min(place, frame.shape[1]), frame.index.name, frame.index.array)
    whole.attrs = {}
    return whole


def _is_key(column: pd.Series) -> bool:
    """Whether every row has a value of its own."""
    return not column.hasnans and column.is_unique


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


def with_ids_found(frame: pd.DataFrame, given_ids: GivenIds, where: str) -> pd.DataFrame:
    """The frame indexed by the column that holds the samples' ids, if its own index does not.

    A pandas index is always the ids, so there that column is only named, in an error.
    """
    has_index = frame.index.name != POSITION
    if given_ids is None or (has_index and isinstance(given_ids, RowNumbers)):
        return frame
    wanted, own_name = set(given_ids), getattr(getattr(given_ids, "original", None), "name", None)
    if has_index and not wanted.isdisjoint(map(str, frame.index)):
        return frame
    whole = with_all_columns(frame)
    for name, column in whole.items() if whole.shape[1] > 1 else ():
        # A column of numbers can equal numeric ids by chance, so it needs their name too.
        could_be = column.dtype.kind == "O" or name == own_name
        if not (could_be and column.is_unique) or wanted.isdisjoint(map(str, column)):
            continue
        if whole.index.name == POSITION:
            return _indexed_by(whole, name)
        flag = " (--metadata-id-column)" * (where == "the metadata")
        raise InputError(
            f"No sample was found in {where}: {listing(given_ids, 3)} here, and "
            f"{listing(frame.index, 3)} there. Its column {listing([name])} holds them. Make that "
            f"the ids, with set_index for a frame or id_column{flag} for a file."
        )
    return frame
