"""Samples that are any objects, such as strings or sets, for a distance that is a function."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mdskit.samples.frames import as_pandas
from mdskit.samples.ids import as_ids, index_ids
from mdskit.samples.table import Table


def holds_objects(samples: Any) -> bool:
    """Whether it is a sequence of things, and not a rectangle of numbers."""
    samples = as_pandas(samples)
    if isinstance(samples, Mapping) or getattr(samples, "ndim", None) == 1:
        return True
    if not isinstance(samples, list | tuple):
        return False
    if not all(isinstance(row, list | tuple) or hasattr(row, "ndim") for row in samples):
        return True
    try:
        cells = np.asarray(samples)
    except ValueError:  # rows of different lengths
        return True
    return cells.ndim != 2 or cells.dtype.kind not in "biuf"


def object_table(samples: Any, ids: Any = None) -> Table:
    """One column that holds the objects. A dict's keys and a series' index are their ids."""
    samples, own = as_pandas(samples), None
    if isinstance(samples, Mapping):
        samples, own = list(samples.values()), as_ids(samples)
    elif hasattr(samples, "iloc"):
        own = index_ids(samples.index)
    elif not isinstance(samples, list | tuple | np.ndarray):
        samples = [samples]
    column = np.fromiter(samples, object, len(samples))
    return Table(column[:, None], own if ids is None else as_ids(ids, len(column)))
