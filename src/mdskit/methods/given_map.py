"""Coordinates that the user brings: a map to start from, to line up with, or to study."""

import re
from typing import Any

import numpy as np

from mdskit.arrays import Array
from mdskit.compute.threads import spans
from mdskit.errors import InputError, concerning, listing
from mdskit.pairs.containers import frame_values, is_frame, real_array
from mdskit.pairs.distances import Distances
from mdskit.pairs.labels import Labels, index_labels, named, overlap
from mdskit.pairs.source import TILE_CELLS
from mdskit.pairs.table import Table, as_table

_AXIS = re.compile(r"(?:N?MDS|PCoA?|PC|C|Axis|Dim)[ ._]?(\d+)", re.I)


def _is_map(value: Any) -> bool:
    return hasattr(value, "coords") and hasattr(value, "labels")


def as_points(value: Any) -> tuple[Array, Labels]:
    """Coordinates as float64 rows, from a map, a frame or an array. A vector is one axis."""
    if _is_map(value):
        points, labels = value.coords, value.labels
    elif isinstance(value, Table):
        points, labels = value.values, value.labels
    elif hasattr(value, "iloc"):
        frame = value if is_frame(value) else value.to_frame()
        points, labels = frame_values(frame), index_labels(frame.index)
    else:
        points, labels = np.asarray(real_array(value)), None
    if points.ndim not in (1, 2) or points.size == 0:
        raise InputError(f"Points go in rows with one column per axis, not shape {points.shape}.")
    points = np.ascontiguousarray(points.reshape(len(points), -1), float)
    if len(bad := np.flatnonzero(~np.isfinite(points).all(axis=1))):
        raise InputError(
            f"Point {named(labels, bad)} has a missing or infinite coordinate. "
            "Correct it, or leave it out."
        )
    return points, labels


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
    if not _is_map(given):
        table = as_table(np.reshape(given, (-1, 1)) if np.ndim(given) == 1 else given)
        given = Table(_axes_of(table, dims, what), table.labels)
    with concerning(f"In {what}"):
        coords, theirs = as_points(given)
    least = min(coords.shape[1] + 1, count)
    samples, rows = overlap(labels, count, theirs, len(coords), least, what)
    return samples, coords[rows]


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
