"""Matching what is known about samples to a map, where either side may have samples to spare."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from mdskit.errors import InputError, listing
from mdskit.samples.containers import is_frame
from mdskit.samples.ids import GivenIds, as_ids, index_ids, join, named
from mdskit.samples.variables import Variable, as_columns, is_whole, variable_of


class Metadata:
    """Columns in the order of a map's samples. `notes` names the samples that did not match."""

    def __init__(self, given_ids: GivenIds, count: int, categorical: Any, partial: bool) -> None:
        """A `partial` table is not expected to have every sample."""
        self.given_ids, self.count, self._partial = given_ids, count, partial
        self.categorical = [categorical] if isinstance(categorical, str) else list(categorical)
        self.columns: dict[str, pd.Series] = {}
        self.notes: list[str] = []

    def add(self, table: Any) -> None:
        """Its columns replace earlier ones of the same name."""
        if not is_frame(table):
            raise InputError("metadata is a frame indexed by id, as from mk.read_metadata(path).")
        as_ids(table.columns, what="metadata column")
        # Even pandas' default index counts as ids here: rows in another order must not pass.
        ids = as_ids(table.index) if self.given_ids else index_ids(table.index)
        self.columns |= self._aligned(table, ids, "the metadata")

    def variable(self, name: str, categorical: bool = False) -> Variable:
        if name not in self.columns:
            known = f"Its columns are {listing(self.columns, 20)}." if self.columns else ""
            raise InputError(
                f"There is no column {name!r} in the metadata. "
                + (known or "Give a table of it with metadata= (--metadata).")
            )
        return variable_of(self.columns[name], categorical or name in self.categorical)

    def one(self, given: Any, option: str, categorical: bool = False) -> Variable | None:
        """A column by name, or the values themselves, of which whole numbers name groups."""
        if given is None:
            return None
        if isinstance(given, str):
            return self.variable(given, categorical)
        columns = self._given(given, option)
        if len(columns) != 1:
            raise InputError(f"{option} takes one column, and {len(columns)} were given.")
        return variable_of(columns[0], categorical or is_whole(columns[0]))

    def several(self, given: Any, option: str) -> list[Variable]:
        """Columns by name, or their values."""
        given = [] if given is None else [given] if isinstance(given, str) else given
        if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
            return [self.variable(name) for name in dict.fromkeys(given)]
        return [variable_of(column) for column in self._given(given, option)]

    def _given(self, given: Any, option: str) -> list[pd.Series]:
        table = as_columns(given, option)
        return list(self._aligned(table, index_ids(table.index), option).values())

    def _aligned(self, table: pd.DataFrame, ids: GivenIds, where: str) -> dict[str, pd.Series]:
        if self.given_ids is None or ids is None:
            join(None, self.count, None, len(table), where)
            if ids is not None:
                self.notes.append(f"The samples have no ids, so {where} was matched by position.")
        else:
            self._note_unmatched(self.given_ids, ids, where)
            table = table.set_axis(ids).reindex(self.given_ids)
        return {str(name): column for name, column in table.items()}

    def _note_unmatched(self, given_ids: list[str], ids: list[str], where: str) -> None:
        absent = np.flatnonzero(pd.Index(ids).get_indexer(given_ids) < 0)
        if len(absent) == len(given_ids):
            raise InputError(
                f"No sample was found in {where}. Ids must match as written: the map has "
                f"{listing(given_ids, 3)}, and {where} has {listing(ids, 3)}. They belong in a "
                "frame's index, or a file's first column."
            )
        if len(absent) and not self._partial:
            self.notes.append(f"Samples not found in {where}: {named(given_ids, absent, 10)}.")
        if len(ids) > len(given_ids) - len(absent):
            spare = np.flatnonzero(pd.Index(given_ids).get_indexer(ids) < 0)
            self.notes.append(f"In {where} but not on the map: {named(ids, spare)}.")
