"""Coordinates that the user brings: a map to start from, or one to line up with."""

import re
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import spans
from mdskit.errors import InputError, listing
from mdskit.pairs.distances import Distances
from mdskit.pairs.labels import Labels, ids_of, join
from mdskit.pairs.source import TILE_CELLS
from mdskit.pairs.table import Table, as_table

_AXIS = re.compile(r"(?:N?MDS|PCoA?|PC|C|Axis|Dim)[ ._]?(\d+)", re.I)


def _axes_of(table: Table, dims: int, what: str) -> Array:
    """Columns that are named as axes, in their order. Otherwise all, if none could be spare."""
    values, names = np.asarray(table.values, float), table.feature_names or []
    numbered = {
        k: int(found[1]) for k, name in enumerate(names) if (found := _AXIS.fullmatch(name))
    }
    if numbered:
        return values[:, sorted(numbered, key=numbered.__getitem__)]
    if len(names) > dims:
        raise InputError(
            f"It is not clear which {dims} columns of {what} are its axes: {listing(names)}. "
            "Keep only those, or name them MDS1, MDS2 and so on."
        )
    return values


def shared_rows(
    given: Any, labels: Labels, count: int, dims: int, what: str
) -> tuple[Array, Array]:
    """The samples that a map, frame or array also has, and its coordinates for them."""
    if hasattr(given, "coords") and hasattr(given, "labels"):
        coords, theirs = given.coords, given.labels
    else:
        table = as_table(np.reshape(given, (-1, 1)) if np.ndim(given) == 1 else given)
        coords, theirs = _axes_of(table, dims, what), table.labels
    if not np.isfinite(coords).all():
        bad = np.array(ids_of(theirs, len(coords)))[~np.isfinite(coords).all(axis=1)]
        raise InputError(f"In {what}, {listing(bad)} must have finite coordinates.")
    if labels is None or theirs is None:
        return np.arange(count), coords[join(None, count, None, len(coords), what)]
    place = {label: row for row, label in enumerate(theirs)}
    samples = np.array([i for i, label in enumerate(labels) if label in place], int)
    if len(samples) < min(coords.shape[1] + 1, count):
        raise InputError(
            f"Only {len(samples)} of the samples are in {what}, too few to set an orientation. Ids "
            f"must match as written: {listing(labels, 3)} here, and {listing(theirs, 3)} there."
        )
    return samples, coords[[place[labels[i]] for i in samples]]


def starting_map(distances: Distances, init: Any, dims: int) -> tuple[Array, Array]:
    """A start for every sample, and which of them `init` gave. The rest start beside those."""
    n = len(distances)
    given, coords = shared_rows(init, distances.labels, n, dims, "init")
    if coords.shape[1] != dims:
        raise InputError(
            f"init has {coords.shape[1]} dimensions and dims is {dims}. Set dims={coords.shape[1]}."
        )
    if not np.ptp(coords, axis=0).any():
        raise InputError("init has every sample on one spot. Give a real map, or leave init out.")
    coords = coords - coords.mean(axis=0)
    coords /= np.abs(coords).max()
    start, new = np.zeros((n, dims)), np.delete(np.arange(n), given)
    start[given] = coords
    for part in spans(len(new), TILE_CELLS // len(given)):
        tile = np.nan_to_num(distances.source.block(new[part], given), nan=np.inf)
        nearest = np.argpartition(tile, min(2, len(given) - 1), axis=1)[:, :3]
        start[new[part]] = coords[nearest].mean(axis=1)
    return start, given
